package testrun

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/shard"
)

// Schema is the version of a report's JSON form.
const Schema = 1

// Status is how a test ended.
type Status string

// The ends of a test. One that fails as its XFAIL line says has passed.
const (
	Pass Status = "pass"
	Fail Status = "fail"
	Skip Status = "skip"
)

// Result is the outcome of one test.
type Result struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Reason says in one line why the test failed, was skipped or was expected to fail.
	Reason string `json:"reason,omitempty"`
	// Detail and Command, which repeats it, belong to a failure.
	Detail  string  `json:"detail,omitempty"`
	Command string  `json:"command,omitempty"`
	Seconds float64 `json:"seconds"`
}

// Device names what a suite ran on.
type Device struct {
	Name string `json:"name"`
	API  string `json:"api"`
}

// Report is the outcome of a suite, or of one shard of it.
type Report struct {
	Schema int `json:"schema"`
	// Status is "pass", or "mismatch" if a test failed.
	Status string `json:"status"`
	Device Device `json:"device"`
	// Suite identifies all shards' tests by their names, and Total counts them.
	Suite   string      `json:"suite"`
	Total   int         `json:"total"`
	Shard   shard.Shard `json:"shard"`
	Passed  int         `json:"passed"`
	Failed  int         `json:"failed"`
	Skipped int         `json:"skipped"`
	// Seconds is the wall time; after a merge, that of the slowest shard.
	Seconds float64  `json:"seconds"`
	Tests   []Result `json:"tests"`
}

// tally sorts the tests and derives the counts and the status from them.
func (r *Report) tally() {
	slices.SortStableFunc(r.Tests, func(a, b Result) int { return cmp.Compare(a.Name, b.Name) })
	counts := map[Status]int{}
	for _, test := range r.Tests {
		counts[test.Status]++
	}
	r.Schema, r.Passed, r.Failed, r.Skipped = Schema, counts[Pass], counts[Fail], counts[Skip]
	r.Status = "pass"
	if r.Failed > 0 {
		r.Status = "mismatch"
	}
}

// Summary returns the line that ends a run.
func (r *Report) Summary() string {
	return fmt.Sprintf("%d passed, %d failed, %d skipped", r.Passed, r.Failed, r.Skipped)
}
