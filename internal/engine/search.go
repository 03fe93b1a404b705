package engine

import (
	"context"

	"github.com/mixwell-go/mixwell/internal/mixture"
	"github.com/mixwell-go/mixwell/internal/search"
)

// search finds the best mode on the pool, and gives it the user's priors.
func (f *fit) search(ctx context.Context) (*search.Result, error) {
	f.Progress(StageSearch, 0)
	start, err := f.userStart()
	if err != nil {
		return nil, err
	}
	// A prior that cannot apply should fail before the long work.
	if _, err = f.withUserPriors(f.prior); err != nil {
		return nil, err
	}
	saved := &f.progress.state
	if saved.Search == nil {
		options := search.Options{K: f.K, MaxK: f.largestK(), Start: start, Partial: !f.whole, Seed: f.Seed, Threads: f.Threads}
		result, prior, err := search.Run(ctx, f.pool, f.prior, options)
		if err != nil {
			return nil, err
		}
		saved.Search, saved.Shared, saved.Means = result, prior.Shared, prior.Means
		if err := f.progress.save(); err != nil {
			return nil, err
		}
	}
	f.prior.Shared, f.prior.Means = saved.Shared, saved.Means
	found := *saved.Search
	learnt := f.prior
	f.surplus = found.Surplus
	if f.prior, err = f.withUserPriors(learnt); err != nil {
		return nil, err
	}
	if start == nil && max(len(f.prior.Means), len(f.prior.Concentration)) > 1 {
		found.Moments = matchPriors(f.prior, found.Moments)
	}
	return &found, nil
}

// matchPriors gives each cluster the place whose own prior suits it best.
func matchPriors(prior *mixture.Prior, m mixture.Moments) mixture.Moments {
	k := len(m.Clusters)
	cost := make([]float64, 0, k*k)
	for place := range k {
		for _, c := range m.Clusters {
			cost = append(cost, -prior.Affinity(place, c))
		}
	}
	matched := mixture.Moments{Outliers: m.Outliers}
	for _, c := range mixture.Assign(cost, k) {
		matched.Clusters = append(matched.Clusters, m.Clusters[c])
	}
	return matched
}
