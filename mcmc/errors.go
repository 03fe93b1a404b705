package mcmc

import "fmt"

// A DivergenceError reports that a sampler was unstable at a step size.
type DivergenceError struct {
	// StepSize is the step in use, in the units of a [Schedule].
	StepSize float64
	// Symptom says what went wrong.
	Symptom string
}

func (e *DivergenceError) Error() string {
	return fmt.Sprintf("mcmc: the sampler diverged at step size %g: %s; use a smaller step size, or leave it to be tuned",
		e.StepSize, e.Symptom)
}
