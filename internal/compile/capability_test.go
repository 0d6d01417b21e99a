package compile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/target"
)

// inPlace returns a kernel that stores %y, which ops make of an element %x of type T.
func inPlace(typ, ops string) string {
	return strings.ReplaceAll(kernel("%a: memref<32xT>",
		"%x = memref.load %a[%t] : memref<32xT>\n"+ops+"\nmemref.store %y, %a[%t] : memref<32xT>"), "T", typ)
}

func declare(vce, limits, source string) string {
	return strings.Replace(source, "@m", "@m [#spirv.target_env<#spirv.vce<"+vce+">, #spirv.resource_limits<"+limits+">>]", 1)
}

var (
	squareInt   = "%y = arith.muli %x, %x : T"
	squareFloat = "%y = arith.mulf %x, %x : T"
	narrow      = []string{"Int8", "Int16", "Int64", "Float16", "StorageBuffer8BitAccess", "StorageBuffer16BitAccess"}
)

func TestABinaryDeclaresTheLeast(t *testing.T) {
	const storageClass = "SPV_KHR_storage_buffer_storage_class"
	for name, c := range map[string]struct {
		source  string
		without []string
		want    string // the version, then capabilities, extensions and features
	}{
		"i32":          {inPlace("i32", squareInt), nil, "1.0 Shader " + storageClass},
		"i64":          {inPlace("i64", squareInt), nil, "1.0 Int64 Shader " + storageClass + " shaderInt64"},
		"emulated i64": {inPlace("i64", squareInt), narrow, "1.0 Shader " + storageClass},
		"emulated i8":  {inPlace("i8", squareInt), narrow, "1.0 Shader " + storageClass},
		"stored i8": {inPlace("i8", squareInt), []string{"Int8"},
			"1.0 Shader StorageBuffer8BitAccess SPV_KHR_8bit_storage " + storageClass + " storageBuffer8BitAccess"},
		"f32": {inPlace("f32", squareFloat), nil,
			"1.0 Shader SignedZeroInfNanPreserve SPV_KHR_float_controls " + storageClass + " shaderSignedZeroInfNanPreserveFloat32"},
		"a version makes an extension needless": {inPlace("i32", "%y = gpu.subgroup_reduce add %x : (T) -> T"), nil,
			"1.3 GroupNonUniformArithmetic Shader subgroupArithmetic subgroupBasic"},
		"narrow scalars": {kernel("%a: memref<32xi32>, %x: i8", "%y = arith.extsi %x : i8 to i32\nmemref.store %y, %a[%t] : memref<32xi32>"),
			[]string{"Int8"}, "1.0 Shader " + storageClass},
		"buffers as uniforms": {declare("v1.0, [Shader], []", "", inPlace("i32", squareInt)), nil, "1.0 Shader"},
		"either extension": {declare("v1.0, [Shader], [SPV_KHR_variable_pointers]", "", inPlace("i32", squareInt)), nil,
			"1.0 Shader SPV_KHR_variable_pointers"},
		"or the version": {declare("v1.5, [Shader], []", "", inPlace("i32", squareInt)), nil, "1.3 Shader"},
	} {
		t.Run(name, func(t *testing.T) {
			m := build(t, c.source, Options{Without: c.without}).ABI
			got := append(append(append([]string{m.SPIRVVersion}, m.Capabilities...), m.Extensions...), m.Features...)
			assert.Equal(t, c.want, strings.Join(got, " "))
		})
	}
}

func TestEnvironmentLookup(t *testing.T) {
	const (
		vulkan = "#spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>"
		openCL = "#spirv.target_env<#spirv.vce<v1.0, [Kernel, Addresses], []>, #spirv.resource_limits<>>"
	)
	within := func(env, header string) string {
		return "module attributes {spirv.target_env = " + env + "} {" + strings.Replace(kernel("", ""), "@m", "@m "+header, 1) + "}"
	}
	assert.Equal(t, "opencl", build(t, within(openCL, ""), Options{}).ABI.API)
	assert.Equal(t, "vulkan", build(t, within(openCL, "attributes {spirv.target_env = "+vulkan+"}"), Options{}).ABI.API)
	assert.Equal(t, "opencl", build(t, within(vulkan, "["+openCL+", "+vulkan+"]"), Options{}).ABI.API)
	assert.Equal(t, "vulkan", build(t, within(openCL, ""), Options{Target: named(t, "vulkan1.2")}).ABI.API)

	_, err := try(t, declare("v1.9, [Shader], []", "", kernel("", "")), Options{})
	assert.ErrorContains(t, err, "v1.9")
}

func device(features ...string) *target.Target {
	t := target.VulkanDevice("the card", 2, features)
	t.Limits = target.Limits{Block: [3]int{64, 64, 64}, Invocations: 64, SharedBytes: 1024, PushBytes: 128, StorageBuffers: 4}
	return t
}

