package runtime

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// No sound device gives a mismatch, so the report is made up.
func TestMismatchInALaterLaunchIsAValue(t *testing.T) {
	wrong := &compare.Buffer{Name: "%y", Elements: 8, Result: compare.Result{Mismatches: 2}, Differences: []compare.Described{{Where: "[3]", Got: "0", Want: "1"}}}
	report := &engine.Report{Launches: []*engine.Launch{{}, {Kernel: &entry.Entry{Title: "@k"}, Buffers: []*compare.Buffer{{Name: "%x"}, wrong}}}}
	report.Conclude(nil, true, false)
	err := public(errorOf(report))
	require.ErrorIs(t, err, ErrMismatch)
	assert.ErrorContains(t, err, "2 of 8 elements of %y, the first at [3]: expected 1, got 0")
	e, _ := errors.AsType[*Error](err)
	assert.Equal(t, []Mismatch{{Kernel: "@k", Buffer: "%y", Wrong: 2, Elements: 8, At: "[3]", Want: "1", Got: "0"}}, e.Mismatches)
}
