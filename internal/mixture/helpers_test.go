package mixture_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell-go/mixwell/internal/mixture"
	"github.com/mixwell-go/mixwell/internal/tile"
)

func newRand(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func filled(n int, v float64) []float64 { return slices.Repeat([]float64{v}, n) }

func normals(rng *rand.Rand, n int, sd float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = sd * rng.NormFloat64()
	}
	return values
}

func expect(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, 1e-9) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func eachShape(t *testing.T, d int, test func(t *testing.T, shape mixture.Shape)) {
	for _, name := range []string{"full", "tied", "diag", "spherical"} {
		t.Run(name, func(t *testing.T) { test(t, must(mixture.NewShape(name, d))) })
	}
}

func isSpherical(shape mixture.Shape) bool { return shape.Name() == "spherical" }

func randomFactor(rng *rand.Rand, shape mixture.Shape) []float64 {
	d, w := shape.Dim(), make([]float64, shape.Size())
	for i := range d {
		if w[i*shape.Stride()] = 0.7 + 0.6*rng.Float64(); shape.Dense() {
			copy(w[i*d:], normals(rng, i, 0.4))
		}
	}
	if isSpherical(shape) {
		return filled(d, w[0])
	}
	return w
}

func randomCovariance(rng *rand.Rand, shape mixture.Shape) []float64 {
	covariance := make([]float64, shape.Size())
	shape.Covariance(covariance, randomFactor(rng, shape))
	return covariance
}

func randomParams(rng *rand.Rand, shape mixture.Shape, k int, box *tile.Box) *mixture.Params {
	p := mixture.NewParams(shape, k, box)
	copy(p.Mean, normals(rng, len(p.Mean), 2))
	copy(p.LogWeight, normals(rng, p.Classes(), 0.5))
	for c := range k {
		if copy(p.FactorOf(c), randomFactor(rng, shape)); c >= shape.Groups(k) {
			copy(p.FactorOf(c), p.FactorOf(0))
		}
	}
	p.Normalise()
	return p
}

func flatten(p *mixture.Params) []float64 {
	return slices.Concat(p.LogWeight, p.Mean, p.Factor, p.Offset)
}

// rowsFrom draws weighted rows from each cluster in turn. All but the first column may be missing.
func rowsFrom(rng *rand.Rand, p *mixture.Params, n int, missing float64) *tile.Sample {
	rows, row := &tile.Sample{D: p.D}, make([]float64, p.D)
	for i := range n {
		p.Form().Solve(row, p.FactorOf(i%p.K), normals(rng, p.D, 1))
		floats.Add(row, p.MeanOf(i%p.K))
		if j := rng.IntN(p.D); j > 0 && rng.Float64() < missing {
			row[j] = math.NaN()
		}
		rows.Append(row, 0.5+rng.Float64())
	}
	return rows
}

func wideBox(d int) *tile.Box { return &tile.Box{Low: filled(d, -3), High: filled(d, 4)} }

func defaultPrior(shape mixture.Shape, box *tile.Box) *mixture.Prior {
	d := shape.Dim()
	return mixture.NewPrior(shape, filled(d, 0.2), filled(d, 1.5), filled(d, 1e-12), box)
}

// priors has every kind that suits the shape, for k clusters.
func priors(rng *rand.Rand, shape mixture.Shape, k int, box *tile.Box) map[string]*mixture.Prior {
	d, scale := shape.Dim(), []float64{0.8, 2, 1.3, 3}[:shape.Dim()]
	spreads := map[string]mixture.SpreadPrior{"Wishart": mixture.Wishart{Rows: 7, Scatter: randomCovariance(rng, shape)}}
	if !shape.Dense() || d == 1 {
		spreads["inverse gamma"], spreads["half normal"] = mixture.InverseGamma{Shape: 3, Scale: scale}, mixture.HalfNormal{Scale: scale}
	}
	all := map[string]*mixture.Prior{"default": defaultPrior(shape, box).WithMeansLike(randomParams(rng, shape, 1, nil))}
	own := *all["default"]
	own.Concentration, own.Means = nil, nil
	for range k {
		own.Concentration = append(own.Concentration, 0.3+3*rng.Float64())
		own.Means = append(own.Means, mixture.MeanPrior{Centre: normals(rng, d, 1), Factor: randomFactor(rng, shape)})
	}
	for name, spread := range spreads {
		prior := own
		prior.Spread, all[name] = spread, &prior
	}
	return all
}

// A posterior puts the pieces together as a sampler does.
type posterior struct {
	mixture.Coordinates
	params   *mixture.Params
	gradient *mixture.Gradient
	tiles    []*tile.Tile
	centres  []float64
}

func newPosterior(prior *mixture.Prior, k int, c mixture.Coordinates, rows *tile.Sample) *posterior {
	params := mixture.NewParams(prior.Shape, k, prior.Background)
	return &posterior{c, params, mixture.NewGradient(prior, params), rows.Tiles(), params.Mean}
}

func (p *posterior) place(theta []float64) {
	p.Place(p.params, theta)
	p.gradient.Reset()
}

func (p *posterior) addRows() float64 {
	stats := tile.NewStats(&p.params.Density)
	tile.NewSummer(p.tiles, &p.params.Density, 1).Sum(stats, &p.params.Density, p.centres)
	p.gradient.AddRows(stats, p.centres)
	return stats.LogLikelihood()
}

func (p *posterior) logPrior(grad, theta []float64) float64 {
	p.place(theta)
	return p.gradient.AddPrior() + p.Pull(grad, p.gradient)
}

func (p *posterior) logLikelihood(grad, theta []float64) float64 {
	p.place(theta)
	return p.addRows() + p.Pull(grad, p.gradient)
}

func (p *posterior) LogDensity(grad, theta []float64) float64 {
	p.place(theta)
	return p.addRows() + p.gradient.AddPrior() + p.Pull(grad, p.gradient)
}