func TestCompileIsStrictAndARunWidens(t *testing.T) {
	for want, source := range map[string]string{
		"Float64":        declare("v1.0, [Shader], []", "", inPlace("f64", squareFloat)),
		"32 invocations": declare("v1.0, [Shader], []", "max_compute_workgroup_invocations = 16", kernel("", "")),
		"allows 16x1x1":  declare("v1.0, [Shader], []", "max_compute_workgroup_size = [16, 1, 1]", kernel("", "")),
	} {
		_, err := try(t, source, Options{})
		require.ErrorContains(t, err, want)
		assert.Equal(t, diag.Input, diag.KindOf(err))
		assert.True(t, diag.From(err, diag.Input).Pos.IsValid())

		warnings := build(t, source, Options{Device: device("shaderFloat64")}).Diagnostics
		require.Len(t, warnings, 1)
		assert.Equal(t, diag.Warning, warnings[0].Kind)
		assert.Contains(t, warnings[0].Message, want)
	}
}

func TestWhatADeviceLacksIsItsError(t *testing.T) {
	const shared = "memref<512xi32, #gpu.address_space<workgroup>>"
	for want, source := range map[string]string{
		"Int64Atomics":      inPlace("i64", "%y = memref.atomic_rmw maxu %x, %a[%t] : (T, memref<32xT>) -> T"),
		"5 storage buffers": kernel("%a: memref<f32>, %b: memref<f32>, %c: memref<f32>, %d: memref<f32>, %e: memref<f32>", ""),
		"2048 bytes of workgroup memory": strings.Replace(
			inPlace("i32", "memref.store %x, %s[%t] : "+shared+"\ngpu.barrier\n%y = memref.load %s[%t] : "+shared),
			" kernel", " workgroup(%s: "+shared+") kernel", 1),
	} {
		_, err := try(t, source, Options{Device: device(), Level: O0})
		require.ErrorContains(t, err, want)
		assert.Equal(t, diag.Device, diag.KindOf(err))
	}
}

func TestFloat64IsEmulatedWhereItIsMissingOrHidden(t *testing.T) {
	plain, hidden := inPlace("f64", squareFloat), []string{"Float64"}
	for _, source := range []string{plain, declare("v1.0, [Shader], []", "", plain)} {
		for _, opts := range []Options{
			{Device: device()}, {Device: device("shaderFloat64"), Without: hidden}, {Without: hidden}, {Target: named(t, "opencl"), Without: hidden},
		} {
			result := build(t, source, opts)
			assert.NotContains(t, result.ABI.Capabilities, "Float64")
			require.Len(t, result.Diagnostics, 1)
			assert.Equal(t, diag.Remark, result.Diagnostics[0].Kind)
			assert.Contains(t, result.Diagnostics[0].Message, "f64 is emulated")
		}
	}
	assert.Empty(t, build(t, inPlace("f32", squareFloat), Options{Without: hidden}).Diagnostics)
}

func TestEmulatedFloat64IsNotUnrolledIntoAHugeKernel(t *testing.T) {
	source := inPlace("f64", `%y = affine.for %i = 0 to 32 iter_args(%v = %x) -> T {
		%e = math.sin %v : T
		affine.yield %e : T
	}`)
	assert.NotContains(t, build(t, source, Options{KeepCore: true}).Core, "loop")
	assert.Contains(t, build(t, source, Options{KeepCore: true, Without: []string{"Float64"}}).Core, "loop")
}

func TestADeclaredOpenCLModuleRunsOnVulkan(t *testing.T) {
	result := build(t, declare("v1.0, [Kernel, Addresses, Int64], []", "", inPlace("i32", squareInt)), Options{Device: device()})
	assert.Equal(t, "vulkan", result.ABI.API)
	assert.Equal(t, 32, result.ABI.Kernels[0].IndexBits)
	assert.Len(t, result.Diagnostics, 1)

	_, err := try(t, kernel("", ""), Options{Device: device(), Target: named(t, "opencl")})
	assert.ErrorContains(t, err, "the card runs vulkan")
}

func TestOnlyWhatWouldCallALibraryIsExpanded(t *testing.T) {
	device := target.VulkanDevice("a device", 3, []string{"shaderInt64", "shaderFloat64"})
	device.Driver.Name = "NVIDIA 580.178.04"
	compiled := func(typ, ops string) *Result {
		return build(t, inPlace(typ, ops), Options{Device: device, KeepCore: true})
	}
	square := compiled("i64", squareInt)
	assert.Regexp(t, `= mul .* : i64`, square.Core)
	assert.Zero(t, square.Applied)

	quotient := compiled("i64", "%z = arith.muli %x, %x : T\n%y = arith.divsi %z, %x : T")
	assert.NotRegexp(t, `div .* : i64`, quotient.Core)
	assert.True(t, quotient.Applied.Has(workaround.SplitInt64))

	whole := compiled("i64", "%z = arith.uitofp %x : T to f32\n%y = arith.fptosi %z : f32 to T")
	assert.NotRegexp(t, `fto[su].* : i64`, whole.Core)

	root := compiled("f64", "%y = math.sqrt %x : T")
	assert.NotRegexp(t, `sqrt.* : f64`, root.Core)
	assert.True(t, root.Applied.Has(workaround.ExpandFloat64))
}
