package mcmc

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/diff/fd"
)

// SecondDerivatives sets each dst[i] to the derivative of the gradient's entry
// i along parameter i, by central differences. The function gradient must use
// the same minibatch in every call; its grad arrives zeroed.
func SecondDerivatives(dst, theta []float64, gradient func(grad, theta []float64)) {
	point, grad := cloneVector(theta), newVector(len(theta))
	for i, x := range theta {
		dst[i] = fd.Derivative(func(moved float64) float64 {
			point[i] = moved
			clear(grad)
			gradient(grad, point)
			return grad[i]
		}, x, &fd.Settings{Formula: fd.Central, Step: 6e-6 * max(1, math.Abs(x))})
		point[i] = x
	}
}

// CheckGradient compares a target's gradient at theta with central differences
// of its log density, and returns an error that names the first parameter at
// which they disagree by more than 1e-5 of their size, beyond rounding. To
// check a [RowModel], wrap each of its methods in a [TargetFunc].
func CheckGradient(target Target, theta []float64) error {
	point, grad, unused := cloneVector(theta), newVector(len(theta)), newVector(len(theta))
	value := target.LogDensity(grad, point)
	if !finite(value) {
		return fmt.Errorf("mcmc: the log density is %g; check the gradient at a point where it is finite", value)
	}
	for i, x := range theta {
		along := func(moved float64) float64 {
			point[i] = moved
			clear(unused)
			return target.LogDensity(unused, point)
		}
		// The parameter's scale is unknown, so the step shrinks until the
		// difference matches or settles on another value.
		agrees, difference := false, math.NaN()
		for step := 1e-3 * max(1, math.Abs(x)); step > 1e-11*max(1, math.Abs(x)); step /= 10 {
			previous := difference
			difference = fd.Derivative(along, x, &fd.Settings{Formula: fd.Central, Step: step})
			tolerance := 1e-5*math.Abs(difference) + 1e-14*(1+math.Abs(value))/step
			agrees = finite(difference) && math.Abs(grad[i]-difference) <= tolerance
			if agrees || math.Abs(previous-difference) <= tolerance/2 && finite(difference) {
				break
			}
		}
		if !agrees {
			return fmt.Errorf("mcmc: the gradient for parameter %d is %g, but the log density's slope is %g", i, grad[i], difference)
		}
		point[i] = x
	}
	return nil
}
