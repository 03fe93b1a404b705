package report

import (
	"cmp"
	"math"
	"slices"
)

// A trait is one way in which a cluster differs from the other rows.
type trait struct {
	Word, Column, Detail string
	strength             float64
}

// traits finds what sets cluster k apart: up to three columns in which its
// mean is clearly off the other clusters', or failing that, two in which its spread is.
func (p posterior) traits(k int) []trait {
	if p.K == 1 {
		return nil
	}
	var places, spreads []trait
	for j := range p.Columns {
		a := p.column(j)
		bells := p.bells(p.typical, a)
		own, others := bells[k], slices.Delete(slices.Clone(bells), k, k+1)
		rest, mean := pool(others), p.Mean(k, j)
		interval, apart := span{mean.Lower, mean.Upper}, math.Sqrt((own.sd*own.sd+rest.sd*rest.sd)/2)
		figure := func(place float64) string {
			return rounded(a.raw(place), min(apart/20, own.sd/2, rest.sd/2)*either(a.log, a.raw(place), 1))
		}
		if gap := (own.mean - rest.mean) / apart; math.Abs(gap) >= 0.5 && !interval.holds(rest.mean) {
			rivalled := slices.ContainsFunc(others, func(b bell) bool { return (b.mean-own.mean)*gap > 0 || interval.holds(b.mean) })
			word := either(gap > 0, "high", "low") + either(p.K == 2, "er", either(rivalled, "", "est"))
			places = append(places, trait{word, a.name, figure(own.mean) + " against " + figure(rest.mean), math.Abs(gap)})
		} else if sd := p.SD(k, j); sd.Lower > 1.5*rest.sd || sd.Upper < rest.sd/1.5 {
			ratio := own.sd / rest.sd
			detail := figure(own.mean) + ", with " + rounded(ratio, ratio/10) + " times the others’ spread"
			spreads = append(spreads, trait{either(ratio > 1, "varied", "middling"), a.name, detail, math.Abs(math.Log(ratio))})
		}
	}
	found := either(len(places) > 0, places, spreads)
	slices.SortStableFunc(found, func(a, b trait) int { return cmp.Compare(b.strength, a.strength) })
	for len(found) > 1 && found[len(found)-1].strength < found[0].strength/4 {
		found = found[:len(found)-1] // a trifle beside the first
	}
	return found[:min(len(found), either(len(places) > 0, 3, 2))]
}
