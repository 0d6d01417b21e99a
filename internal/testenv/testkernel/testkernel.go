// Package testkernel lets a test hold a kernel that it has written against the reference.
package testkernel

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/testenv"
	"github.com/vkrun/vkrun/internal/testenv/testdevice"
	"github.com/vkrun/vkrun/internal/verdict"
)

// Source returns a module with one kernel. The body ends before its gpu.return.
func Source(signature, body string) string {
	return fmt.Sprintf("gpu.module @kernels {\ngpu.func @kernel%s kernel {\n%s\ngpu.return\n}\n}\n", signature, body)
}

// Spec parses flags with spaces between their words.
func Spec(t testing.TB, flags string) spec.Spec {
	t.Helper()
	parsed, err := spec.Parse(strings.Fields(flags)...)
	require.NoError(t, err)
	return parsed
}

// A Runner keeps a device open, under the validation layer, until its test ends.
type Runner struct{ session *engine.Session }

// NewRunner opens the device that VKRUN_DEVICE names, or the best one.
func NewRunner(t *testing.T) *Runner {
	t.Helper()
	testdevice.ValidateEverywhere()
	session := engine.NewSession()
	t.Cleanup(func() { assert.NoError(t, session.Close()) })
	if _, err := session.Info(t.Context(), device.Options{Selector: os.Getenv("VKRUN_DEVICE")}); err != nil {
		t.Log(err)
		testenv.Missing(t, "a Vulkan driver")
	}
	return &Runner{session}
}

// Pass fails the test unless the device computes all that the reference does, with
// the core IR verified after every pass. It skips the test for an unmet --needs.
func (r *Runner) Pass(t *testing.T, source, flags string) *engine.Report {
	t.Helper()
	report := r.session.Run(t.Context(), engine.Request{
		Source: load.Source{Name: "kernel.mlir", Text: source},
		Spec:   Spec(t, flags+" --check full --verify-passes"),
	})
	var problems []string
	if report.Err != nil {
		if report.Unsupported() {
			t.Skip(report.Err)
		}
		problems = append(problems, report.Err.Render())
	}
	for _, finding := range report.Findings {
		problems = append(problems, finding.Render())
	}
	for _, reason := range report.Undecided {
		problems = append(problems, reason.Render())
	}
	for _, launch := range report.Launches {
		for _, buffer := range launch.Buffers {
			if buffer.Mismatches > 0 {
				problems = append(problems, fmt.Sprintf("%s: %d differ: %+v", buffer.Name, buffer.Mismatches, buffer.Differences))
			}
		}
	}
	require.Equal(t, verdict.Pass, report.Status, "%s\n%s", flags, strings.Join(problems, "\n"))
	return report
}
