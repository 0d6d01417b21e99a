package profile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/vkrun/vkrun/internal/verdict"
)

const stored = "testdata/baseline-1.json"

func TestTheGateOnSamples(t *testing.T) {
	for _, c := range []struct {
		before, now int64 // the workgroups that were counted, of 64
		ratio       float64
		want        verdict.Status
	}{
		{64, 64, 1, verdict.Pass}, {64, 64, 1.05, verdict.Slower},
		{8, 8, 1, verdict.Inconclusive}, {8, 8, 1.05, verdict.Slower},
		{64, 8, 1, verdict.Inconclusive}, {64, 8, 1.05, verdict.Inconclusive}, {8, 64, 1.05, verdict.Inconclusive}, {16, 8, 2, verdict.Slower},
	} {
		counted := func(n int64, ratio float64) *Report {
			r, err := Load(stored)
			require.NoError(t, err)
			k := r.Kernels[0]
			r.Status, k.Workgroups, k.Counted, k.Sampled, k.Cost = verdict.Pass, 64, n, n < 64, ratio*k.cost(r.Model)
			return r
		}
		now := counted(c.now, c.ratio)
		require.NoError(t, now.Compare(counted(c.before, 1), 0))
		assert.Equal(t, c.want, now.Status, c)
	}
}

func TestBaselinesAsTheyAreSaved(t *testing.T) {
	data, err := os.ReadFile(stored)
	require.NoError(t, err)
	load := func(text string) (*Report, error) {
		path := filepath.Join(t.TempDir(), "counts.json")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return Load(path)
	}
	want, err := Load(stored)
	require.NoError(t, err)
	for _, as := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		text, err := as.NewEncoder().String(string(data))
		require.NoError(t, err)
		got, err := load(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for damage, message := range map[[2]string]string{
		{`"buffer": {`, `"lost": {`}:                                       "are damaged",
		{`"instructions": {`, `"instructions": {}, "lost": {`}:             "are damaged",
		{`"transactions": `, `"transactions": 4611686018427387904, "n": `}: "are damaged",
		{`"schema": 1`, `"schema": "1"`}:                                   "the JSON string at byte 17 is of the wrong kind",
	} {
		_, err := load(strings.ReplaceAll(string(data), damage[0], damage[1]))
		assert.ErrorContains(t, err, message, damage)
	}
}
