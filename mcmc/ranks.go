package mcmc

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// An entry is a value and its position before sorting.
type entry struct {
	value float64
	index int
}

// A sorter sorts in linear time when the values are spread smoothly.
type sorter struct {
	entries         []entry
	buckets, starts []int32
}

func newSorter(n int) sorter {
	return sorter{entries: make([]entry, n), buckets: make([]int32, n), starts: make([]int32, 4*n+2)}
}

func byValue(a, b entry) int { return cmp.Compare(a.value, b.value) }

// sort deals the values into equal-width buckets and finishes by insertion.
// The result is valid until the next call.
func (s *sorter) sort(values []float64) []entry {
	const crowded = 32
	low, high := values[0], values[0]
	for _, v := range values {
		if v < low {
			low = v
		}
		if v > high {
			high = v
		}
	}
	entries, starts := s.entries, s.starts
	scale := float64(len(starts)-2) / (high - low)
	if !positive(scale) {
		low, scale = 0, 0
	}
	clear(starts)
	for i, v := range values {
		s.buckets[i] = int32((v - low) * scale)
		starts[s.buckets[i]+1]++
	}
	var total, fullest int32
	for b, count := range starts {
		fullest = max(fullest, count)
		total += count
		starts[b] = total
	}
	for i, b := range s.buckets {
		entries[starts[b]] = entry{values[i], i}
		starts[b]++
	}
	if fullest > crowded {
		first := int32(0)
		for _, end := range starts {
			if end-first > crowded {
				slices.SortFunc(entries[first:end], byValue)
			}
			first = end
		}
	}
	for i := 1; i < len(entries); i++ {
		if e := entries[i]; e.value < entries[i-1].value {
			j := i
			for ; j > 0 && e.value < entries[j-1].value; j-- {
				entries[j] = entries[j-1]
			}
			entries[j] = e
		}
	}
	return entries
}

func withIndexBelow(entries []entry, limit int) []entry {
	if len(entries) == limit {
		return entries
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return e.index >= limit })
}

// quantile interpolates between order statistics, as NumPy and R do by default.
func quantile(sorted []entry, p float64) float64 {
	whole, part := math.Modf(p * float64(len(sorted)-1))
	below, above := sorted[int(whole)].value, sorted[min(int(whole)+1, len(sorted)-1)].value
	return below + part*(above-below)
}

// fold returns the distances from the median in ascending order, by merging
// the two sides of an even number of sorted entries.
func fold(dst, sorted []entry) []entry {
	left, right := len(sorted)/2-1, len(sorted)/2
	median := (sorted[left].value + sorted[right].value) / 2
	at := 0
	for ; left >= 0 && right < len(sorted); at++ {
		// The side is a coin toss, so this is written to compile without a branch.
		takeLeft := 0
		if median-sorted[left].value <= sorted[right].value-median {
			takeLeft = 1
		}
		e := sorted[right+takeLeft*(left-right)]
		dst[at] = entry{math.Abs(e.value - median), e.index}
		left, right = left-takeLeft, right+1-takeLeft
	}
	for ; left >= 0; left, at = left-1, at+1 {
		dst[at] = entry{median - sorted[left].value, sorted[left].index}
	}
	for ; right < len(sorted); right, at = right+1, at+1 {
		dst[at] = entry{sorted[right].value - median, sorted[right].index}
	}
	return dst
}

// normalScores returns Blom's score for each of n ranks, in half steps because
// ties share their mean rank.
func normalScores(n int) []float64 {
	scores := make([]float64, 2*n-1)
	for i := range n {
		scores[i] = mathext.NormalQuantile((float64(i)/2 + 1 - 0.375) / (float64(n) + 0.25))
		scores[len(scores)-1-i] = -scores[i]
	}
	return scores
}

// assignScores stores each entry's normal score at its index.
func assignScores(dst []float64, sorted []entry, scores []float64) {
	for first := 0; first < len(sorted); {
		last := first
		for last+1 < len(sorted) && sorted[last+1].value == sorted[first].value {
			last++
		}
		score := scores[first+last]
		for ; first <= last; first++ {
			dst[sorted[first].index] = score
		}
	}
}
