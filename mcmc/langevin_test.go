package mcmc_test

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"testing"

	"github.com/mixwell-go/mixwell/mcmc"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"
)

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func sameTo(got, want []float64, relative float64) bool {
	return floats.EqualFunc(got, want, func(a, b float64) bool { return scalar.EqualWithinRel(a, b, relative) })
}

type listed []float64

func (l listed) StepSize(step int) float64 { return l[step] }

func TestStepsMatchTensorFlowProbability(t *testing.T) {
	var file struct {
		Cases []struct {
			Name      string
			Gamma     bool `json:"gamma_used"`
			A         [][]float64
			B, Theta0 []float64
			Decay     float64
			Rows      int `json:"data_size"`
			Burnin    int
			Bias      float64 `json:"diagonal_bias"`
			Steps     []struct {
				Rate                  float64 `json:"learning_rate"`
				Z, Accumulator, Theta []float64
			}
		}
	}
	readJSON(t, "testdata/psgld_steps.json", &file)
	if len(file.Cases) != 3 {
		t.Fatalf("%d cases", len(file.Cases))
	}
	for _, c := range file.Cases {
		var rates listed
		for _, step := range c.Steps {
			rates = append(rates, step.Rate)
		}
		stepper, err := mcmc.NewLangevin(3, mcmc.LangevinOptions{
			Schedule: rates, Rows: c.Rows, QuietSteps: c.Burnin + 1,
			Preconditioner: mcmc.RMSprop{Decay: c.Decay, Bias: c.Bias, Gamma: c.Gamma},
		})
		if err != nil {
			t.Fatal(err)
		}
		gradient := func(grad, theta []float64) {
			for i, row := range c.A {
				grad[i] = float64(c.Rows) * (c.B[i] - floats.Dot(row, theta))
			}
		}
		theta, grad := c.Theta0, make([]float64, 3)
		for i, step := range c.Steps {
			var second []float64
			if c.Gamma {
				second = make([]float64, 3)
				mcmc.SecondDerivatives(second, theta, gradient)
			}
			gradient(grad, theta)
			floats.Scale(-1, step.Z) // TensorFlow Probability subtracts its noise
			if err := stepper.Step(theta, grad, step.Z, second); err != nil {
				t.Fatal(err)
			}
			if !sameTo(theta, step.Theta, 1e-9) || !sameTo(stepper.Accumulator(), step.Accumulator, 1e-9) {
				t.Fatalf("%s, step %d: theta %v and V %v, want %v and %v", c.Name, i, theta, stepper.Accumulator(), step.Theta, step.Accumulator)
			}
		}
	}
}

func TestSchedules(t *testing.T) {
	var file struct {
		Cases []struct {
			Start, End, Power float64
			Length            int `json:"decay_steps"`
			Steps             []int
			Values            []float64
		}
	}
	readJSON(t, "testdata/polynomial_decay.json", &file)
	if len(file.Cases) != 5 {
		t.Fatalf("%d cases", len(file.Cases))
	}
	for _, c := range file.Cases {
		schedule := mcmc.Polynomial{Start: c.Start, End: c.End, Steps: c.Length, Power: c.Power}
		for i, step := range c.Steps {
			if got := schedule.StepSize(step); !scalar.EqualWithinRel(got, c.Values[i], 1e-9) {
				t.Errorf("%+v at %d: %g, want %g", schedule, step, got, c.Values[i])
			}
		}
	}
	for step, want := range []float64{4, 3, 1, 4, 3} {
		if got := (mcmc.Cyclical{Peak: 4, Period: 3}).StepSize(step); math.Abs(got-want) > 1e-12 {
			t.Errorf("cyclical step %d: %g, want %g", step, got, want)
		}
	}
}

// One step must have drift (ε/2)·G·g and noise of covariance ε·G.
func TestPreconditionersApplyTheirMatrix(t *testing.T) {
	dense := mat.NewSymDense(2, []float64{4, 1.2, 1.2, 1})
	for name, c := range map[string]struct {
		p mcmc.Preconditioner
		g mat.Matrix
	}{
		"diagonal": {mcmc.Diagonal{G: []float64{4, 9}}, mat.NewDiagDense(2, []float64{4, 9})},
		"dense":    {mcmc.Dense{G: dense}, dense},
		"low rank": {
			mcmc.LowRank{Diagonal: []float64{4, 1}, Vectors: [][]float64{{0.6, 0.8}}, Values: []float64{26}},
			mat.NewDense(2, 2, []float64{40, 24, 24, 17}),
		},
	} {
		stepper, err := mcmc.NewLangevin(2, mcmc.LangevinOptions{Schedule: mcmc.Constant(2), Preconditioner: c.p})
		if err != nil {
			t.Fatal(err)
		}
		drift, noise, zero := mat.NewDense(2, 2, nil), mat.NewDense(2, 2, nil), []float64{0, 0}
		for i, axis := range [][]float64{{1, 0}, {0, 1}} {
			if err := errors.Join(stepper.Step(drift.RawRowView(i), axis, zero, nil), stepper.Step(noise.RawRowView(i), zero, axis, nil)); err != nil {
				t.Fatal(err)
			}
		}
		var covariance mat.SymDense
		covariance.SymOuterK(0.5, noise.T())
		if !mat.EqualApprox(drift, c.g, 1e-12) || !mat.EqualApprox(&covariance, c.g, 1e-12) {
			t.Errorf("%s: drift %v, noise covariance %v", name, drift, covariance)
		}
	}
}

// On a unit normal with ε = 1, fresh noise gives variance 4/3 and momentum 1.
func TestStepBias(t *testing.T) {
	const steps = 100_000
	for friction, want := range map[float64]float64{0: 4.0 / 3, 0.5: 1, 1: 1} {
		stepper, err := mcmc.NewLangevin(1, mcmc.LangevinOptions{Schedule: mcmc.Constant(1), Friction: friction})
		var moments mcmc.Moments
		theta, rng := []float64{0}, newRand(1)
		for i := 0; i < steps && err == nil; i++ {
			err = errors.Join(stepper.Step(theta, []float64{-theta[0]}, []float64{rng.NormFloat64()}, nil), moments.Add(theta))
		}
		if err != nil {
			t.Fatal(err)
		}
		// Squares have an autocorrelation time below 3.
		if got := moments.Variance()[0]; math.Abs(got/want-1) > 4*math.Sqrt(2*3.0/steps) {
			t.Errorf("friction %g: variance %g, want %g", friction, got, want)
		}
	}
}

func TestMomentsFarFromZero(t *testing.T) {
	var m mcmc.Moments
	for _, x := range []float64{1, 2, 6} {
		if err := m.Add([]float64{1e9 + x}); err != nil {
			t.Fatal(err)
		}
	}
	if m.Count() != 3 || m.Mean()[0] != 1e9+3 || math.Abs(m.Variance()[0]-7) > 1e-6 || m.Add([]float64{1, 2}) == nil {
		t.Errorf("count %d, mean %v, variance %v", m.Count(), m.Mean(), m.Variance())
	}
}
