package compile

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/testenv"
)

// signature spells a kernel's parameters as LLVM does for SPIR-V.
func signature(t *testing.T, result *Result) []string {
	m, err := spv.Read(spv.Bytes(result.Words))
	require.NoError(t, err)
	require.Len(t, m.EntryPoints, 1, "a device function is no entry point")
	var types []string
	for _, p := range m.EntryPoints[0].Params {
		switch {
		case p.Workgroup:
			types = append(types, "ptr addrspace(3)")
		case p.Pointer:
			types = append(types, "ptr addrspace(1)")
		default:
			types = append(types, strings.NewReplacer("f32", "float", "f64", "double").Replace(p.String()))
		}
	}
	return types
}

func TestSignatureIsThatOfClangForHIP(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), testenv.Tool(t, "clang-22"), "-x", "hip", "--offload=spirv64", "--cuda-device-only",
		"-nogpulib", "-nogpuinc", "-S", "-emit-llvm", "-o", "-", "testdata/hip/mix.hip").CombinedOutput()
	require.NoError(t, err, "%s", out)
	definition := regexp.MustCompile(`spir_kernel void @mix\((.*)\)`).FindSubmatch(out)
	require.NotNil(t, definition, "%s", out)
	var want []string
	for param := range strings.SplitSeq(string(definition[1]), ", ") {
		want = append(want, regexp.MustCompile(`^(ptr addrspace\(\d\)|\w+)`).FindString(param))
	}

	source, err := os.ReadFile("testdata/hip/mix.mlir")
	require.NoError(t, err)
	result := build(t, string(source), Options{Target: named(t, "opencl")})
	assert.Equal(t, want, signature(t, result))

	// LLVM's address spaces 1 and 3 are CrossWorkgroup and Workgroup.
	text := disassemble(t, result)
	assert.Regexp(t, `@table = .*addrspace\(1\)`, string(out))
	assert.Regexp(t, `%table = OpVariable \S+ CrossWorkgroup`, text)
	assert.Regexp(t, `tile = .*addrspace\(3\)`, string(out))
	assert.Regexp(t, `%tile = OpVariable \S+ Workgroup`, text)
}

func TestImplicitParametersFollowTheArguments(t *testing.T) {
	source := kernel("%a: memref<?xi8>, %flag: i1, %n: i64", `
		%shared = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
		%x = arith.trunci %n : i64 to i8
		memref.store %x, %shared[%t] : memref<?xi8, #gpu.address_space<workgroup>>
		gpu.barrier
		%c0 = arith.constant 0 : index
		%y = memref.load %shared[%c0] : memref<?xi8, #gpu.address_space<workgroup>>
		memref.store %y, %a[%t] : memref<?xi8>`)
	opts := Options{Target: named(t, "opencl"), DynamicSharedBytes: 32}
	result := build(t, source, opts)
	assert.Equal(t, []string{"ptr addrspace(1)", "i8", "i64", "i64", "ptr addrspace(3)"}, signature(t, result))
	assert.Equal(t, abi.Field{Kind: abi.Size, Bytes: 8, Offset: 3}, result.ABI.Kernels[0].Fields[2])
	assert.Equal(t, &abi.DynamicShared{Param: 4, Bytes: 32}, result.ABI.Kernels[0].DynamicShared)
	assert.Contains(t, disassemble(t, result), "Physical64")

	opts.Without = []string{"Int64"}
	result = build(t, source, opts)
	assert.Equal(t, []string{"ptr addrspace(1)", "i8", "vector<2xi32>", "i32", "ptr addrspace(3)"}, signature(t, result))
	assert.Contains(t, disassemble(t, result), "Physical32")
	assert.NotContains(t, result.ABI.Capabilities, "Int64")
}
