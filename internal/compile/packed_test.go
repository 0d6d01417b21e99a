package compile_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/target"
	"github.com/vkrun/vkrun/internal/testenv"
	"github.com/vkrun/vkrun/internal/testenv/testkernel"
)

// instructions compiles a kernel, for Vulkan 1.3 unless the options have a target, and lists what matches a pattern.
func instructions(t *testing.T, source, pattern string, opts compile.Options) string {
	t.Helper()
	module, err := mlir.Parse("kernel.mlir", source)
	require.NoError(t, err)
	if opts.Target == nil {
		opts.Target, err = target.Named("vulkan1.3")
		require.NoError(t, err)
	}
	result, err := compile.Module(t.Context(), module.GPUModules()[0], opts)
	require.NoError(t, err)
	testenv.ValidateSPIRV(t, spv.Bytes(result.Words), "vulkan1.3")
	text, err := spv.Disassemble(result.Words)
	require.NoError(t, err)
	return strings.Join(regexp.MustCompile(pattern).FindAllString(text, -1), " ")
}

// dotKernel stores the %r that a body computes from the words %x and %y, or from the rows %i of %a and %b.
func dotKernel(body string) string {
	var constants strings.Builder
	for _, n := range []int{0, 4, 8, 15, 16, 24, 255} {
		fmt.Fprintf(&constants, "%%c%d = arith.constant %[1]d : i32\n", n)
	}
	return testkernel.Source("(%words: memref<64x2xi32>, %a: memref<64x128xi8>, %b: memref<64x128xi8>, %out: memref<64xi32>)",
		constants.String()+`%i = gpu.global_id x
		%x = affine.load %words[%i, 0] : memref<64x2xi32>
		%y = affine.load %words[%i, 1] : memref<64x2xi32>
		%u = affine.vector_load %a[%i, 0] : memref<64x128xi8>, vector<4xi8>
		%v = affine.vector_load %b[%i, 0] : memref<64x128xi8>, vector<4xi8>
		`+body+"\nmemref.store %r, %out[%i] : memref<64xi32>")
}

// sumOf sums the %p that a body computes for each %k below end, for which %s is 8 times %k.
func sumOf(end, body string) string {
	return `%r = affine.for %k = 0 to ` + end + ` iter_args(%sum = %c0) -> i32 {
		%lane = arith.index_cast %k : index to i32
		%s = arith.muli %lane, %c8 : i32
		` + body + `
		%next = arith.addi %sum, %p : i32
		affine.yield %next : i32
	}`
}

func reduced(extendU, extendV, through, extendProduct string) string {
	return strings.NewReplacer("THROUGH", "vector<4x"+through+">").Replace(
		"%f = arith." + extendU + " %u : vector<4xi8> to THROUGH\n%g = arith." + extendV + " %v : vector<4xi8> to THROUGH\n" +
			"%m = arith.muli %f, %g : THROUGH\n%p = arith." + extendProduct + " %m : THROUGH to vector<4xi32>\n" +
			"%r = vector.reduction <add>, %p : vector<4xi32> into i32")
}

