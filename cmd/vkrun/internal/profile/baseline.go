package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/bench"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/verdict"
)

const (
	// maxBaselineBytes bounds a stored report.
	maxBaselineBytes = 256 << 20
	// maxCount is past anything that a profile counts.
	maxCount = 1 << 60
	// leastData is the share of the baseline's buffers, and of the bytes that it needed, that a kernel has to have to pass.
	leastData = 0.9
	// sampleDoubt is the factor by which the costs of two different samples may differ by chance.
	sampleDoubt = 1.25
)

// Load reads a report that --out saved.
func Load(path string) (*Report, error) {
	return bench.ReadBaseline(path, "baseline of a profile", "profile", maxBaselineBytes, parse)
}

func parse(data []byte) (*Report, error) {
	if len(data) > maxBaselineBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxBaselineBytes>>20)
	}
	var stored struct {
		Schema  int
		Model   Model
		Kernels []*Kernel
	}
	err := json.Unmarshal(data, &stored)
	switch {
	case stored.Schema != 0 && stored.Schema != Schema:
		return nil, fmt.Errorf("it has schema %d, and this vkrun reads schema %d", stored.Schema, Schema)
	case err != nil:
		return nil, err
	case stored.Schema == 0 || stored.Model.SectorBytes <= 0 || stored.Model.Banks <= 0 || len(stored.Kernels) == 0 || slices.Contains(stored.Kernels, nil):
		return nil, errors.New("it lacks a schema, a model or kernels")
	}
	for _, k := range stored.Kernels {
		if k.isDamaged() {
			return nil, fmt.Errorf("the counts of %q are damaged", k.Name)
		}
	}
	return &Report{Schema: stored.Schema, Model: stored.Model, Kernels: stored.Kernels}, nil
}

// isDamaged reports whether stored counts are lacking, or could not have been counted.
func (k *Kernel) isDamaged() bool {
	return k.Instructions == nil || k.SubgroupSize <= 0 || k.Lanes > 0 && k.issued() == 0 || k.Moved > 0 && k.Buffer.Transactions == 0 ||
		slices.ContainsFunc(k.figures(), func(f figure) bool { return f.value < 0 || f.value > maxCount })
}

// Change is a kernel's cost against its baseline's.
type Change struct {
	Verdict verdict.Speed `json:"verdict"`
	Ratio   float64       `json:"ratio"`
	// Counts has a phrase for each count that differs.
	Counts []string `json:"counts,omitempty"`
	// Reason says why the verdict is unsure.
	Reason string `json:"reason,omitempty"`
}

func (c *Change) String() string {
	switch {
	case c.Verdict == verdict.Unsure:
		return "unsure: " + c.Reason
	case len(c.Counts) == 0 && c.Ratio == 1:
		return "the same counts"
	}
	return strings.Join(append([]string{fmt.Sprintf("%s, cost %+.2f%%", c.Verdict, 100*(c.Ratio-1))}, c.Counts...), "; ")
}

type figure struct {
	name  string
	value int64
}

// figures returns the counts that a comparison lists.
func (k *Kernel) figures() []figure {
	return []figure{
		{"instructions", k.issued()}, {"requests to buffers", k.Buffer.Requests}, {"sectors", k.Buffer.Transactions}, {"passes over the banks", k.Workgroup.Transactions},
		{"waits of atomics", k.Buffer.Serialized + k.Workgroup.Serialized}, {"divergent branches", k.Divergent}, {"bytes of workgroup memory", k.WorkgroupBytes},
	}
}

// Compare holds each kernel to the baseline's of its name, whose cost it may exceed by a share of threshold, and sets the status.
// It goes by whole kernels, so that lines may move, and by cost, so that a cure may spend a few instructions.
func (r *Report) Compare(baseline *Report, threshold float64) error {
	common := 0
	for _, old := range baseline.Kernels {
		i := slices.IndexFunc(r.Kernels, func(k *Kernel) bool { return k.Name == old.Name })
		if i < 0 {
			r.Missing, r.Undecided = append(r.Missing, old.Name), append(r.Undecided, fmt.Sprintf("%s is in the baseline, and was not launched", old.Name))
			r.Status = verdict.Worst(r.Status, verdict.Inconclusive)
			continue
		}
		k := r.Kernels[i]
		if k.Change = r.change(k, old, baseline.Model, threshold); k.Change.Reason != "" {
			r.Undecided = append(r.Undecided, k.Name+": "+k.Change.Reason)
		}
		r.Status, common = verdict.Worst(r.Status, k.Change.Verdict.Status()), common+1
	}
	if common == 0 {
		return diag.Errorf(diag.Pos{}, diag.Input, "the baseline has none of these kernels, but %s", diag.List(r.Missing)).Hint("save a new one with %s alone", diag.Flag("--out"))
	}
	for _, k := range r.Kernels {
		if k.Change == nil {
			k.Change = &Change{Verdict: verdict.Unsure, Reason: "it is not in the baseline"}
			r.Undecided, r.Status = append(r.Undecided, k.Name+": "+k.Change.Reason), verdict.Worst(r.Status, verdict.Inconclusive)
		}
	}
	return nil
}

func (r *Report) change(k, old *Kernel, model Model, threshold float64) *Change {
	// The stored cost is not used, since a later version may have other weights.
	before := old.cost(model)
	c := &Change{Verdict: verdict.Same, Ratio: max(k.Cost, 1) / max(before, 1)}
	limit := before * (1 + threshold)
	if (k.Sampled || old.Sampled) && (k.Counted != old.Counted || k.Workgroups != old.Workgroups) {
		limit *= sampleDoubt
	}
	was := old.figures()
	for i, now := range k.figures() {
		if now.value != was[i].value {
			c.Counts = append(c.Counts, fmt.Sprintf("%s from %s to %s", now.name, count(was[i].value), count(now.value)))
		}
	}
	switch {
	case model != r.Model || old.SubgroupSize != k.SubgroupSize:
		c.Verdict, c.Reason = verdict.Unsure, r.words.Sprintf("the baseline was counted with %s",
			diag.Flags(diag.Flag("--subgroup-size", old.SubgroupSize), diag.Flag("--sector-size", model.SectorBytes), diag.Flag("--banks", model.Banks)))
	case k.Cost > limit:
		c.Verdict = verdict.Slowdown
	case float64(k.BufferBytes) < leastData*float64(old.BufferBytes):
		c.Verdict, c.Reason = verdict.Unsure, fmt.Sprintf("it has %s of buffers, and the baseline had %s", diag.FormatBytes(k.BufferBytes), diag.FormatBytes(old.BufferBytes))
	case k.Sampled || old.Sampled:
		c.Verdict, c.Reason = verdict.Unsure, r.words.Sprintf("only a sample of its workgroups was counted; give both runs a smaller size, or %s", diag.Flag("--check", "full"))
	case float64(k.Needed) < leastData*float64(old.Needed):
		c.Verdict, c.Reason = verdict.Unsure, fmt.Sprintf("it reads and writes %s, and the baseline did %s", diag.FormatBytes(k.Needed), diag.FormatBytes(old.Needed))
	case k.Cost < before*(1-threshold):
		c.Verdict = verdict.Faster
	}
	return c
}
