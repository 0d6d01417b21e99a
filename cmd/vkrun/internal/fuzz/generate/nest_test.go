package generate

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile"
)

func TestNestsMeetEveryKindOfSchedule(t *testing.T) {
	kinds := map[string]string{
		"none": `^$`, "flat": `^tiles of \d+$`, "transposed": `^tiles of \d+x\d+, %`, "serial": `^tiles of \d+, .*registers$`,
		"streamed": `^tiles of \d+, .*registers, %`, "split": `split`, "contraction": `^tiles of \d+x\d+, .*registers`, "large contraction": `, (32|64|128) in`,
	}
	met := map[string]int{}
	for seed := range uint64(400) {
		kernel := New(seed, Options{Features: []string{nestFeature}})
		result, err := compile.Kernel(t.Context(), parse(t, kernel.Text).Kernels()[0], compile.Options{
			Level: compile.O2, Grid: kernel.Spec.Grid, Block: kernel.Spec.Block.Ints(), IndexBits: 32, Verify: true,
		})
		require.NoError(t, err, "seed %d", seed)
		schedule := ""
		if reshape := result.ABI.Kernels[0].Reshape; reshape != nil {
			schedule = reshape.Schedule
		}
		for kind, pattern := range kinds {
			if regexp.MustCompile(pattern).MatchString(schedule) {
				met[kind]++
			}
		}
	}
	assert.Len(t, met, len(kinds), met)
}
