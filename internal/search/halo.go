package search

import "math"

const (
	// haloAllowance scales the gain of one halo up to that of a whole heavy tail.
	haloAllowance = 1.5
	// haloOverlap bounds that gain by the overlap that the pieces of a tail have with its core.
	haloOverlap = 3
)

// outranks reports that f, which has more clusters, is the better answer. Where
// it has broken a cluster up, it must also beat giving that cluster a halo.
func (s *searcher) outranks(f, fewer *fit) bool {
	// No halo is worth this much a row, so the trial splits can be spared.
	const decisive = 1
	margin := f.evidence - fewer.evidence
	return margin > decisive*s.rows || margin > 0 && margin > s.haloCredit(fewer, f)
}

// haloCredit is what halos would gain the clusters of f that other does not keep.
func (s *searcher) haloCredit(f, other *fit) (credit float64) {
	for k, gain := range s.haloGains(f) {
		if gain > 0 && !keeps(other, f, k) {
			credit += haloAllowance * gain
		}
	}
	if credit == 0 || spans(other, f) {
		return credit
	}
	// A halo cannot account for clusters that stand clear of the rest.
	return max(0, min(credit, haloOverlap*(s.overlap(other)-s.overlap(f))))
}

// haloGains is the rise in evidence from giving each cluster a halo, or 0.
func (s *searcher) haloGains(f *fit) []float64 {
	gains := make([]float64, f.k())
	for _, t := range s.splitsOf(f) {
		if t.concentric {
			gains[t.cluster] = max(gains[t.cluster], t.gain)
		}
	}
	return gains
}

// spans reports that f has a new cluster wide enough to be a halo of several that fewer has.
func spans(f, fewer *fit) bool {
	const reach = 2.5
	for k := range f.k() {
		within := 0
		for c := range fewer.k() {
			if f.params.Distance(k, fewer.params.MeanOf(c)) < reach {
				within++
			}
		}
		if within > 1 && !keeps(fewer, f, k) {
			return true
		}
	}
	return false
}

// keeps reports that other has f's cluster k, all but unchanged.
func keeps(other, f *fit, k int) bool {
	rows := f.moments.Clusters[k].Rows
	for c, cluster := range other.moments.Clusters {
		if math.Abs(cluster.Rows-rows) < 0.01*rows+1 && f.params.Distance(k, other.params.MeanOf(c)) < 0.25 {
			return true
		}
	}
	return false
}

// halos lists the clusters that a core with a halo would fit better.
func (s *searcher) halos(best *fit) []int {
	var clusters []int
	for k, gain := range s.haloGains(best) {
		if gain > 0 {
			clusters = append(clusters, k)
		}
	}
	return clusters
}