func TestDotProducts(t *testing.T) {
	const (
		unsignedX = "%fs = arith.shrui %x, %s : i32\n%f = arith.andi %fs, %c255 : i32\n"
		signedY   = "%up = arith.subi %c24, %s : i32\n%gs = arith.shli %y, %up : i32\n%g = arith.shrsi %gs, %c24 : i32\n"
		product   = "%p = arith.muli %f, %g : i32"
		lanes     = `%first = arith.extsi %u : vector<4xi8> to vector<4xi32>
			%low = arith.andi %x, %c15 : i32
			%n = arith.index_cast %low : i32 to index
			%sums = affine.for %k = 0 to %n iter_args(%sum = %first) -> vector<4xi32> {
				%fb = affine.vector_load %a[%i, %k * 4] : memref<64x128xi8>, vector<4xi8>
				%gb = affine.vector_load %b[%i, %k * 4] : memref<64x128xi8>, vector<4xi8>
				%f = arith.extui %fb : vector<4xi8> to vector<4xi32>
				%g = arith.extsi %gb : vector<4xi8> to vector<4xi32>
				%p = arith.muli %f, %g : vector<4xi32>
				%next = arith.addi %sum, %p : vector<4xi32>
				affine.yield %next : vector<4xi32>
			}
			`
		loads = `%fb = memref.load %a[%i, %k] : memref<64x128xi8>
			%gb = memref.load %b[%i, %k] : memref<64x128xi8>
			%f = arith.extsi %fb : i8 to i32
			%g = arith.extsi %gb : i8 to i32
			` + product
	)
	weights := func(list string) string {
		return "%w = arith.constant dense<[" + list + "]> : vector<4xi32>\n" + sumOf("4", unsignedX+"%g = vector.extract %w[%k] : i32 from vector<4xi32>\n"+product)
	}
	runner := testkernel.NewRunner(t)
	for name, c := range map[string]struct{ body, want string }{
		"contract": {`%r = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
			iterator_types = ["reduction"]} %u, %v, %x : vector<4xi8>, vector<4xi8> into i32`, "OpSDot"},
		"mixed":                 {reduced("extui", "extsi", "i64", "trunci"), "OpSUDot"},
		"unsigned in 16 bits":   {reduced("extui", "extui", "i16", "extui"), "OpUDot"},
		"signed in 16 bits":     {reduced("extsi", "extsi", "i16", "extsi"), "OpSDot"},
		"a product that wraps":  {reduced("extui", "extui", "i16", "extsi"), ""},
		"a sign that is lost":   {reduced("extsi", "extsi", "i16", "extui"), ""},
		"shifts and masks":      {sumOf("4", unsignedX+signedY+product), "OpSUDot"},
		"three of four":         {sumOf("3", unsignedX+signedY+product), "OpSUDot"},
		"too few":               {sumOf("2", unsignedX+signedY+product), ""},
		"upper nibbles":         {sumOf("4", "%at = arith.addi %s, %c4 : i32\n%fs = arith.shrui %x, %at : i32\n%f = arith.andi %fs, %c15 : i32\n"+signedY+product), "OpSUDot"},
		"a sum of bytes":        {sumOf("4", unsignedX+"%p = arith.ori %f, %c0 : i32"), "OpUDot"},
		"unsigned weights":      {weights("77, 150, 29, 0"), "OpUDot"},
		"signed weights":        {weights("-1, 2, -128, 127"), "OpSUDot"},
		"weights of both kinds": {weights("-1, 200, 3, 5"), ""},
		"a short loop":          {sumOf("8", loads), "OpSDot OpSDot"},
		"a long loop":           {sumOf("128", loads), "OpSDot OpSDot OpSDot OpSDot"},
		"a loop with a rest":    {sumOf("101", loads), "OpSDot OpSDot OpSDot OpSDot"},
		"a loop of any length": {"%low = arith.shrsi %x, %c24 : i32\n%n = arith.index_cast %low : i32 to index\n" + sumOf("%n", loads),
			"OpSDot OpSDot OpSDot OpSDot"},
		"lanes summed after a loop": {lanes + "%r = vector.reduction <add>, %sums : vector<4xi32> into i32", "OpSUDot"},
		"lanes that stay apart":     {lanes + "%r = vector.reduction <xor>, %sums : vector<4xi32> into i32", ""},
		"columns that are gathered": {`%rows = vector.transfer_read %a[%zero, %zero], %none {in_bounds = [true, true]} : memref<64x128xi8>, vector<4x4xi8>
			%column = vector.transfer_read %b[%zero, %i], %none {in_bounds = [true], permutation_map = affine_map<(m, n) -> (m)>} : memref<64x128xi8>, vector<4xi8>
			%start = arith.constant dense<0> : vector<4xi32>
			%dots = vector.contract {indexing_maps = [affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (k)>, affine_map<(m, k) -> (m)>],
				iterator_types = ["parallel", "reduction"]} %rows, %column, %start : vector<4x4xi8>, vector<4xi8> into vector<4xi32>
			%r = vector.reduction <xor>, %dots : vector<4xi32> into i32`, "OpSDot OpSDot OpSDot OpSDot"},
	} {
		t.Run(name, func(t *testing.T) {
			const dots = `Op(S|U|SU)Dot`
			source := dotKernel("%zero = arith.constant 0 : index\n%none = arith.constant 0 : i8\n" + c.body)
			assert.Equal(t, c.want, instructions(t, source, dots, compile.Options{}))
			assert.Empty(t, instructions(t, source, dots, compile.Options{Without: []string{"DotProduct"}}))
			runner.Pass(t, source, "--device sim --grid 1 --block 64 --rounds 1 --arg words=wide --arg a=wide --arg b=wide")
		})
	}
}

