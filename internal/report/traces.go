package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mixwell-go/mixwell/internal/model"
)

// A trace is one quantity's path through the chains.
type trace struct {
	// axis turns the quantity into the units shown.
	axis
	place    int
	estimate model.Estimate
}

// traces returns up to n weights, means and sds: the one with the largest R-hat, and
// then those with the fewest effective draws, each kind in turn. With columns, it keeps to those.
func (p posterior) traces(n int, columns []int) []trace {
	var kinds [3][]trace
	add := func(kind, place int, a axis, format string, values ...any) {
		a.name = fmt.Sprintf(format, values...)
		kinds[kind] = append(kinds[kind], trace{a, place, p.Estimates[place]})
	}
	if columns == nil {
		columns = p.tellingInOrder(len(p.Columns))
		for class := 0; p.q.Classes() > 1 && class < p.q.Classes(); class++ {
			add(0, p.q.Weight(class), axis{terms: []term{{0, 1}}}, "%s%s: weight", either(class < p.K, "cluster ", ""), p.className(class))
		}
	}
	for _, j := range columns {
		c := p.Columns[j]
		name, scale := either(c.Log, "log ", "")+shorten(c.Name, 32), []term{{0, c.Scale}}
		groups := p.q.Shape.Groups(p.K)
		for k := range p.K {
			add(1, p.q.Mean(k, j), axis{shift: c.Centre, terms: scale}, "cluster %d: mean of %s", k, name)
			if k < groups {
				add(2, p.q.SD(k, j), axis{terms: scale}, "%s: sd of %s", either(groups < p.K, "all clusters", "cluster "+p.className(k)), name)
			}
		}
	}
	chosen := []trace{slices.MaxFunc(slices.Concat(kinds[:]...), func(a, b trace) int { return cmp.Compare(a.estimate.RHat, b.estimate.RHat) })}
	for _, kind := range kinds {
		slices.SortStableFunc(kind, func(a, b trace) int { return cmp.Compare(a.estimate.ESS, b.estimate.ESS) })
	}
	for rank := range n {
		for _, kind := range kinds {
			if rank < len(kind) && len(chosen) < n && kind[rank].place != chosen[0].place {
				chosen = append(chosen, kind[rank])
			}
		}
	}
	return chosen
}

func (t trace) value(working float64) float64 { return t.at([]float64{working}) }

func (t trace) interval() span { return span{t.value(t.estimate.Lower), t.value(t.estimate.Upper)} }

func (t trace) diagnostics() string {
	if t.estimate.ESS == 0 {
		return "too few draws for diagnostics"
	}
	return fmt.Sprintf("R-hat %.3f, %s", t.estimate.RHat, counted(t.estimate.ESS, "effective draw"))
}

// mostChains bounds the chains drawn in one picture.
const mostChains = 12

// paths returns each chain's values, about total of them in all, and a span that holds them and the interval.
func (p posterior) paths(t trace, total int) ([][]float64, span) {
	paths, s := make([][]float64, min(mostChains, p.Run.Chains)), t.interval()
	for c := range paths {
		for _, draw := range spaced(p.Chain(c), total/len(paths)) {
			v := t.value(draw[t.place])
			paths[c], s = append(paths[c], v), s.with(v)
		}
	}
	return paths, s.widened(0.05)
}

// drawsPerChain is the length of each chain before it was thinned for the model's file.
func (p posterior) drawsPerChain() float64 {
	return float64(max(p.Run.Draws, len(p.Draws)) / p.Run.Chains)
}
