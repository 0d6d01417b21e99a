package compiler_test

import (
	"context"
	"encoding/json"
	"io/fs"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/compiler"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/testenv"
	"github.com/vkrun/vkrun/kernels"
)

func TestOptionsReachTheBinary(t *testing.T) {
	source := scale + strings.ReplaceAll(strings.ReplaceAll(scale, "@kernels", "@other"), "f32", "${T}")
	binary, err := compiler.Compile(t.Context(), source, compiler.Options{
		Module: "other", Defines: map[string]string{"T": "f64"}, Target: "opencl", Block: [3]int{8, 4, 1},
	})
	require.NoError(t, err)
	testenv.ValidateSPIRV(t, spv.Bytes(binary.SPIRV), "opencl2.2")
	module, err := spv.Read(spv.Bytes(binary.SPIRV))
	require.NoError(t, err)
	assert.True(t, module.OpenCL)
	assert.Contains(t, module.Capabilities, "Float64")
	assert.Equal(t, [3]int{8, 4, 1}, module.EntryPoints[0].Block)
	assert.Empty(t, binary.Notes)
}

func TestUnknownBlockGivesANote(t *testing.T) {
	binary, err := compiler.Compile(t.Context(), scale, compiler.Options{})
	require.NoError(t, err)
	require.Len(t, binary.Notes, 1)
	assert.Contains(t, binary.Notes[0], "1x1x1; set it with Options.Block")
	assert.Equal(t, binary.Notes[0], binary.Warnings[0].Error())
}

func TestErrors(t *testing.T) {
	two := scale + strings.ReplaceAll(scale, "@kernels", "@other")
	for want, c := range map[string]struct {
		source string
		opts   compiler.Options
	}{
		"has no gpu.module":           {"", compiler.Options{}},
		"name one in Options.Module":  {two, compiler.Options{}},
		`no module "third"`:           {two, compiler.Options{Module: "third"}},
		`unknown target "metal"`:      {scale, compiler.Options{Target: "metal"}},
		`unknown capability "Int128"`: {scale, compiler.Options{Without: []string{"Int128"}}},
		"32 or 64 bits, not 16":       {scale, compiler.Options{IndexBits: 16}},
		"power of two":                {scale, compiler.Options{SubgroupSize: 12}},
		"input.mlir:1:1: error":       {"${N}", compiler.Options{}},
		"a.mlir:6:10: error":          {strings.ReplaceAll(scale, "mulf", "mullf"), compiler.Options{Filename: "a.mlir"}},
	} {
		_, err := compiler.Compile(t.Context(), c.source, c.opts)
		assert.ErrorContains(t, err, want)
	}
}

func TestCancelledContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := compiler.Compile(ctx, scale, compiler.Options{})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestConcurrentCallsAgree(t *testing.T) {
	binaries := make([]*compiler.Binary, 8)
	var group sync.WaitGroup
	for i := range binaries {
		group.Go(func() {
			var err error
			binaries[i], err = compiler.Compile(t.Context(), scale, compiler.Options{})
			assert.NoError(t, err)
		})
	}
	group.Wait()
	for _, binary := range binaries[1:] {
		assert.Equal(t, binaries[0], binary)
	}
}

func TestLibraryCompilesAsItIs(t *testing.T) {
	names, err := fs.Glob(kernels.FS, "*.mlir")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		source, err := fs.ReadFile(kernels.FS, name)
		require.NoError(t, err)
		binary, err := compiler.Compile(t.Context(), string(source), compiler.Options{Filename: name})
		if assert.NoError(t, err, name) {
			assert.NotEqual(t, [3]int{1, 1, 1}, binary.Layout.Kernels[0].Block, name)
		}
	}
}

func TestLayoutIsTheWholeABI(t *testing.T) {
	const source = `// vkrun: --shared-memory 64 --subgroup-size 8 --block 8
	gpu.module @m {
	  memref.global @count : memref<1xi32> = dense<5>
	  gpu.func @k(%x: memref<?xi32>, %many: vector<64xi32>) kernel {
	    %i = gpu.lane_id
	    %g = memref.get_global @count : memref<1xi32>
	    %shared = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
	    %byte = memref.load %shared[%i] : memref<?xi8, #gpu.address_space<workgroup>>
	    %v = vector.reduction <add>, %many : vector<64xi32> into i32
	    memref.store %v, %g[%i] : memref<1xi32>
	    gpu.printf "%d", %byte : i8
	    gpu.return } }`
	for _, target := range []string{"vulkan1.3", "opencl"} {
		binary, err := compiler.Compile(t.Context(), source, compiler.Options{Target: target})
		require.NoError(t, err)
		again, err := json.Marshal(binary.Layout)
		require.NoError(t, err)
		assert.JSONEq(t, string(binary.ABI), string(again))
	}
}

func TestAnUnusedDefineIsAWarning(t *testing.T) {
	binary, err := compiler.Compile(t.Context(), scale, compiler.Options{Defines: map[string]string{"n": "4"}})
	require.NoError(t, err)
	require.NotEmpty(t, binary.Warnings)
	assert.Contains(t, binary.Warnings[0].Message, `Options.Defines["n"] has no effect`)
}

func TestSharedMemoryOfUnknownSizeIsAWarning(t *testing.T) {
	const source = `gpu.module @m { gpu.func @k(%x: i8) kernel {
	    %i = gpu.thread_id x
	    %shared = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
	    memref.store %x, %shared[%i] : memref<?xi8, #gpu.address_space<workgroup>>
	    gpu.barrier
	    %y = memref.load %shared[%i] : memref<?xi8, #gpu.address_space<workgroup>>
	    gpu.printf "%d", %y : i8
	    gpu.return } }`
	options := compiler.Options{Block: [3]int{64}, IndexBits: 32}
	binary, err := compiler.Compile(t.Context(), source, options)
	require.NoError(t, err)
	require.Len(t, binary.Notes, 1)
	assert.Contains(t, binary.Notes[0], "give its size in bytes with Options.SharedMemory")

	options.SharedMemory = 64
	binary, err = compiler.Compile(t.Context(), source, options)
	require.NoError(t, err)
	assert.Empty(t, binary.Notes)
	assert.Equal(t, 64, binary.Layout.Kernels[0].WorkgroupMemoryBytes)
}

func TestTheDeviceIsNoTarget(t *testing.T) {
	_, err := compiler.Compile(t.Context(), scale, compiler.Options{Target: "device"})
	assert.ErrorContains(t, err, "use package runtime")
	_, err = compiler.Compile(t.Context(), scale, compiler.Options{Target: "metal"})
	require.ErrorContains(t, err, "the targets are")
	assert.NotContains(t, err.Error(), "device")
}
