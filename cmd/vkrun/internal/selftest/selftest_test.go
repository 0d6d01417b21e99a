package selftest

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/fuzz/generate"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/trial"
	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/internal/verdict"
)

var unknownGPU = target.VulkanDevice("a GPU", 3, nil)

// runOn runs tests of these names on a driver whose behaviour is a function of the name and the workarounds.
func runOn(t *testing.T, limit time.Duration, driver func(context.Context, string, workaround.Set) trial.Result, names ...string) *Report {
	var tests []Test
	for _, name := range names {
		tests = append(tests, Test{Group: opsGroup, Source: load.Source{Name: name, Text: "the text of " + name}})
	}
	run := func(ctx context.Context, src load.Source, given spec.Spec) (trial.Result, error) {
		return driver(ctx, src.Name, given.Workarounds.Value.For(unknownGPU)), ctx.Err()
	}
	report, err := Run(t.Context(), tests, Options{
		Spec: spec.Spec{Device: spec.Some("alice's GPU")}, Target: unknownGPU, Time: limit, Runners: []trial.Runner{run}, Progress: func(_, _ int64) {},
	})
	require.NoError(t, err)
	return report
}

func TestEachFailureGetsTheFewestWorkaroundsThatMendIt(t *testing.T) {
	runs := map[string]int{}
	report := runOn(t, time.Minute, func(_ context.Context, name string, on workaround.Set) trial.Result {
		runs[name]++
		if map[string]bool{
			"right": true, "flaky": runs[name] > 2, "one": on.Has(workaround.VolatileLoads),
			"two": on.Has(workaround.VolatileLoads) && on.Has(workaround.RelaxAtomics),
		}[name] {
			return trial.Result{Outcome: verdict.Passed}
		}
		return trial.Result{Outcome: verdict.Mismatched, Blame: verdict.BlameDriver}
	}, "right", "flaky", "one", "two", "never")

	assert.Equal(t, verdict.Mismatch, report.Status)
	assert.Equal(t, []string{"right"}, report.Passed)
	require.Len(t, report.Failures, 4)
	flaky, one, two, never := report.Failures[0], report.Failures[1], report.Failures[2], report.Failures[3]
	assert.Equal(t, Intermittent, flaky.Remedy)
	assert.Equal(t, &Failure{
		Name: "one", Kind: verdict.Mismatched, Blame: verdict.BlameDriver, Remedy: Mended, Workarounds: "auto,volatile-loads",
		Flags: []string{}, Kernel: "the text of one",
	}, one)
	assert.Equal(t, "auto,relax-atomics,volatile-loads", two.Workarounds)
	assert.Equal(t, []string{workaround.RelaxAtomics.Assumes()}, two.Assumes)
	assert.Equal(t, NoRemedy, never.Remedy)
}

func TestWhatWasNotReachedIsNoPass(t *testing.T) {
	report := runOn(t, 200*time.Millisecond, func(ctx context.Context, name string, _ workaround.Set) trial.Result {
		if name == "slow" {
			<-ctx.Done()
		}
		return trial.Result{Outcome: verdict.Passed}
	}, "slow", "later")
	assert.Equal(t, verdict.Inconclusive, report.Status)
	assert.Equal(t, []string{"slow", "later"}, report.NotReached)
}

func TestADeviceThatRunsNextToNothingDoesNotPass(t *testing.T) {
	report := runOn(t, time.Minute, func(_ context.Context, name string, _ workaround.Set) trial.Result {
		if name == "no launch" {
			return trial.Result{Outcome: verdict.Passed}
		}
		return trial.Result{Outcome: verdict.Lacking, Cause: "it only compiles"}
	}, "no launch", "one", "another")
	assert.Equal(t, verdict.Inconclusive, report.Status)
	require.Len(t, report.Doubts, 1)
	assert.Contains(t, report.Doubts[0], "it only compiles")
}

func TestATimeoutIsAMismatchOnlyIfItRepeats(t *testing.T) {
	for timeouts, want := range map[int]verdict.Status{1: verdict.Inconclusive, 2: verdict.Mismatch} {
		report := runOn(t, time.Minute, func(_ context.Context, name string, _ workaround.Set) trial.Result {
			if name == "slow" && timeouts > 0 {
				timeouts--
				return trial.Result{Outcome: verdict.Timeout}
			}
			return trial.Result{Outcome: verdict.Passed}
		}, "right", "slow")
		assert.Equal(t, want, report.Status)
		assert.Len(t, report.Failures, 1)
	}
}

func TestTheReportSaysNothingOfTheUser(t *testing.T) {
	results := map[string]trial.Result{
		"crash": {
			Outcome: verdict.Crash, Blame: verdict.BlameDriver,
			Detail: "the worker process crashed (exit status 3)\nalice@desk: assertion\nerror: the device's driver crashed (SIGABRT)\n",
		},
		"rejected": {Outcome: verdict.Lacking, Blame: verdict.BlameDriver, Detail: "error: cannot build k in '/home/Mary alice/k.cl'\nlog of alice"},
		"lacking":  {Outcome: verdict.Lacking, Cause: `cannot open C:\Users\alice\cache`},
	}
	report := runOn(t, time.Minute, func(_ context.Context, name string, _ workaround.Set) trial.Result { return results[name] }, "crash", "rejected", "lacking")
	text, err := json.Marshal(report)
	require.NoError(t, err)
	assert.NotContains(t, string(text), "alice")
	require.Len(t, report.Failures, 2, "a kernel that the driver rejects is no skip")
	assert.Contains(t, report.Failures[0].Detail, "driver crashed (SIGABRT)")
}

func TestTheSuiteNeedsNoFileAndHasEveryGroup(t *testing.T) {
	tests, err := Suite(generate.Options{})
	require.NoError(t, err)
	counts := map[string]int{}
	for _, test := range tests {
		counts[test.Group]++
		assert.Empty(t, load.InputFiles(test.Source, test.Spec), test.Source.Name)
	}
	for _, group := range groups {
		assert.Greater(t, counts[group], 5, group)
	}
}
