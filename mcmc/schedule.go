package mcmc

import (
	"fmt"
	"math"
)

// A Schedule gives the size of each step, counted from 0 and including burn-in.
type Schedule interface {
	StepSize(step int) float64
}

// Constant is a step size that never changes.
type Constant float64

// StepSize returns c.
func (c Constant) StepSize(int) float64 { return float64(c) }

// Polynomial falls from Start to End over Steps steps and then stays there, as
// TensorFlow's polynomial decay does. A Power of 0 means 1.
type Polynomial struct {
	Start, End float64
	Steps      int
	Power      float64
}

// StepSize returns (Start − End)·(1 − step/Steps)^Power + End.
func (p Polynomial) StepSize(step int) float64 {
	left := 1 - float64(min(step, p.Steps))/float64(p.Steps)
	if p.Power != 0 && p.Power != 1 {
		left = math.Pow(left, p.Power)
	}
	return (p.Start-p.End)*left + p.End
}

// Cyclical falls from Peak towards 0 along a cosine and starts over every
// Period steps (Zhang, Li, Zhang, Chen and Wilson 2020).
type Cyclical struct {
	Peak   float64
	Period int
}

// StepSize returns Peak·(1 + cos(π·(step mod Period)/Period))/2.
func (c Cyclical) StepSize(step int) float64 {
	period := float64(c.Period)
	return c.Peak * (1 + math.Cos(math.Pi*math.Mod(float64(step), period)/period)) / 2
}

func validateSchedule(s Schedule) error {
	switch s := s.(type) {
	case Polynomial:
		if s.Steps <= 0 || !nonNegative(s.End) || !nonNegative(s.Power) {
			return fmt.Errorf("mcmc: schedule %+v needs positive Steps, and End and Power of 0 or more", s)
		}
	case Cyclical:
		if s.Period <= 0 {
			return fmt.Errorf("mcmc: schedule %+v needs a positive Period", s)
		}
	}
	if first := s.StepSize(0); !positive(first) {
		return fmt.Errorf("mcmc: the first step size is %g; it must be positive and finite", first)
	}
	return nil
}
