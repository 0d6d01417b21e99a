package generate

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/testenv"
)

func parse(t *testing.T, text string) *mlir.Module {
	t.Helper()
	m, err := mlir.Parse("generated", text)
	if err != nil {
		t.Fatal(diag.From(err, diag.Input).Render())
	}
	return m
}

func TestKernelsParseAndRoundTrip(t *testing.T) {
	for seed := range uint64(100) {
		m := parse(t, New(seed, Options{}).Text)
		require.Equal(t, mlir.PrintGeneric(m), mlir.PrintGeneric(parse(t, mlir.Print(m))), "seed %d", seed)
	}
}

func TestEveryElementwiseRowIsGenerated(t *testing.T) {
	for dialect, codes := range elementwiseCodes {
		text := New(1, Options{Size: 1000, Features: []string{dialect}}).Text
		for _, code := range codes {
			assert.True(t, strings.Contains(text, code.String()), "%s is never generated", code)
		}
	}
}

func TestSmallFloatsComeWhenNamed(t *testing.T) {
	var all strings.Builder
	for seed := range uint64(100) {
		opts := Options{Types: append(Types(), SmallFloats()...)}
		if seed%2 == 1 { // the scaling ops are rare among all features
			opts.Features = []string{"arith"}
		}
		text := New(seed, opts).Text
		parse(t, text)
		all.WriteString(text)
	}
	for _, want := range append(mapped(mlir.SmallFloats(), (*mlir.Type).String), "arith.scaling_extf", "arith.scaling_truncf") {
		assert.True(t, strings.Contains(all.String(), want), "%s is never generated", want)
	}
}

func TestSeedDecidesAll(t *testing.T) {
	assert.Equal(t, New(7, Options{}), New(7, Options{}))
	assert.NotEqual(t, New(7, Options{}), New(8, Options{}))
}

func TestEachFeatureAlone(t *testing.T) {
	for _, feature := range Features() {
		for seed := range uint64(10) {
			kernel := New(seed, Options{Features: []string{feature}, Types: []*mlir.Type{mlir.I8, mlir.F16}})
			parse(t, kernel.Text)
			assert.NotContains(t, kernel.Text, "f64")
		}
	}
}

func TestUpstreamVerifiesStrictKernels(t *testing.T) {
	var kernels []string
	for seed := range uint64(300) {
		kernels = append(kernels, New(seed, Options{Strict: true}).Text)
	}
	verify := exec.CommandContext(t.Context(), testenv.Tool(t, "mlir-opt"), "--split-input-file")
	var complaints strings.Builder
	verify.Stdin, verify.Stderr = strings.NewReader(strings.Join(kernels, "// -----\n")), &complaints
	require.NoError(t, verify.Run(), &complaints)
}