func TestOnlyAcceleratedDotProductsAreUsed(t *testing.T) {
	opts := compile.Options{Target: target.VulkanDevice("a device", 3, []string{"shaderIntegerDotProduct", "shaderInt16", target.FastSignedDot})}
	assert.Equal(t, "OpSDot", instructions(t, dotKernel(reduced("extsi", "extsi", "i16", "extsi")), `Op\w+Dot\b`, opts))
	assert.Empty(t, instructions(t, dotKernel(reduced("extui", "extui", "i16", "extui")), `Op\w+Dot\b`, opts))
}

func TestPairsOfHalves(t *testing.T) {
	const (
		start = "%i = gpu.global_id x\n%zero = arith.constant 0.0 : f16\n%x = affine.vector_load %a[%i, 0] : memref<64x256xf16>, vector<2xf16>\n"
		loop  = `%r = affine.for %k = 0 to 128 iter_args(%sum = %x) -> vector<2xf16> {
			%y = affine.vector_load %a[%i, %k * 2] : memref<64x256xf16>, vector<2xf16>
			%next = arith.addf %sum, %y : vector<2xf16>
			affine.yield %next : vector<2xf16>
		}
		`
		storeScalar = "\naffine.store %s, %out[%i, 0] : memref<64x2xf16>"
	)
	runner := testkernel.NewRunner(t)
	for name, c := range map[string]struct{ body, want string }{
		"stored": {loop + "affine.vector_store %r, %out[%i, 0] : memref<64x2xf16>, vector<2xf16>", "OpPhi %v2half OpFAdd %v2half"},
		"summed": {loop + "%s = vector.reduction <add>, %r : vector<2xf16> into f16" + storeScalar, "OpPhi %v2half OpFAdd %v2half OpFAdd %half"},
		"written as scalars": {`affine.for %k = 0 to 2 {
			%v = affine.load %a[%i, %k] : memref<64x256xf16>
			%square = arith.mulf %v, %v : f16
			%s = arith.addf %square, %v : f16
			affine.store %s, %out[%i, %k] : memref<64x2xf16>
		}`, "OpFMul %v2half OpFAdd %v2half"},
		"one after the other": {"%s = vector.reduction <add>, %x, %zero : vector<2xf16> into f16" + storeScalar, "OpFAdd %half OpFAdd %half"},
		"a half that is used early": {`%x0, %x1 = vector.to_elements %x : vector<2xf16>
			%s = arith.mulf %x0, %x0 : f16
			%t = arith.mulf %s, %x1 : f16
			%r = vector.from_elements %s, %t : vector<2xf16>
			affine.vector_store %r, %out[%i, 0] : memref<64x2xf16>, vector<2xf16>`, "OpFMul %half OpFMul %v2half"},
	} {
		t.Run(name, func(t *testing.T) {
			const arithmetic = `Op(Phi|FAdd|FMul) %(v2)?half`
			source := testkernel.Source("(%a: memref<64x256xf16>, %out: memref<64x2xf16>)", start+c.body)
			assert.Equal(t, c.want, instructions(t, source, arithmetic, compile.Options{}))
			assert.NotContains(t, instructions(t, source, arithmetic, compile.Options{Disable: []string{"pair-halves"}}), "v2half")
			assert.Empty(t, instructions(t, source, arithmetic, compile.Options{Without: []string{"Float16"}}))
			runner.Pass(t, source, "--device sim --grid 1 --block 64 --rounds 1")
			runner.Pass(t, source, "--grid 1 --block 64 --rounds 1")
		})
	}
}
