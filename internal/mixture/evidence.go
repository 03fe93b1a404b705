package mixture

import (
	"math"

	"github.com/mixwell-go/mixwell/internal/linalg"
	"github.com/mixwell-go/mixwell/internal/tile"
)

// Evidence is the log probability of rows and memberships with these moments,
// all parameters integrated out under the default priors. With the memberships'
// entropy added, it bounds the log evidence (Cheeseman and Stutz 1996).
func (p *Prior) Evidence(m Moments) float64 {
	k := len(m.Clusters)
	evidence := p.spreadEvidence(m.groups(p.Shape)) + p.CountEvidence(k, m.Total())
	for _, c := range m.Clusters {
		evidence += p.placeEvidence(c)
	}
	if p.Background != nil {
		evidence += lgamma(m.Outliers + p.ConcentrationOf(k, k))
	}
	return evidence
}

// CountEvidence is the part of Evidence that depends only on the numbers of
// clusters and rows: the Dirichlet normalisers, the k! equal labellings, and the prior on k.
func (p *Prior) CountEvidence(k int, rows float64) float64 {
	total := float64(k) * DefaultConcentration
	if p.Background != nil {
		total += p.ConcentrationOf(k, k)
	}
	return lgamma(total) - lgamma(total+rows) + lgamma(float64(k+1)) - float64(k)*p.clusterCharge()
}

// clusterCharge is the log prior odds against one more cluster. Real clusters are
// not quite Gaussian, and with more columns there are more ways for a few rows to seem apart.
func (p *Prior) clusterCharge() float64 { return float64(p.Shape.Dim() + 5) }

// ClusterEvidence is one cluster's part of Evidence, were its covariance its own.
func (p *Prior) ClusterEvidence(c Cluster) float64 {
	g := Moments{Clusters: []Cluster{c}}.groups(p.Shape)[0]
	return p.placeEvidence(c) + newSolver(p).evidence(g)
}

// placeEvidence integrates over a cluster's weight and mean, across which the prior is nearly flat.
func (p *Prior) placeEvidence(c Cluster) float64 {
	d, prior := p.Shape.Dim(), p.mean(0)
	scratch := make([]float64, 2*d)
	logDensity, _ := prior.logDensity(p.Shape, c.Mean, scratch[:d], scratch[d:])
	mean := min(1, c.Rows)*(logDensity+prior.logNormaliser(p.Shape)) - float64(d)/2*math.Log(max(1, c.Rows))
	return mean + lgamma(c.Rows+DefaultConcentration) - lgamma(DefaultConcentration)
}

// logWishart is the log integral of |Λ|^(rows/2)·exp(−rows·tr(ΣΛ)/2), where logDet is that of Σ's factor.
func logWishart(shape Shape, rows, logDet float64) float64 {
	return rows*logDet - rows*float64(shape.Dim())/2*math.Log(rows/2) + shape.logGamma(rows)
}

// evidence integrates over one covariance exactly, and over its volume by Laplace's method.
func (s *solver) evidence(g group) float64 {
	shape, shared := s.prior.Shape, &s.prior.Shared
	s.solve(g.freedom, g.scatter, 1)
	d, a, logVolume := float64(shape.Dim()), shared.Volume, math.Log(s.volume)
	curvature := a + d/2*shared.lent(g.freedom)
	return logWishart(shape, shared.Rows+g.freedom, linalg.LogDet(shape, s.factor)) -
		logWishart(shape, shared.Rows, shared.LogDet-d/2*logVolume) - g.freedom*d*tile.HalfLog2Pi +
		a*(logVolume-s.volume+1) - math.Log(curvature/a)/2
}

// lent is the number of rows' worth that a cluster of this size tells about the shared scale.
func (s *Shared) lent(rows float64) float64 { return rows * s.Rows / (rows + s.Rows) }

// spreadEvidence covers all covariances, and charges for the prior that was learnt from them.
func (p *Prior) spreadEvidence(groups []group) float64 {
	s, evidence := newSolver(p), 0.0
	for _, g := range groups {
		evidence += s.evidence(g)
	}
	// Priors with tails like Cauchy's keep the strengths low unless many clusters agree.
	d := float64(p.Shape.Dim())
	usual := usualStrength(p.Shape)
	return evidence + p.scaleEvidence(groups) - 2*math.Log1p(p.Shared.Rows/usual) - 2*math.Log1p(p.Shared.Volume/(usual*d/2))
}

// scaleEvidence is the log of the shared scale's prior over its posterior
// (Chib 1995), both taken as inverse Wishart.
func (p *Prior) scaleEvidence(groups []group) float64 {
	shape, shared := p.Shape, &p.Shared
	prior, posterior := shared.Independence, shared.Independence
	for _, g := range groups {
		posterior += shared.lent(g.freedom)
	}
	trace, logDet := 0.0, 0.0
	for j := range shape.Dim() {
		variance := p.independentVariance(j)
		trace += variance * shared.Inverse[j*shape.Stride()]
		logDet -= math.Log(variance) / 2
	}
	return prior*(shared.LogDet-trace/2) - logWishart(shape, prior, logDet) -
		posterior*(shared.LogDet-float64(shape.Dim())/2) + logWishart(shape, posterior, shared.LogDet)
}

// independentVariance is column j of the diagonal matrix that the shared scale is pulled towards.
func (p *Prior) independentVariance(j int) float64 {
	return max(p.Floor[j], 1/p.Shared.Inverse[j*p.Shape.Stride()])
}
