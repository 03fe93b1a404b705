package engine

import (
	"math"
	"slices"

	"github.com/mixwell-go/mixwell/internal/kernel"
	"github.com/mixwell-go/mixwell/internal/linalg"
	"github.com/mixwell-go/mixwell/internal/mixture"
	"github.com/mixwell-go/mixwell/internal/parallel"
	"github.com/mixwell-go/mixwell/internal/tile"
)

// A deck is rows drawn from the pool, ambiguous ones more often, and dealt into
// cards. A minibatch is a few cards. Each card keeps its statistics at the
// anchor, so that it need only tell how they have changed:
//
//	Ŝ(θ) = S(θ̂) + (cards in deck / cards in batch) · Σ (S_card(θ) − S_card(θ̂))
type deck struct {
	tiles    []*tile.Tile
	perCard  int // tiles
	cardRows int
	baseline []tile.Stats // of each card
	// concentration is the sum of the squared chances of the pool's rows: 1/n if n are equally likely.
	concentration float64
	// roughness is the deck's variance as an estimate of the pool, where one row drawn at random has 1.
	roughness float64
	spares    spares
}

const (
	// baselineValues bounds the memory of the cards' statistics.
	baselineValues = 1 << 23
	fewestCards    = 32
)

// deckRowsFor is the size of a first deck. The noise of a row grows with the number of clusters.
func deckRowsFor(k int) int { return max(1<<16, 2048*k) }

func (d *deck) rows() int { return len(d.baseline) * d.cardRows }

func (d *deck) card(i int) []*tile.Tile { return d.tiles[i*d.perCard : (i+1)*d.perCard] }

// newDeck draws a deck for mixtures near p, whose cards divide any batch size that the user has set.
func (f *fit) newDeck(p *mixture.Params, held spares, rows int) *deck {
	share, batch := importance(f.pool, p, held, f.Threads), f.Chains.BatchSize
	cards := max(fewestCards, baselineValues/len(tile.NewStats(&p.Density)))
	tileRows, perCard := tile.Rows, (rows/tile.Rows+cards-1)/cards
	if batch > 0 {
		tileRows = batch / tile.Count(batch)
		perCard, rows = min(perCard, tile.Count(batch)), max(rows, 4*batch)
	}
	d := &deck{spares: held, perCard: perCard, cardRows: perCard * tileRows}
	d.baseline = make([]tile.Stats, min(cards, rows/d.cardRows))
	d.tiles = tile.Roughly(f.pool.Resample(d.rows(), share, f.random(deckStream)).TilesOf(tileRows))
	total, n := linalg.Sum(share), float64(d.rows())
	for _, v := range share {
		// The variance of a row's number of copies, when one row is drawn from each stratum.
		copies := min(1, n*v/total)
		d.roughness += copies * (1 - copies + copies*copies/3) / (n * n)
	}
	d.concentration = kernel.Dot(share, share) / (total * total)
	return d
}

// rebase records each card's statistics at p, about its means, and returns their sum.
func (d *deck) rebase(p *mixture.Params, threads int) tile.Stats {
	evaluators := make([]*tile.Evaluator, threads)
	parallel.For(threads, len(d.baseline), func(worker, i int) {
		if evaluators[worker] == nil {
			evaluators[worker] = tile.NewEvaluator(&p.Density)
		}
		for _, t := range d.card(i) {
			evaluators[worker].Add(t, p.Mean)
		}
		d.baseline[i] = tile.NewStats(&p.Density)
		evaluators[worker].Flush(d.baseline[i])
		d.spares.erase(d.baseline[i], &p.Density)
	})
	total := tile.NewStats(&p.Density)
	for _, stats := range d.baseline {
		kernel.AddScaled(total, 1, stats)
	}
	return total
}

// importance gives each row of the pool its share of the deck: its weight times
// about the size of the change in its gradient across the posterior. That grows
// with the doubt about its cluster, with its distance from the centre, and with
// the smallness of the cluster. A tenth goes evenly, in case the guess is poor.
func importance(pool *tile.Sample, p *mixture.Params, held spares, threads int) []float64 {
	const runTiles = 64
	share, layout := make([]float64, pool.Len()), tile.Plain(pool.D)
	parallel.For(threads, (tile.Count(pool.Len())+runTiles-1)/runTiles, func(_, run int) {
		t, e, joint := tile.New(pool.D), tile.NewEvaluator(&p.Density), kernel.NewTile(p.Classes())
		for first := run * runTiles * tile.Rows; first < min(pool.Len(), (run+1)*runTiles*tile.Rows); first += tile.Rows {
			pool.Load(t, first, tile.Rows, layout)
			e.LogJoint(t)
			copy(joint, e.Resp)
			kernel.Normalise(e.Resp, e.LogDensity, nil, t.N, p.Classes())
			scoreTile(share[first:first+t.N], t, p, held, joint, e.Resp)
		}
	})
	even := kernel.Dot(share, pool.Weight)/pool.Total()/9 + 1e-12
	for i, weight := range pool.Weight {
		share[i] = weight * (share[i] + even)
	}
	return share
}

func scoreTile(score []float64, t *tile.Tile, p *mixture.Params, held spares, joint, resp []float64) {
	for k := range p.K {
		if slices.Contains(held, k) {
			continue
		}
		smallness, offset := math.Exp(-p.LogWeight[k]), p.Offset[k]
		resp, joint := resp[k*tile.Rows:][:len(score)], joint[k*tile.Rows:][:len(score)]
		for i, r := range resp {
			// The root keeps rows that only a larger move would make ambiguous.
			if doubt := r * (1 - r); doubt > 1e-6 {
				square := 2 + 2*math.Abs(offset-joint[i])
				score[i] += math.Sqrt(doubt*math.Sqrt(doubt)) * square * square * smallness
			}
		}
		for _, gap := range t.Gaps {
			score[gap.Row] += resp[gap.Row] * float64(p.D) * math.Sqrt(float64(gap.Len())) * smallness
		}
	}
}
