package engine

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/mixwell-go/mixwell/internal/model"
	"github.com/mixwell-go/mixwell/internal/search"
	"github.com/mixwell-go/mixwell/mcmc"
)

// warnings gives, in plain words, every reason to doubt the model. Its cluster k is the search's order[k].
func (f *fit) warnings(m *model.Model, found *search.Result, a *anchor, order []int, chains *mcmc.Result) []string {
	var all []string
	warn := func(format string, values ...any) { all = append(all, fmt.Sprintf(format, values...)) }

	if run := m.Run; !run.Converged {
		warn("the chains have not converged (largest R-hat %.3f, smallest effective sample size %.0f; needed: 1.05 and %.0f), so the intervals are rough; "+
			"raise --draws, or fit fewer clusters or a simpler --covariance", run.MaxRHat, run.MinESS, f.Chains.MinESS)
	}
	if found.Surplus && !m.Run.Converged {
		warn("the evidence favours fewer than %d clusters, and spare ones wander; try -k auto", m.K)
	}
	if chains.Widening > 1.15 {
		warn("minibatch noise has made the intervals up to %.1f times too wide; use a larger --batch-size or a smaller step size, or let both be tuned", m.Run.NoiseInflation)
	}
	if n := chains.Divergences; n > 0 && (f.Chains.Sampler == mcmc.NUTS || f.Chains.Sampler == mcmc.HMC) {
		warn("%s diverged, so the chains may have missed part of the posterior; fewer clusters or stronger priors usually mend this", plural(float64(n), "transition"))
	}

	var empty, halos []string
	for k := range m.K {
		if m.K > 1 && (m.Counts[k] < 3 || m.Weight(k).Mean*m.Rows < 5 || slices.Contains(a.spares, order[k])) {
			empty = append(empty, strconv.Itoa(k))
		}
		if slices.Contains(found.Halos, order[k]) {
			halos = append(halos, strconv.Itoa(k))
		}
	}
	if len(empty) > 0 {
		warn("%s nearly empty, so the prior decides the estimates there; try fewer clusters, or --outliers if those rows are strays", clustersAre(empty))
	}
	if len(halos) > 0 {
		warn("%s not Gaussian: a dense core and a wider halo about one centre would fit better, and count here as one cluster; if the halo is stray rows, try --outliers", clustersAre(halos))
	} else if farFromGaussian(found) {
		warn("the clusters are far from Gaussian: more of them, some sharing a centre, would fit much better, so the choice of %d is rough; "+
			"try --log or --outliers, or give -k", m.K)
	}
	if rival := found.Rival; rival != nil {
		warn("a different clustering into %d is nearly as good (log evidence %.1f lower, adjusted Rand index %.2f with this one); the intervals do not cover it",
			m.K, rival.Deficit, rival.Agreement)
	}
	for _, e := range m.Evidence {
		if e.K != m.K && e.K <= f.MaxK && e.Eligible && e.LogEvidence > -search.CloseEvidence {
			warn("the choice of %s is close: %d would fit nearly as well (log evidence %.1f)", plural(float64(m.K), "cluster"), e.K, e.LogEvidence)
		}
	}
	if f.K == 0 && m.K >= f.largestK() {
		warn("the search reached its limit of %s, and there may be more; raise --max-k", plural(float64(m.K), "cluster"))
	}
	return all
}

// farFromGaussian reports that a fit which could not be chosen gains over a tenth of a nat a row.
func farFromGaussian(found *search.Result) bool {
	return slices.ContainsFunc(found.Evidence, func(e search.Evidence) bool { return e.LogEvidence > max(search.CloseEvidence, found.Rows/10) })
}

func clustersAre(numbers []string) string {
	if len(numbers) == 1 {
		return "cluster " + numbers[0] + " is"
	}
	return "clusters " + listNames(numbers) + " are"
}
