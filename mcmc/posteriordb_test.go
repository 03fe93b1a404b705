package mcmc_test

import (
	"encoding/csv"
	"flag"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/mixwell-go/mixwell/mcmc"
)

// linear is a regression of each row's first value on the others. The last
// parameter is the log of the noise's sd.
type linear struct {
	rows [][]float64
	// betaSD is infinite for a flat prior. sigmaPrior returns the log prior of
	// the sd and its derivative in the log sd.
	betaSD     float64
	sigmaPrior func(sigma float64) (value, slope float64)
}

func (m linear) LogPrior(grad, theta []float64) float64 {
	last := len(theta) - 1
	value, slope := m.sigmaPrior(math.Exp(theta[last]))
	grad[last] = slope
	for j, beta := range theta[:last] {
		grad[j] = -beta / (m.betaSD * m.betaSD)
		value += grad[j] * beta / 2
	}
	return value + mcmc.Positive{}.LogJacobian(grad[last:], theta[last:])
}

func (m linear) LogLikelihood(grad, theta []float64, rows []int) (value float64) {
	last := len(theta) - 1
	precision := math.Exp(-2 * theta[last])
	for _, i := range rows {
		residual, x := m.rows[i][0], m.rows[i][1:]
		for j, v := range x {
			residual -= v * theta[j]
		}
		for j, v := range x {
			grad[j] += precision * residual * v
		}
		grad[last] += precision*residual*residual - 1
		value -= precision*residual*residual/2 + theta[last]
	}
	return value
}

// twoNormals has two means, two log sds and the logit of the first weight.
type twoNormals [][]float64

func (twoNormals) LogPrior(grad, theta []float64) (value float64) {
	for k := range 2 {
		variance := math.Exp(2 * theta[2+k])
		grad[k], grad[2+k] = -theta[k]/4, 1-variance/4
		value += theta[2+k] - (theta[k]*theta[k]+variance)/8
	}
	// Beta(5, 5) times the Jacobian is the Jacobian to the fifth power.
	value += 5 * mcmc.Simplex{}.LogJacobian(grad[4:], theta[4:])
	grad[4] *= 5
	return value
}

func (m twoNormals) LogLikelihood(grad, theta []float64, rows []int) (value float64) {
	var weight, sd, z, density [2]float64
	mcmc.Simplex{}.Constrain(weight[:], theta[4:])
	mcmc.Positive{}.Constrain(sd[:], theta[2:4])
	for _, i := range rows {
		for k := range 2 {
			z[k] = (m[i][0] - theta[k]) / sd[k]
			density[k] = weight[k] / sd[k] * math.Exp(-z[k]*z[k]/2)
		}
		total := density[0] + density[1]
		for k := range 2 {
			grad[k] += density[k] / total * z[k] / sd[k]
			grad[2+k] += density[k] / total * (z[k]*z[k] - 1)
		}
		grad[4] += density[0]/total - weight[0]
		value += math.Log(total)
	}
	return value
}

func readNumbers(t *testing.T, path string) [][]float64 {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	rows := make([][]float64, len(records)-1)
	for i, record := range records[1:] {
		rows[i] = make([]float64, len(record))
		for j, cell := range record {
			if rows[i][j], err = strconv.ParseFloat(cell, 64); err != nil {
				t.Fatal(err)
			}
		}
	}
	return rows
}

var seeds = flag.Uint64("seeds", 1, "the number of runs of each posteriordb case")

func TestPosteriorDB(t *testing.T) {
	shared := os.Getenv("MIXWELL_SHARED")
	if shared == "" {
		t.Skip("set MIXWELL_SHARED to the folder that holds posteriordb")
	}
	withIntercept := func(rows [][]float64, response func(float64) float64) [][]float64 {
		for i, row := range rows {
			rows[i] = slices.Concat([]float64{response(row[0]), 1}, row[1:])
		}
		return rows
	}
	recordLinear := func(values, theta []float64) {
		copy(values, theta)
		values[len(theta)-1] = math.Exp(theta[len(theta)-1])
	}
	for name, c := range map[string]struct {
		names  []string
		start  []float64
		model  func(rows [][]float64) mcmc.RowModel
		record func(values, theta []float64)
	}{
		"earnings": {[]string{"beta[1]", "beta[2]", "beta[3]", "sigma"}, make([]float64, 4), func(rows [][]float64) mcmc.RowModel {
			return linear{withIntercept(rows, math.Log), math.Inf(1), func(float64) (float64, float64) { return 0, 0 }}
		}, recordLinear},
		"kidiq": {[]string{"beta[1]", "beta[2]", "sigma"}, make([]float64, 3), func(rows [][]float64) mcmc.RowModel {
			return linear{withIntercept(rows, func(y float64) float64 { return y }), math.Inf(1), func(s float64) (float64, float64) {
				return -math.Log1p(s * s / 6.25), -2 * s * s / (6.25 + s*s)
			}}
		}, recordLinear},
		"sblrc": {[]string{"beta[1]", "beta[2]", "beta[3]", "beta[4]", "beta[5]", "sigma"}, make([]float64, 6), func(rows [][]float64) mcmc.RowModel {
			return linear{rows, 10, func(s float64) (float64, float64) { return -s * s / 200, -s * s / 100 }}
		}, recordLinear},
		"low_dim_gauss_mix": {[]string{"mu[1]", "mu[2]", "sigma[1]", "sigma[2]", "theta"}, []float64{-1, 1, 0, 0, 0}, func(rows [][]float64) mcmc.RowModel {
			return twoNormals(rows)
		}, func(values, theta []float64) {
			low, logit := 0, theta[4]
			if theta[0] > theta[1] {
				low, logit = 1, -logit
			}
			copy(values, []float64{theta[low], theta[1-low], math.Exp(theta[2+low]), math.Exp(theta[3-low]), 1 / (1 + math.Exp(-logit))})
		}},
	} {
		folder := filepath.Join(shared, "posteriordb", name)
		var reference struct {
			Parameters map[string]struct{ Mean, SD float64 }
		}
		readJSON(t, filepath.Join(folder, "reference.json"), &reference)
		rows := readNumbers(t, filepath.Join(folder, "data.csv"))
		model := c.model(rows)
		p := mcmc.Posterior{
			Start: c.start, Rows: len(rows), NewRowModel: func() mcmc.RowModel { return model },
			Quantities: len(c.names), NewRecorder: func(int) func(values, theta []float64) { return c.record },
		}
		for _, o := range []mcmc.Options{{Sampler: mcmc.NUTS}, {Gradient: mcmc.ControlVariates}} {
			t.Run(name+"/"+o.Sampler.String(), func(t *testing.T) {
				o.MinESS = 4000
				worstMean, worstSD := 0.0, 0.0
				for o.Seed = range *seeds {
					r := run(t, p, o)
					if !r.Converged || o.Sampler == mcmc.PSGLD && (r.Exact || r.BatchSize > len(rows)/2) {
						t.Errorf("converged %v, exact %v, batch %d", r.Converged, r.Exact, r.BatchSize)
					}
					for i, s := range r.Summaries {
						want := reference.Parameters[c.names[i]]
						worstMean, worstSD = max(worstMean, math.Abs(s.Mean-want.Mean)/want.SD), max(worstSD, math.Abs(s.SD/want.SD-1))
					}
				}
				t.Logf("worst mean %.3f sd, worst sd %.1f%%", worstMean, 100*worstSD)
				if !(worstMean <= 0.15 && worstSD <= 0.1) {
					t.Error("want each mean within 0.15 reference sd and each sd within 10%")
				}
			})
		}
	}
}
