package mcmc

import (
	"fmt"
	"slices"
)

// Moments keeps the running mean and variance of vectors without storing them
// (Welford 1962). The zero value is ready to use.
type Moments struct {
	count         int
	mean, squares []float64
}

// Add includes x. It fails if x differs in length from the first vector.
func (m *Moments) Add(x []float64) error {
	if m.count > 0 && len(x) != len(m.mean) {
		return fmt.Errorf("mcmc: a vector of length %d cannot join moments of length %d", len(x), len(m.mean))
	}
	m.add(x)
	return nil
}

func (m *Moments) add(x []float64) {
	if m.count == 0 {
		m.mean, m.squares = newVector(len(x)), newVector(len(x))
	}
	m.count++
	weight := 1 / float64(m.count)
	for i, v := range x {
		change := v - m.mean[i]
		m.mean[i] += weight * change
		m.squares[i] += change * (v - m.mean[i])
	}
}

// Count returns the number of vectors added.
func (m *Moments) Count() int { return m.count }

// Mean returns the mean of each entry.
func (m *Moments) Mean() []float64 { return slices.Clone(m.mean) }

// Variance returns the sample variance of each entry, or zeros after one vector.
func (m *Moments) Variance() []float64 {
	variance := slices.Clone(m.squares)
	for i := range variance {
		variance[i] /= float64(max(1, m.count-1))
	}
	return variance
}

func columnMoments(vectors [][]float64) *Moments {
	var m Moments
	for _, x := range vectors {
		m.add(x)
	}
	return &m
}

func columnVariances(vectors [][]float64) []float64 { return columnMoments(vectors).Variance() }
