package mcmc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"

	"gonum.org/v1/gonum/floats"
)

// A Summary describes the draws of one quantity. The diagnostics are those of
// Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), as ArviZ computes them.
type Summary struct {
	Mean, SD float64
	// Lower and Upper are the 2.5% and 97.5% quantiles.
	Lower, Upper float64
	// RHat is the larger of the rank-normalised and the folded split R-hat.
	RHat float64
	// ESS is the bulk effective sample size.
	ESS float64
	// Constant says that the draws differ by rounding at most. RHat and ESS
	// are then 0.
	Constant bool
}

// Summarize describes each quantity of draws indexed by chain, draw and
// quantity. The chains need equal lengths of at least 4.
func Summarize(draws [][][]float64) ([]Summary, error) {
	if len(draws) == 0 || len(draws[0]) < minDraws {
		return nil, errTooFewDraws
	}
	for i, chain := range draws {
		if len(chain) != len(draws[0]) {
			return nil, fmt.Errorf("mcmc: chain %d has %d draws and chain 0 has %d", i, len(chain), len(draws[0]))
		}
		for j, draw := range chain {
			if len(draw) != len(draws[0][0]) || !allFinite(draw) {
				return nil, fmt.Errorf("mcmc: draw %d of chain %d needs %d finite values", j, i, len(draws[0][0]))
			}
		}
	}
	return summarize(context.Background(), draws, indices(len(draws[0][0])), runtime.GOMAXPROCS(0))
}

var errTooFewDraws = errors.New("mcmc: diagnostics need at least one chain of 4 draws")

func summarize(ctx context.Context, draws [][][]float64, quantities []int, threads int) ([]Summary, error) {
	// Gathering neighbouring quantities at once reads the draws by whole cache lines.
	group := min(32, (len(quantities)+threads-1)/threads+1)
	chains, length := len(draws), len(draws[0])
	scores := newNormalScores(chains * (length / 2) * 2)
	rows := make([][]float64, chains*length)
	for i, chain := range draws {
		for j, draw := range chain {
			rows[splitPosition(i, j, chains, length)] = draw
		}
	}
	summaries := make([]Summary, len(quantities))
	analysts, columns := make([]*analyst, threads), make([][][]float64, threads)
	err := forEach(ctx, threads, (len(quantities)+group-1)/group, func(worker, g int) error {
		if analysts[worker] == nil {
			analysts[worker], columns[worker] = newAnalyst(chains, length, scores), newVectors(group, chains*length)
		}
		chosen, column := quantities[g*group:min(len(quantities), (g+1)*group)], columns[worker]
		gather(column, rows, chosen)
		for k := range chosen {
			summaries[g*group+k] = analysts[worker].summarize(column[k])
		}
		return nil
	})
	return summaries, err
}

// gather copies the chosen entries of each row into columns. Taking eight rows
// at a time lets their cache misses overlap.
func gather(columns, rows [][]float64, chosen []int) {
	at := 0
	for ; at+8 <= len(rows); at += 8 {
		r := (*[8][]float64)(rows[at:])
		for k, q := range chosen {
			c := (*[8]float64)(columns[k][at:])
			c[0], c[1], c[2], c[3] = r[0][q], r[1][q], r[2][q], r[3][q]
			c[4], c[5], c[6], c[7] = r[4][q], r[5][q], r[6][q], r[7][q]
		}
	}
	for ; at < len(rows); at++ {
		for k, q := range chosen {
			columns[k][at] = rows[at][q]
		}
	}
}

// splitPosition lays out the half chains end to end. The middle draws of chains
// of odd length, which belong to neither half, come last.
func splitPosition(chain, draw, chains, length int) int {
	half := length / 2
	switch {
	case draw < half:
		return 2*half*chain + draw
	case draw >= length-half:
		return 2*half*chain + draw - length%2
	}
	return 2*half*chains + chain
}

// An analyst holds the scratch space for one quantity at a time.
type analyst struct {
	halves
	sorter
	scores    normalScores
	folded    ranking
	distances []uint64
}

func newAnalyst(chains, length int, scores normalScores) *analyst {
	h := newHalves(chains, length)
	return &analyst{
		halves: h, sorter: newSorter(chains * length), scores: scores,
		folded: newRanking(h.size()), distances: make([]uint64, h.size()),
	}
}

// summarize takes values laid out by splitPosition, and destroys them.
func (a *analyst) summarize(values []float64) Summary {
	sorted := a.sort(values)
	low, high := sorted.values[0], sorted.values[len(values)-1]
	s := Summary{Lower: sorted.quantile(0.025), Upper: sorted.quantile(0.975)}
	if high-low <= 1e-15*math.Abs(high) {
		s.Mean, s.Constant = sorted.quantile(0.5), true
		return s
	}
	s.Mean, s.SD = centre(values, sorted.quantile(0.5))
	sorted, normal := sorted.keepFirst(a.size()), values[:a.size()]
	a.scores.assign(normal, sorted)
	bulk := a.centreEach(normal)
	s.ESS = a.ess(normal, bulk)
	sorted.foldInto(a.folded, a.distances)
	a.scores.assign(normal, a.folded)
	s.RHat = max(bulk.rHat(), a.centreEach(normal).rHat())
	return s
}

// centre subtracts the values' mean, given a rough one, and returns it with
// their standard deviation.
func centre(values []float64, rough float64) (mean, sd float64) {
	floats.AddConst(-rough, values)
	rest := sum(values) / float64(len(values))
	floats.AddConst(-rest, values)
	norm := math.Sqrt(squaredNorm(values))
	if !positive(norm) {
		norm = floats.Norm(values, 2) // slower, but safe from overflow and underflow
	}
	return rough + rest, norm / math.Sqrt(float64(len(values)-1))
}

// TailESS returns the smaller effective sample size of the 5% and 95%
// quantiles of one quantity, whose draws are indexed by chain and draw.
func TailESS(trace [][]float64) (float64, error) {
	values, h, err := splitTrace(trace)
	if err != nil {
		return 0, err
	}
	s := newSorter(len(values))
	sorted, smallest := s.sort(values), math.Inf(1)
	for _, p := range []float64{0.05, 0.95} {
		below, limit := newVector(h.size()), sorted.quantile(p)
		for i := range below {
			if values[i] <= limit {
				below[i] = 1
			}
		}
		smallest = min(smallest, h.ess(below, h.centreEach(below)))
	}
	return smallest, nil
}

// MCSE returns the Monte Carlo standard error of the mean of one quantity,
// whose draws are indexed by chain and draw.
func MCSE(trace [][]float64) (float64, error) {
	values, h, err := splitTrace(trace)
	if err != nil {
		return 0, err
	}
	_, sd := centre(values, values[0])
	if sd == 0 {
		return 0, nil
	}
	values = values[:h.size()]
	floats.Scale(1/sd, values)
	return sd / math.Sqrt(h.ess(values, h.centreEach(values))), nil
}

func splitTrace(trace [][]float64) ([]float64, halves, error) {
	if len(trace) == 0 || len(trace[0]) < minDraws {
		return nil, halves{}, errTooFewDraws
	}
	chains, length := len(trace), len(trace[0])
	values := newVector(chains * length)
	for i, chain := range trace {
		if len(chain) != length || !allFinite(chain) {
			return nil, halves{}, fmt.Errorf("mcmc: chain %d needs %d finite draws", i, length)
		}
		for j, value := range chain {
			values[splitPosition(i, j, chains, length)] = value
		}
	}
	return values, newHalves(chains, length), nil
}
