package mixture_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mixwell-go/mixwell/internal/mixture"
	"github.com/mixwell-go/mixwell/internal/tile"
	"github.com/mixwell-go/mixwell/mcmc"
)

func eachCoordinates(prior *mixture.Prior, anchor *mixture.Params, rows float64) []mixture.Coordinates {
	all := []mixture.Coordinates{mixture.NewWhitened(prior, anchor, rows)}
	if prior.Shape.Name() == "diag" && prior.Background == nil {
		all = append(all, mixture.NewSoftplus(anchor.K, anchor.D))
	}
	return all
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for _, size := range [][2]int{{1, 2}, {2, 1}, {3, 4}} {
		k, d := size[0], size[1]
		eachShape(t, d, func(t *testing.T, shape mixture.Shape) {
			for _, box := range []*tile.Box{nil, wideBox(d)} {
				for name, prior := range priors(newRand(1), shape, k, box) {
					rng := newRand(2)
					anchor := randomParams(rng, shape, k, box)
					rows := rowsFrom(rng, anchor, 30, 0.3)
					prior.Ridge = filled(shape.Groups(k)*d, 0.4)
					for _, c := range eachCoordinates(prior, anchor, rows.Total()) {
						p, stats := newPosterior(prior, k, c, rows), rows.Sum(&anchor.Density, 1)
						p.centres = anchor.Mean
						expected := func(grad, theta []float64) float64 {
							p.place(theta)
							p.gradient.AddRows(stats, anchor.Mean)
							return p.gradient.Expected() + p.Pull(grad, p.gradient)
						}
						for i, target := range []mcmc.TargetFunc{p.LogDensity, p.logPrior, p.logLikelihood, expected} {
							if err := mcmc.CheckGradient(target, normals(rng, c.Dim(), 1)); err != nil {
								t.Errorf("k=%d, d=%d, outliers %t, %s prior, %T, target %d: %v", k, d, box != nil, name, c, i, err)
							}
						}
					}
				}
			}
		})
	}
}

func TestLocateInvertsPlace(t *testing.T) {
	eachShape(t, 4, func(t *testing.T, shape mixture.Shape) {
		for _, box := range []*tile.Box{nil, wideBox(4)} {
			rng := newRand(3)
			anchor, want, got := randomParams(rng, shape, 3, box), randomParams(rng, shape, 3, box), mixture.NewParams(shape, 3, box)
			for _, c := range eachCoordinates(defaultPrior(shape, box), anchor, 100) {
				theta := make([]float64, c.Dim())
				c.Locate(theta, want)
				c.Place(got, theta)
				expect(t, fmt.Sprintf("%T", c), flatten(got), flatten(want))
			}
			c := mixture.NewWhitened(defaultPrior(shape, box), anchor, 100)
			c.Place(got, make([]float64, c.Dim()))
			expect(t, "the origin", flatten(got), flatten(anchor))
		}
	})
}

func momentsAt(p *mixture.Params, rows *tile.Sample) mixture.Moments {
	return mixture.NewMoments(p, rows.Sum(&p.Density, 1))
}

func TestWhitenedCurvatureIsTheIdentityForClustersApart(t *testing.T) {
	eachShape(t, 3, func(t *testing.T, shape mixture.Shape) {
		rng := newRand(4)
		truth := randomParams(rng, shape, 2, nil)
		floats.AddConst(50, truth.MeanOf(1))
		rows := rowsFrom(rng, truth, 100, 0)
		floats.Scale(1000, rows.Weight)
		anchor, prior := defaultPrior(shape, nil).Mode(momentsAt(truth, rows))
		p := newPosterior(prior, 2, mixture.NewWhitened(prior, anchor, rows.Total()), rows)
		n := p.Dim()
		hessian := mat.NewDense(n, n, nil)
		fd.Jacobian(hessian, func(grad, theta []float64) { p.LogDensity(grad, theta) }, make([]float64, n), &fd.JacobianSettings{Step: 1e-3})
		if !mat.EqualApprox(hessian, mat.NewDiagDense(n, filled(n, -1)), 1e-3) {
			t.Errorf("Hessian\n%.3f", mat.Formatted(hessian))
		}
	})
}

func climb(prior *mixture.Prior, p *mixture.Params, rows *tile.Sample) (*mixture.Params, *mixture.Prior) {
	for range 60 {
		p, prior = prior.Mode(momentsAt(p, rows))
	}
	return p, prior
}

func TestModeIsWhereTheLogPosteriorIsFlat(t *testing.T) {
	eachShape(t, 2, func(t *testing.T, shape mixture.Shape) {
		for name, prior := range priors(newRand(5), shape, 2, wideBox(2)) {
			truth := randomParams(newRand(6), shape, 2, prior.Background)
			copy(truth.Mean, []float64{-2, -2, 3, 3})
			rows := rowsFrom(newRand(7), truth, 200, 0.2)
			anchor, prior := climb(prior, truth, rows)
			p := newPosterior(prior, 2, mixture.NewWhitened(prior, anchor, rows.Total()), rows)
			slope := fd.Gradient(nil, func(theta []float64) float64 {
				p.place(theta)
				return p.addRows() + p.gradient.AddPrior()
			}, make([]float64, p.Dim()), &fd.Settings{Formula: fd.Central})
			if !(floats.Norm(slope, 2) < 0.01) {
				t.Errorf("%s prior: slope %.3f, in posterior sds", name, slope)
			}
		}
	})
}

func TestModeKeepsTheShape(t *testing.T) {
	shape := must(mixture.NewShape("spherical", 3))
	for name, prior := range priors(newRand(8), shape, 1, nil) {
		truth := randomParams(newRand(9), shape, 1, nil)
		mode, _ := prior.Mode(momentsAt(truth, rowsFrom(newRand(10), truth, 20, 0)))
		expect(t, name+" prior, factor", mode.Factor, filled(3, mode.Factor[0]))
	}
}

func TestModeOfRepeatedRowsStaysAboveTheFloor(t *testing.T) {
	eachShape(t, 2, func(t *testing.T, shape mixture.Shape) {
		const floor = 0.01
		prior := mixture.NewPrior(shape, filled(2, 0), filled(2, 1), filled(2, floor), nil)
		rows := &tile.Sample{D: 2, Values: []float64{1, 1}, Weight: []float64{1e6}}
		mode, _ := climb(prior, randomParams(newRand(11), shape, 2, nil), rows)
		if got := 1 / math.Pow(slices.Max(mode.Factor), 2); !(got > 0.999*floor && got < 2*floor) || floats.HasNaN(flatten(mode)) {
			t.Errorf("least variance %g in %v", got, flatten(mode))
		}
	})
}
