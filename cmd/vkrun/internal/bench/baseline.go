package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/perf/benchmath"

	"github.com/vkrun/vkrun/internal/diag"
)

const (
	// maxBaselineBytes bounds a stored report.
	maxBaselineBytes = 64 << 20
	// shortest is less than any clock's tick, in seconds.
	shortest = 1e-15
)

// Load reads a report that --out saved.
func Load(path string) (*Report, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "cannot read the baseline: %v", err).Hint("save one with vkrun bench --out")
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxBaselineBytes+1))
	var r *Report
	if err == nil {
		r, err = parse(data)
	}
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s is no baseline: %v", path, err).Hint("save one with vkrun bench --out")
	}
	return r, nil
}

func parse(data []byte) (*Report, error) {
	if len(data) > maxBaselineBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxBaselineBytes>>20)
	}
	var r Report
	err := json.Unmarshal(data, &r)
	switch {
	case r.Schema != 0 && r.Schema != Schema:
		return nil, fmt.Errorf("it has schema %d, and this vkrun reads schema %d", r.Schema, Schema)
	case err != nil:
		return nil, err
	case r.Schema == 0 || len(r.Results) == 0 || slices.Contains(r.Results, nil):
		return nil, errors.New("it lacks a schema or results")
	}
	for _, result := range r.Results {
		if s := result.Score; s != nil && (s.Median != 0 && s.Median < shortest || len(s.Rounds) == 0 || len(s.Rounds) > rounds) {
			return nil, fmt.Errorf("the times of %q are damaged", result.Name)
		}
	}
	return &r, nil
}

// Change compares a result with the one of its name in a baseline.
type Change struct {
	Median float64 `json:"median_s"` // the baseline's
	Ratio  float64 `json:"ratio"`    // of the time now to that
	// P is the chance of rounds this far apart had nothing changed, by Mann and Whitney's test.
	P       float64 `json:"p"`
	Verdict string  `json:"verdict"`
}

// The values of Change.Verdict.
const (
	Same   = "same"
	Slower = "slower"
	Faster = "faster"
	// Unsure is past the threshold, but no more than chance explains.
	Unsure = "unsure"
)

// significance is the P below which a difference is taken to be real.
const significance = 0.01

func compare(old, now Timing, threshold float64) *Change {
	c := &Change{Median: old.Median, Ratio: now.Median / old.Median, P: benchmath.AssumeNothing.Compare(old.sample(), now.sample()).P}
	switch {
	case 1/(1+threshold) <= c.Ratio && c.Ratio <= 1+threshold:
		c.Verdict = Same
	case c.P >= significance:
		c.Verdict = Unsure
	case c.Ratio > 1:
		c.Verdict = Slower
	default:
		c.Verdict = Faster
	}
	return c
}

// Compare fills in each result's Change. It returns the results that are really
// slower by more than a share of the baseline's time, and adds what casts doubt on
// that to the warnings. It fails if there was nothing to compare.
func (r *Report) Compare(base *Report, threshold float64) (slower []*Result, err error) {
	if r.Device != base.Device {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the devices differ: the baseline is from %s, and this run from %s", base.Device, r.Device))
	}
	before := map[string]*Score{}
	for _, result := range base.Results {
		before[result.Name] = result.Score
	}
	scored, compared := 0, 0
	for _, result := range r.Results {
		if result.Score == nil {
			continue
		}
		scored++
		old := before[result.Name]
		if old == nil || old.Median == 0 {
			r.Warnings = append(r.Warnings, "the baseline has no time for "+result.Name)
			continue
		}
		if old.Cold != result.Cold {
			r.Warnings = append(r.Warnings, result.Name+" was timed with --cold in only one of the two runs")
		}
		if old.Bytes != result.Bytes && old.Bytes != 0 && result.Bytes != 0 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s moved %d bytes in the baseline, and %d now", result.Name, old.Bytes, result.Bytes))
		}
		compared++
		if result.Change = compare(old.Timing, result.Timing, threshold); result.Change.Verdict == Slower {
			slower = append(slower, result)
		}
	}
	if scored > 0 && compared == 0 {
		err = diag.Errorf(diag.Pos{}, diag.Input, "the baseline has none of these results").
			Hint("results are matched by name, and its first is %q", base.Results[0].Name)
	}
	return slower, err
}
