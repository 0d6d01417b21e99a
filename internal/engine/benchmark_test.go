package engine

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/verdict"
)

// BenchmarkHostLoop times a program of 1,000 small launches on an open device.
func BenchmarkHostLoop(b *testing.B) {
	b.Setenv("VKRUN_VALIDATE", "")
	for _, check := range []string{"off", "auto"} {
		b.Run("check="+check, func(b *testing.B) {
			s := NewSession()
			defer func() { require.NoError(b, s.Close()) }()
			request := Request{Source: counter(b), Spec: parse(b, "-D LAUNCHES=1000 -D N=1000 --check "+check)}
			require.Equal(b, verdict.Pass, s.Run(b.Context(), request).Status)
			for b.Loop() {
				require.Equal(b, verdict.Pass, s.Run(b.Context(), request).Status)
			}
		})
	}
}

// BenchmarkRounds times a default run of the example on an open device, with its further rounds and without.
func BenchmarkRounds(b *testing.B) {
	b.Setenv("VKRUN_VALIDATE", "")
	src, err := load.File("../../examples/add.mlir")
	require.NoError(b, err)
	for name, flags := range map[string]string{"default": "", "one": "--rounds 1"} {
		b.Run(name, func(b *testing.B) {
			s := NewSession()
			defer func() { require.NoError(b, s.Close()) }()
			request := Request{Source: src, Spec: parse(b, "--grid 64 "+flags)}
			for b.Loop() {
				require.Equal(b, verdict.Pass, s.Run(b.Context(), request).Status)
			}
		})
	}
}

// BenchmarkMatmul times the reference on one product of 512 by 512 matrices, as linalg.matmul and as a kernel.
// On two cores of an AMD EPYC they take 0.51 s and 0.84 s, as medians of five runs.
func BenchmarkMatmul(b *testing.B) {
	src, err := load.File("testdata/matmul.mlir")
	require.NoError(b, err)
	for _, entry := range []string{"linalg", "kernel"} {
		b.Run(entry, func(b *testing.B) {
			s := NewSession()
			defer func() { require.NoError(b, s.Close()) }()
			// With an --expect, the results of linalg keep their error bounds too.
			request := Request{Source: src, Spec: parse(b, "--device cpu --rounds 1 --expect a=random --entry "+entry)}
			for b.Loop() {
				require.Equal(b, verdict.Pass, s.Run(b.Context(), request).Status)
			}
		})
	}
}
