package mcmc

import (
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// NewEstimator returns an estimator of the given kind for a model of so many
// rows. The kind is [PlainMinibatch], [ControlVariates] or [RefreshedAnchor].
// The last two take the exact gradient at anchor, best a point near the mode;
// the first uses only its length. The estimator is for one goroutine, and its
// batches must be positive.
func NewEstimator(model RowModel, rows int, kind Gradient, anchor []float64) (Estimator, error) {
	switch {
	case model == nil || rows <= 0 || len(anchor) == 0:
		return nil, errors.New("mcmc: an estimator needs a model, at least one row, and an anchor with a value for each parameter")
	case kind < ControlVariates || kind > PlainMinibatch:
		return nil, fmt.Errorf("mcmc: gradient kind %d is not a minibatch estimator", kind)
	}
	e := newRowEstimator(model, rows, len(anchor))
	e.kind = kind
	if kind != PlainMinibatch {
		e.anchorAt(anchor)
	}
	return e, nil
}

// estimatorState is what a rowEstimator remembers between steps.
type estimatorState struct {
	// Anchor is nil without control variates. AnchorGradient is the gradient
	// of the log likelihood there.
	Anchor, AnchorGradient []float64
	// Order is the shuffle of the rows, and Used counts this epoch's.
	Order []int
	Used  int
}

// A rowEstimator is the Target and the Estimator of a RowModel.
type rowEstimator struct {
	*estimatorState
	model RowModel
	rows  int
	kind  Gradient
	batch []int
	part  []float64
}

func newRowEstimator(model RowModel, rows, dim int) *rowEstimator {
	return &rowEstimator{estimatorState: &estimatorState{}, model: model, rows: rows, kind: ControlVariates, part: newVector(dim)}
}

func (e *rowEstimator) resize(batch int) []int {
	if cap(e.batch) < batch {
		e.batch = make([]int, batch)
	}
	return e.batch[:batch]
}

func (e *rowEstimator) addLikelihood(grad []float64, weight float64, theta []float64, rows []int) float64 {
	clear(e.part)
	value := e.model.LogLikelihood(e.part, theta, rows)
	floats.AddScaled(grad, weight, e.part)
	return value
}

// addRange adds the likelihood of the rows from first up to end.
func (e *rowEstimator) addRange(grad, theta []float64, first, end int) float64 {
	const block = 1024
	total := 0.0
	for ; first < end; first += block {
		rows := e.resize(min(block, end-first))
		for i := range rows {
			rows[i] = first + i
		}
		total += e.addLikelihood(grad, 1, theta, rows)
	}
	return total
}

func (e *rowEstimator) LogDensity(grad, theta []float64) float64 {
	return e.model.LogPrior(grad, theta) + e.addRange(grad, theta, 0, e.rows)
}

func (e *rowEstimator) anchorAt(theta []float64) {
	e.Anchor, e.AnchorGradient, e.Used = append(e.Anchor[:0], theta...), append(e.AnchorGradient[:0], theta...), 0
	clear(e.AnchorGradient)
	e.addRange(e.AnchorGradient, theta, 0, e.rows)
}

func (e *rowEstimator) Estimate(grad, theta []float64, batch int, rng *rand.Rand) {
	e.estimateOn(grad, theta, e.pick(theta, batch, rng))
}

// pick returns the next minibatch, and moves the anchor to theta when it is due.
func (e *rowEstimator) pick(theta []float64, batch int, rng *rand.Rand) []int {
	rows := e.resize(batch)
	switch e.kind {
	case PlainMinibatch:
		e.continueEpoch(rows, rng)
		return rows
	case RefreshedAnchor:
		if e.Used >= e.rows {
			e.anchorAt(theta)
		}
		e.Used += batch
	}
	dice := newDice(e.rows, rng)
	for i := range rows {
		rows[i] = dice.roll(e.rows)
	}
	return rows
}

// continueEpoch runs a Fisher-Yates shuffle only as far as the rows are needed.
func (e *rowEstimator) continueEpoch(rows []int, rng *rand.Rand) {
	if e.Order == nil {
		e.Order = make([]int, e.rows)
		for i := range e.Order {
			e.Order[i] = i
		}
	}
	order, used, dice := e.Order, e.Used, newDice(e.rows, rng)
	for i := range rows {
		if used == len(order) {
			used = 0
		}
		j := used + dice.roll(len(order)-used)
		order[used], order[j] = order[j], order[used]
		rows[i] = order[used]
		used++
	}
	e.Used = used
}

func (e *rowEstimator) estimateOn(grad, theta []float64, rows []int) {
	weight := float64(e.rows) / float64(len(rows))
	clear(grad)
	e.model.LogPrior(grad, theta)
	e.addLikelihood(grad, weight, theta, rows)
	if e.Anchor != nil {
		e.addLikelihood(grad, -weight, e.Anchor, rows)
		floats.Add(grad, e.AnchorGradient)
	}
}

// dice draws several row numbers from each random word, as the digits of a
// fraction. It leaves 24 bits of a word unused, or takes only one number from
// it, which keeps each probability true to one part in 2²⁴.
type dice struct {
	rng           *rand.Rand
	word          uint64
	perWord, left int
}

func newDice(rows int, rng *rand.Rand) dice {
	return dice{rng: rng, perWord: max(1, 40/bits.Len(uint(rows)))}
}

func (d *dice) roll(n int) int {
	if d.left == 0 {
		d.word, d.left = d.rng.Uint64(), d.perWord
	}
	d.left--
	digit, rest := bits.Mul64(d.word, uint64(n))
	d.word = rest
	return int(digit)
}
