package profile

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/verdict"
)

// BenchmarkProfile runs a profile and a checked run of one launch in turn, with the default device open. It reports
// the first's time over the second's, which is to be at most 2, and over that of a run with one round of inputs.
func BenchmarkProfile(b *testing.B) {
	b.Setenv("VKRUN_VALIDATE", "")
	for name, sizes := range map[string][]string{
		"add":       {"-DN=4194304"},
		"transpose": {"-DROWS=1024", "-DCOLS=1024"},
		"softmax":   {"-DROWS=256"},
		"histogram": {"-DN=1048576"},
		"conv5x5":   {"-DROWS=512", "-DCOLS=1024"},
		"sgemm":     {"-DM=256", "-DN=256", "-DK=256"},
	} {
		b.Run(name, func(b *testing.B) {
			given, err := spec.Parse(sizes...)
			require.NoError(b, err)
			session := engine.NewSession()
			defer func() { require.NoError(b, session.Close()) }()
			request := engine.Request{Source: file(b, "kernels/"+name+".mlir"), Spec: given, FullSize: true}
			once := request
			once.Spec.Rounds = 1
			require.Equal(b, verdict.Pass, session.Run(b.Context(), once).Status)
			var profiled, checked, checkedOnce time.Duration
			timed := func(sum *time.Duration, run func() *engine.Report) {
				start := time.Now()
				require.Equal(b, verdict.Pass, run().Status)
				*sum += time.Since(start)
			}
			for b.Loop() {
				timed(&checked, func() *engine.Report { return session.Run(b.Context(), request) })
				timed(&checkedOnce, func() *engine.Report { return session.Run(b.Context(), once) })
				timed(&profiled, func() *engine.Report {
					_, run := Run(b.Context(), session, request, DefaultModel, spec.Optional[string]{}, nil)
					return run
				})
			}
			b.ReportMetric(float64(profiled)/float64(b.N), "ns/op")
			b.ReportMetric(float64(profiled)/float64(checked), "x-checked")
			b.ReportMetric(float64(profiled)/float64(checkedOnce), "x-one-round")
		})
	}
}
