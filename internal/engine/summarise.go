package engine

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell-go/mixwell/internal/model"
	"github.com/mixwell-go/mixwell/internal/parallel"
	"github.com/mixwell-go/mixwell/internal/search"
	"github.com/mixwell-go/mixwell/internal/tile"
	"github.com/mixwell-go/mixwell/mcmc"
)

// summarise orders the clusters and makes the model.
func (f *fit) summarise(ctx context.Context, found *search.Result, a *anchor, chains *mcmc.Result) (*model.Model, error) {
	f.Progress(StageSummarise, 0)
	m := &model.Model{Header: model.Header{
		Columns: f.columns, Covariance: f.Covariance, K: a.params.K, Weights: f.Weights,
		Run: f.describeRun(chains), Prior: f.describePrior(a.prior),
	}}
	if box := a.prior.Background; box != nil {
		m.OutlierLow, m.OutlierHigh = box.Low, box.High
	}
	for _, e := range found.Evidence {
		m.Evidence, m.EvidenceRows = append(m.Evidence, model.Evidence(e)), found.Rows
	}
	order := make([]int, m.K)
	for k := range order {
		order[k] = k
	}
	if f.Start == nil {
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(chains.Summaries[j].Mean, chains.Summaries[i].Mean) })
	}
	if err := f.keepDraws(m, chains, m.Quantities().Permutation(order)); err != nil {
		return nil, err
	}
	rows := f.pool
	if rows.Len() > panelRows {
		rows = rows.Resample(panelRows, rows.Weight, f.random(checkStream))
	}
	m.ChoosePanel(rows.Tiles(), f.Threads)
	f.countRows(m, a, order)
	m.Warnings = f.warnings(m, found, a, order, chains)
	// Twice the allowed error still leaves the worst interval within a tenth of its width.
	if anchorless := a.adrift && !f.usesAllRows(); anchorless || f.shortfall(a, chains) > 2 {
		m.Run.Converged = m.Run.Converged && !anchorless
		m.Warnings = append(m.Warnings, "some clusters overlap too much for the rows held in memory to stand for the whole table, so their intervals are rough; "+
			"fit fewer clusters, or raise --memory")
	}
	return m, ctx.Err()
}

const (
	panelRows = 2048
	// cheapWork is the most multiply-adds to spend on counting rows as predict would.
	cheapWork = 2e9
	// fileValues bounds the numbers in a model file's draws, unless that leaves a chain fewer than fewestStored.
	fileValues   = 1 << 22
	fewestStored = 25
	// worst stands for a diagnostic that is infinite.
	worst = 1e9
)

func (f *fit) describeRun(r *mcmc.Result) model.Run {
	run := model.Run{
		Sampler: f.Chains.Sampler.String(), Seed: f.Seed, Chains: len(r.Draws), Burnin: r.Burnin, Draws: len(r.Draws) * len(r.Draws[0]),
		Gradients: r.Gradients, StepSize: r.StepSize, Acceptance: r.Acceptance, Divergences: r.Divergences,
		NoiseInflation: min(worst, r.Widening), Passes: f.passes, Converged: r.Converged, MaxRHat: min(worst, r.MaxRHat), MinESS: r.MinESS,
	}
	if !r.Exact {
		run.BatchSize = r.BatchSize
	}
	return run
}

// keepDraws gives the model the estimates, and as many draws as suit a file, with quantity i taken from place from[i].
func (f *fit) keepDraws(m *model.Model, r *mcmc.Result, from []int) error {
	check := 0.0
	for _, i := range from {
		s := r.Summaries[i]
		m.Estimates = append(m.Estimates, model.Estimate{Mean: s.Mean, SD: s.SD, Lower: s.Lower, Upper: s.Upper, RHat: min(worst, s.RHat), ESS: s.ESS})
		check += s.SD + s.ESS + min(worst, s.RHat)
	}
	if _, ok := m.Quantities().Params(m.MeanDraw()); !ok || !(check < 1e100) {
		return fmt.Errorf("the chains diverged at step size %.3g; set a smaller one, or stronger priors", r.StepSize)
	}
	each := len(r.Draws[0])
	// In use, a tied covariance takes room for each cluster.
	size := max(len(from), m.K*f.shape.Size()/2)
	kept := min(each, max(fewestStored, fileValues/size/len(r.Draws)))
	for _, chain := range r.Draws {
		for i := range kept {
			m.Draws = append(m.Draws, chain[i*each/kept])
		}
	}
	m.Stored = len(m.Draws)
	scratch := make([]float64, len(from))
	for _, draw := range m.Draws {
		copy(scratch, draw)
		for i, old := range from {
			draw[i] = scratch[old]
		}
	}
	return nil
}

// countRows finds the rows in each class: as predict would, unless that is
// much more work than a pass, and then as the anchor does.
func (f *fit) countRows(m *model.Model, a *anchor, order []int) {
	m.Counts = make([]float64, a.params.Classes())
	if a.totals.Counts != nil && (!f.whole || len(m.Members())*f.pool.Len()*tile.RowCost(&a.params.Density) > cheapWork) {
		copy(m.Counts, a.totals.Counts)
		for k, old := range order {
			m.Counts[k] = a.totals.Counts[old]
		}
	} else {
		predictors, tiles := make([]*model.Predictor, f.Threads), f.poolTiles()
		_ = parallel.Ordered(f.Threads, len(tiles), func(worker, i int) error {
			if predictors[worker] == nil {
				predictors[worker] = m.NewPredictor()
			}
			predictors[worker].Predict(tiles[i], nil)
			return nil
		}, func(worker, i int) error {
			for row, weight := range tiles[i].Weight[:tiles[i].N] {
				m.Counts[predictors[worker].Class[row]] += weight
			}
			return nil
		})
	}
	for _, n := range m.Counts {
		m.Rows += n
	}
	if empty := a.totals.Empty; empty > 0 {
		why := "with no value in any fitted column"
		if f.Weights != "" && a.totals.Counts == nil {
			why += ", or of weight 0"
		}
		f.Notice(fmt.Sprintf("left out %s %s", plural(float64(empty), "row"), why))
	}
}

func plural(n float64, noun string) string {
	if math.Round(n) == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%.0f %ss", n, noun)
}
