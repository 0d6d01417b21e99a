// Package bench times checked launches on a device, sets the times against what
// the device can do, and writes and compares the results.
package bench

import (
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/verdict"
)

// Schema is the version of the JSON form of a [Report].
const Schema = 1

// Skipped is the status of a library kernel that needs what the device lacks.
const Skipped verdict.Status = "skipped"

// Report is what one run of bench found. It is also the stored form of a baseline.
type Report struct {
	Schema int `json:"schema"`
	// Status is that of the worst result, or "slower". Older files have none.
	Status   verdict.Status `json:"status,omitempty"`
	Device   Device         `json:"device"`
	Peaks    Peaks          `json:"peaks,omitzero"`
	Results  []*Result      `json:"results"`
	Warnings []string       `json:"warnings,omitempty"`
	// Missing names the baseline's results that this run lacks.
	Missing []string `json:"missing,omitempty"`
	// Undecided has a sentence for each thing that the run cannot vouch for.
	Undecided []string `json:"undecided,omitempty"`

	words diag.Spelling
}

// HasScore reports whether anything was timed.
func (r *Report) HasScore() bool {
	return slices.ContainsFunc(r.Results, func(result *Result) bool { return result.Score != nil })
}

func (r *Report) hasRatio() bool {
	return slices.ContainsFunc(r.Results, func(result *Result) bool { return result.Score != nil && result.Ratio != nil })
}

// warn adds a warning, once.
func (r *Report) warn(text string) {
	if !slices.Contains(r.Warnings, text) {
		r.Warnings = append(r.Warnings, text)
	}
}

// Device says where the times were taken.
type Device struct {
	Name     string `json:"name"`
	API      string `json:"api"`
	Driver   string `json:"driver"`
	Software bool   `json:"software"`
	// Clock is "timestamps", or "host" on a device that has none.
	Clock string `json:"clock"`
}

// Peaks are the rates that probe kernels reached on the device; 0 where none was needed.
type Peaks struct {
	Copy   float64 `json:"copy_gb_per_s,omitempty"`
	F32    float64 `json:"f32_gflop_per_s,omitempty"`
	Matrix float64 `json:"matrix_gflop_per_s,omitempty"`
}

// Result is a kernel, a whole host program, or the like launches of one.
type Result struct {
	Name   string         `json:"name"`
	Status verdict.Status `json:"status"`
	// Error says why there is no score.
	Error string `json:"error,omitempty"`
	// PartOf names the host program whose launches these are.
	PartOf string `json:"part_of,omitempty"`
	// Defines has the values of a sweep that it was made with.
	Defines map[string]string `json:"defines,omitempty"`
	*Score
	Notes []string `json:"notes,omitempty"`
}

// Score is the figures of something that passed its check.
type Score struct {
	Timing
	// Launches is how many a whole program makes, or how many a part is the mean of.
	Launches int `json:"launches"`
	// Checked is the share of workgroups that the reference checked.
	Checked float64 `json:"checked"`
	Cold    bool    `json:"cold"`
	// Submit is the host's time from submitting one repeat to its fence.
	Submit float64 `json:"submit_s,omitempty"`
	// Compile is the compiler's time and the driver's together.
	Compile float64 `json:"compile_s,omitempty"`

	// BufferBytes is the size of a whole's buffers, and Invocations their number as
	// written. Both are known even with --check off.
	BufferBytes int64 `json:"buffer_bytes,omitempty"`
	Invocations int64 `json:"invocations,omitempty"`
	// Workgroups is the mean for a launch.
	Workgroups int64 `json:"workgroups,omitempty"`

	Bytes  int64   `json:"bytes"`
	Flops  int64   `json:"flops"`
	GB     float64 `json:"gb_per_s"`
	GFlops float64 `json:"gflop_per_s"`
	// Bound names the peak that the result comes nearest to, "copy", "f32" or
	// "matrix", and Share says how near.
	Bound string  `json:"bound,omitempty"`
	Share float64 `json:"share_of_peak,omitempty"`

	Code
	Speed  *Speed  `json:"clock_speed,omitempty"`
	Drift  *Drift  `json:"drift,omitempty"`
	Change *Change `json:"baseline,omitempty"`
	// Workarounds has those that cost over 3%.
	Workarounds []WorkaroundCost `json:"workarounds,omitempty"`

	// Ratio is its time over that of the result named Against, with which it took turns.
	Ratio   *verdict.Ratio `json:"ratio,omitempty"`
	Against string         `json:"against,omitempty"`
	// Tie says that it is not shown to differ from that result, or in a search from the fastest.
	Tie bool `json:"tie,omitempty"`
}
