package workaround

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/testenv"
)

func TestRowsAreComplete(t *testing.T) {
	var faults []Fault
	for _, toggle := range Toggles() {
		r := table[toggle]
		assert.Equal(t, Choice{preset: none, added: Of(toggle)}, parse(t, r.name), "a name is unique")
		assert.NotEmpty(t, r.auto, r.name)
		assert.NotEmpty(t, r.remedy, r.name)
		assert.NotEmpty(t, r.faults, r.name)
		faults = append(faults, r.faults...)
	}
	for _, m := range measures {
		faults = append(faults, m.fault)
	}
	page := Markdown()
	for _, f := range faults {
		assert.Contains(t, page, f.Symptom)
		for _, name := range f.Kernels {
			assert.FileExists(t, filepath.Join(testenv.Root(), "testdata", "regressions", name+".mlir"))
		}
	}
}

func TestDocsAreCurrent(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "reference", "drivers.md"))
	require.NoError(t, err)
	assert.Equal(t, Markdown(), string(text), "run go generate ./internal/compile/workaround")
}
