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
	"github.com/vkrun/vkrun/internal/target"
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

// The rules are those of OpenCL's SPIR-V environment.
func TestWhatAnOpenCLDeviceLacksIsNotUsed(t *testing.T) {
	const table = `memref.global "private" constant @table : memref<4xi32> = dense<[3, 1, 4, 1]>`
	source := `gpu.module @m { ` + table + `
	gpu.func @k(%a: memref<4xi32>) workgroup(%s: memref<4xi32, 3>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
		%t = gpu.thread_id x
		%table = memref.get_global @table : memref<4xi32>
		%x = memref.load %table[%t] : memref<4xi32>
		memref.store %x, %s[%t] : memref<4xi32, 3>
		gpu.barrier
		%y = memref.atomic_rmw addi %x, %s[%t] : (i32, memref<4xi32, 3>) -> i32
		%z = memref.atomic_rmw addi %y, %a[%t] : (i32, memref<4xi32>) -> i32
		memref.store %z, %a[%t] : memref<4xi32>
		gpu.return
	} }`
	on := func(addressBits int, lacks target.Lacks) Options {
		device := named(t, "opencl")
		device.AddressBits, device.Lacks = addressBits, lacks
		return Options{Device: device}
	}
	text := disassemble(t, build(t, source, on(64, target.Lacks{})))
	assert.Contains(t, text, "Physical64")
	assert.Regexp(t, `OpVariable \S+ CrossWorkgroup`, text)

	text = disassemble(t, build(t, source, on(32, target.Lacks{WorkgroupAtomics: true, SequentialBarriers: true, ProgramGlobals: true})))
	assert.Contains(t, text, "Physical32")
	assert.NotRegexp(t, `OpVariable \S+ CrossWorkgroup`, text)
	constant := func(pattern string) string {
		id := regexp.MustCompile(pattern).FindStringSubmatch(text)[1]
		return regexp.MustCompile(id + ` = OpConstant \S+ (\d+)`).FindStringSubmatch(text)[1]
	}
	assert.Equal(t, "1", constant(`OpAtomicIAdd \S+ \S+ (\S+)`), "Device scope")
	assert.Contains(t, []string{"264", "776"}, constant(`OpControlBarrier \S+ \S+ (\S+)`), "AcquireRelease")

	_, err := try(t, source, on(64, target.Lacks{DeviceAtomics: true}))
	assert.ErrorContains(t, err, "needs atomics of device scope")
	_, err = try(t, source, on(64, target.Lacks{OrderedAtomics: true}))
	assert.ErrorContains(t, err, "needs atomics that acquire and release")
}
