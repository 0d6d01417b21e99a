package selftest

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/trial"
	"github.com/vkrun/vkrun/internal/lazy"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/verdict"
)

// Schema is the version of a report's JSON form.
const Schema = 1

// Report is the outcome of a self-test.
type Report struct {
	Schema int `json:"schema"`
	// Status is "mismatch" if a test failed, "inconclusive" if Doubts has a reason, and else "pass".
	Status verdict.Status `json:"status"`
	// Doubts say what the self-test could not vouch for.
	Doubts []string `json:"doubts,omitempty"`
	// Version, which is vkrun's, and Device are for the caller to fill in.
	Version string `json:"version"`
	System  string `json:"system"`
	Device  Device `json:"device"`
	// Workarounds are those that were on.
	Workarounds []string `json:"workarounds"`
	Seconds     float64  `json:"seconds"`

	Groups   []Group    `json:"groups"`
	Failures []*Failure `json:"failures"`
	// Skipped has the reason for each test that the device cannot take, or that showed nothing.
	Skipped    map[string]string `json:"skipped"`
	NotReached []string          `json:"not_reached"`
	Passed     []string          `json:"passed"`
}

// Device is what the driver says of itself.
type Device struct {
	Name         string   `json:"name"`
	API          string   `json:"api"`
	Version      string   `json:"version"`
	Driver       string   `json:"driver"`
	SubgroupSize int      `json:"subgroup_size,omitempty"`
	Features     []string `json:"features"`
}

// Group counts the tests of one kind.
type Group struct {
	Name       string `json:"name"`
	Passed     int    `json:"passed"`
	Failed     int    `json:"failed"`
	Skipped    int    `json:"skipped"`
	NotReached int    `json:"not_reached"`
}

// Remedy says whether a known workaround mends a failure.
type Remedy string

// The remedies.
const (
	Mended       Remedy = "workaround"
	NoRemedy     Remedy = "none"
	Intermittent Remedy = "intermittent" // it passed when it was repeated
	NotTried     Remedy = "not tried"    // time ran out
)

// Failure is a test that failed, with all that is needed to repeat it.
type Failure struct {
	Name string          `json:"name"`
	Kind verdict.Outcome `json:"kind"`
	// Blame is absent where it is not known.
	Blame  verdict.Blame `json:"blame,omitempty"`
	Remedy Remedy        `json:"remedy"`
	// Unconfirmed marks a timeout that was seen only once. It may be a slow compiler's or a busy machine's.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// Workarounds is a value of --workarounds with which it passes, and Assumes is what that takes for granted.
	Workarounds string   `json:"workarounds,omitempty"`
	Assumes     []string `json:"assumes,omitempty"`
	Detail      string   `json:"detail"`
	Flags       []string `json:"flags"`
	Kernel      string   `json:"kernel"`
}

func newReport(opts Options) *Report {
	r := &Report{
		Schema: Schema, System: runtime.GOOS + "/" + runtime.GOARCH, Workarounds: names(opts.Spec.Workarounds.Value.For(opts.Target).Toggles()),
		Failures: []*Failure{}, Skipped: map[string]string{}, NotReached: []string{}, Passed: []string{},
	}
	for _, name := range groups {
		r.Groups = append(r.Groups, Group{Name: name})
	}
	return r
}

// add enters a result, which is zero for a test that was not reached. It returns the failure, if it is one.
func (r *Report) add(test Test, flags spec.Spec, result trial.Result) *Failure {
	name, group := test.Source.Name, &r.Groups[slices.Index(groups, test.Group)]
	switch {
	case result.Outcome == "":
		group.NotReached, r.NotReached = group.NotReached+1, append(r.NotReached, name)
	case result.Outcome == verdict.Passed:
		group.Passed, r.Passed = group.Passed+1, append(r.Passed, name)
	case result.Outcome.ChecksNothing() && result.Blame == "":
		group.Skipped, r.Skipped[name] = group.Skipped+1, withoutPaths(firstLine(result.Cause))
	default:
		flags.Device, flags.Timeout = spec.Optional[string]{}, 0
		failure := &Failure{
			Name: name, Kind: result.Outcome, Blame: result.Blame, Remedy: NotTried, Unconfirmed: result.Outcome == verdict.Timeout,
			Detail: detailOf(result), Flags: append([]string{}, flags.Words()...), Kernel: test.Source.Text,
		}
		if result.Outcome == verdict.Lacking {
			failure.Kind = verdict.Refused // by the driver or the validation layer
		}
		group.Failed, r.Failures = group.Failed+1, append(r.Failures, failure)
		return failure
	}
	return nil
}

// conclude sets the status and the doubts.
func (r *Report) conclude() {
	confirmed := slices.DeleteFunc(slices.Clone(r.Failures), func(f *Failure) bool { return f.Unconfirmed })
	if n := len(r.Failures) - len(confirmed); n > 0 {
		r.Doubts = append(r.Doubts, fmt.Sprintf("%d of the failures are timeouts seen only once, as on a slow or busy machine; --time allows longer", n))
	}
	if n := len(r.NotReached); n > 0 {
		r.Doubts = append(r.Doubts, fmt.Sprintf("%d kernels were not reached; --time allows longer", n))
	}
	if len(r.Skipped) > len(r.Passed)+len(r.Failures) {
		reasons := slices.Sorted(maps.Values(r.Skipped))
		// A reason that most of them share is the median.
		r.Doubts = append(r.Doubts, "most kernels were skipped, such as for this: "+reasons[len(reasons)/2])
	}
	r.Status = verdict.Tally{Passed: len(r.Passed), Failed: len(confirmed), Interrupted: len(r.Doubts) > 0}.Status()
}

// detailOf keeps what vkrun itself has to say. What follows the first line of an error may be a driver's log.
func detailOf(result trial.Result) string {
	if result.Outcome == verdict.Mismatched || result.Outcome == verdict.Faulted {
		return withoutPaths(result.Detail)
	}
	return withoutPaths(firstLine(result.Detail) + driverCrash().FindString(result.Detail))
}

var driverCrash = lazy.Regexp(`\nerror: the device's driver crashed \(SIG[A-Z]+\)`)

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// absolutePath goes on to the end of its line, since a path may have spaces.
var absolutePath = lazy.Regexp(`(?m)(^|[\s"'(=])(~?/[^\s/]|[A-Za-z]:\\|\\\\).*`)

func withoutPaths(text string) string { return absolutePath().ReplaceAllString(text, "$1<path>") }
