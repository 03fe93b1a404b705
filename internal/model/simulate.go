package model

import (
	"math"
	"math/rand/v2"

	"github.com/mixwell-go/mixwell/internal/linalg"
	"github.com/mixwell-go/mixwell/internal/mixture"
)

// A Simulator draws new rows from the posterior predictive distribution.
type Simulator struct {
	model  *Model
	rng    *rand.Rand
	params []*mixture.Params // of each stored draw, once it is needed
	noise  []float64
}

// NewSimulator starts a stream of rows.
func (m *Model) NewSimulator(seed uint64) *Simulator {
	return &Simulator{model: m, rng: rand.New(rand.NewPCG(seed, 0x5a3b1e)),
		params: make([]*mixture.Params, len(m.Draws)), noise: make([]float64, len(m.Columns))}
}

// Next fills row, in the data's own units, and returns the label of the class that it came from.
func (s *Simulator) Next(row []float64) (label int) {
	m, draw := s.model, s.rng.IntN(len(s.params))
	if s.params[draw] == nil {
		var ok bool
		if s.params[draw], ok = m.Quantities().Params(m.Draws[draw]); !ok {
			s.params[draw] = m.Members()[0]
		}
	}
	p, class := s.params[draw], 0
	for left := s.rng.Float64(); class < p.Classes()-1; class++ {
		if left -= math.Exp(p.LogWeight[class]); left < 0 {
			break
		}
	}
	if class == p.K {
		p.Background.Draw(row, s.rng)
	} else {
		for j := range s.noise {
			s.noise[j] = s.rng.NormFloat64()
		}
		p.Form().Solve(row, p.FactorOf(class), s.noise)
		linalg.AddScaled(row[:p.D], 1, p.MeanOf(class))
	}
	for j, column := range m.Columns {
		row[j] = column.Raw(row[j])
	}
	return m.Label(class)
}
