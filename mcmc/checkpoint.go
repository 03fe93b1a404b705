package mcmc

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"time"
)

// stateVersion changes whenever runState or its meaning does.
const stateVersion = 1

// fingerprint digests the settings that decide the course of a run.
func (r *run) fingerprint() string {
	if r.options.Checkpoint == nil && r.options.Resume == nil {
		return ""
	}
	p, o := &r.posterior, &r.options
	var steps []float64
	for step := 1; o.Schedule != nil && step < 1<<20; step *= 3 {
		steps = append(steps, o.Schedule.StepSize(step-1))
	}
	rms, _ := o.Preconditioner.(RMSprop)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil,
		stateVersion, p.Start, p.ChainStarts, p.Whitened, p.Rows, p.Costs, p.Quantities,
		o.Sampler, o.Gradient, o.BatchSize, steps, fmt.Sprintf("%T", o.Preconditioner), rms, r.fixedMetric,
		o.Friction, o.FreshNoise, o.QuietSteps, o.Chains, *cmp.Or(o.Burnin, new(-1)), o.Draws, o.Thin,
		o.MinESS, o.MaxStored, o.MaxGradients, o.MaxCost, o.Seed)))
}

// save hands the state, followed by its digest, to the caller if one is due.
func (r *run) save() error {
	if r.options.Checkpoint == nil || time.Since(r.lastSaved) < r.options.CheckpointEvery {
		return nil
	}
	var state bytes.Buffer
	if err := gob.NewEncoder(&state).Encode(&r.runState); err != nil {
		return fmt.Errorf("mcmc: encoding a checkpoint: %w", err)
	}
	digest := sha256.Sum256(state.Bytes())
	err := r.options.Checkpoint(append(state.Bytes(), digest[:]...))
	r.lastSaved = time.Now()
	return err
}

func (r *run) restore(saved []byte) error {
	size := len(saved) - sha256.Size
	if size < 0 || sha256.Sum256(saved[:size]) != [sha256.Size]byte(saved[size:]) {
		return errors.New("mcmc: the checkpoint is damaged; start the run afresh")
	}
	var state runState
	if err := gob.NewDecoder(bytes.NewReader(saved[:size])).Decode(&state); err != nil || state.Fingerprint != r.Fingerprint {
		return errors.New("mcmc: the checkpoint comes from another model, other options or another version; start the run afresh")
	}
	r.runState = state
	for i, c := range r.chains {
		c.attach(r.Chains[i])
	}
	return r.anchor()
}
