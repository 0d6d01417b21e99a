package compile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/testenv/testkernel"
)

func TestAnAnnotationKeepsALoopRolled(t *testing.T) {
	for annotation, want := range map[string]string{
		"unroll = <disable = true>":                  "DontUnroll",
		"unroll = #llvm.loop_unroll<disable = true>": "DontUnroll",
		"unroll = <disable = false>":                 "",
		"vectorize = <disable = true>":               "",
	} {
		// The loop carries packed halves, so it is rebuilt on the way.
		source := testkernel.Source("(%in: memref<5x8xf16>, %out: memref<5x8xf16>)", `
			%first = affine.vector_load %in[4, 0] : memref<5x8xf16>, vector<8xf16>
			affine.for %i = 0 to 4 iter_args(%before = %first) -> vector<8xf16> {
			  affine.vector_store %before, %out[%i, 0] : memref<5x8xf16>, vector<8xf16>
			  %next = affine.vector_load %in[%i, 0] : memref<5x8xf16>, vector<8xf16>
			  affine.yield %next : vector<8xf16>
			} {loop_annotation = #llvm.loop_annotation<`+annotation+`>}`)
		assert.Equal(t, want, instructions(t, source, "DontUnroll", compile.Options{}), annotation)
	}
}
