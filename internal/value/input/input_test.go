package input

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/value/npy"
)

func typeOf(t testing.TB, text string) *value.Type {
	parsed, err := mlir.ParseType(text)
	require.NoError(t, err)
	return mlirvalue.Type(parsed)
}

func build(t testing.TB, typ, text string) value.Value {
	spec, err := Parse(typeOf(t, typ), text, Context{Seed: 1})
	require.NoError(t, err, "%s %s", typ, text)
	return spec.Build("")
}

func TestValues(t *testing.T) {
	for _, c := range []struct{ typ, text, want string }{
		{"i8", "200", "-56"}, {"ui8", "0xff", "255"}, {"i1", "true", "1"}, {"i64", "-9223372036854775808", "-9223372036854775808"},
		{"f32", "-0", "-0"}, {"f32", "0.1", "0.1"}, {"f16", "0.1", "0.1"}, {"f16", "65504", "65500"}, {"bf16", "-inf", "-Inf"},
		{"f64", "nan", "NaN"}, {"complex<f32>", "1-2j", "1-2i"}, {"vector<3xi16>", "1,2,-3", "(1, 2, -3)"},
		{"memref<f32>", "ones", "1"}, {"memref<2x2xi4>", "iota", "[[0, 1],\n [2, 3]]"}, {"memref<?xindex>", "[4, 5]", "[4, 5]"},
		{"memref<?x2xi32>", "1,2,3,4", "[[1, 2],\n [3, 4]]"}, {"memref<?xf32>", "0:zeros", "[]"}, {"memref<*xi8>", "1X2:7", "[[7, 7]]"},
		{"memref<2xcomplex<f64>>", "iota", "[0+0i, 1+0i]"}, {"memref<2xvector<2xi1>>", "iota", "[(0, 1), (0, 1)]"},
		{"memref<3xi32, strided<[-2], offset: ?>>", "iota", "[0, 1, 2]"}, {"!llvm.ptr", "2xbf16:1.5", "[1.5, 1.5]"},
		{"memref<100000xi32>", "iota", "[0, 1, 2, ..., 99997, 99998, 99999]"},
	} {
		got, _ := value.Show(build(t, c.typ, c.text))
		assert.Equal(t, c.want, got, "%s %s", c.typ, c.text)
	}
	assert.Equal(t, []uint64{0x3e00}, build(t, "f16", "1.5").Bits)
	assert.Equal(t, []byte{0, 0, 2, 0, 1}, build(t, "memref<2xi8, strided<[-2], offset: 4>>", "1,2").View.Buffer.Data)
}

func TestANumberIsRoundedOnceFromAFloat64(t *testing.T) {
	assert.Equal(t, []uint64{0x3c01}, build(t, "f16", "1.0004882821813226").Bits)     // 2^-30 above a tie
	assert.Equal(t, []uint64{0x3f81}, build(t, "bf16", "1.0039062509313226").Bits)    // likewise
	assert.Equal(t, []uint64{0x3f800000}, build(t, "f32", "1.0000000596046448").Bits) // the tie 1 + 2^-24
	// The shortest digits of this f32 give a float64 that is a tie.
	assert.Equal(t, []uint64{0x15ae43fd}, build(t, "f32", value.F32.Format(0x15ae43fd)).Bits)
}

func TestANaNKeepsItsSign(t *testing.T) {
	assert.Equal(t, []uint64{0x7ff8000000000000}, build(t, "f64", "nan").Bits)
	assert.Equal(t, []uint64{0xffc00000}, build(t, "f32", "-nan").Bits)
	assert.Equal(t, []uint64{0xfe00}, build(t, "f16", FormatFloat(math.Copysign(math.NaN(), -1))).Bits)
}

func TestComplexNumbers(t *testing.T) {
	const one, two, nan, inf, minus = 0x3f800000, 0x40000000, 0x7fc00000, 0x7f800000, 1 << 31
	for text, want := range map[string][]uint64{
		"1": {one, 0}, "-2i": {0, minus | two}, "(1+2j)": {one, two}, "10e-1-0.2E+1i": {one, minus | two}, "0x1p+0+0x4p-1i": {one, two},
		"-nan+nani": {minus | nan, nan}, "inf-infj": {inf, minus | inf},
		FormatComplex(complex(math.Inf(1), math.Copysign(math.NaN(), -1))): {inf, minus | nan},
	} {
		assert.Equal(t, want, build(t, "complex<f32>", text).Bits, text)
	}
	for _, text := range []string{"1+2", "1+i", "1+-2i", "1+2+3i", "(1+2i", "1i+2"} {
		_, err := Parse(typeOf(t, "complex<f32>"), text, Context{})
		assert.ErrorContains(t, err, "not a complex number", text)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ typ, text, want string }{
		{"i8", "256", "does not fit"}, {"i8", "-129", "does not fit"}, {"ui8", "-1", "does not fit"}, {"si8", "128", "does not fit"},
		{"i32", "1.5", "not an integer"}, {"f16", "70000", "too large"}, {"f32", "zeroes", "is none of"}, {"f32", "2:1", "only a memref"},
		{"i32", "true", "not an integer"}, {"i32", "-Inf", "not an integer"}, {"complex<f32>", "1+1e40i", "too large"},
		{"memref<4xf32>", "in.npy", "needs @"}, {"memref<4xf32>", "5:1", "does not fit"}, {"memref<4xf32>", "4xi8:1", "are not i8"},
		{"memref<4xf32>", "1..1", "range"}, {"memref<4xi8>", "200..100", "range"}, {"memref<?x?xf32>", "1,2", "shape is not known"},
		{"memref<?xf32>", "-1:1", "not a shape"}, {"memref<?x?xf32>", "4294967296x4294967296:1", "the limit"},
		{"memref<2xi8, strided<[-1]>>", "1", "before the start"}, {"!llvm.ptr", "4:1", "points to"}, {"memref<4xf32>", "@/", "not a regular file"},
	} {
		_, err := Parse(typeOf(t, c.typ), c.text, Context{})
		assert.ErrorContains(t, err, c.want, "%s %s", c.typ, c.text)
	}
}

func TestRandomValuesFillTheirRange(t *testing.T) {
	for _, c := range []struct {
		elem, text       string
		low, high, slack float64
	}{
		{"f32", "random", -1, 1, 0.001}, {"f64", "2..3", 2, 3, 0.001}, {"f16", "random", -1, 1, 0.001}, {"bf16", "0..1", 0, 1, 0.01},
		{"i32", "random", 1, 7, 0}, {"i2", "random", 0, 1, 0}, {"i8", "-128..127", -128, 127, 0}, {"ui8", "100..200", 100, 200, 0},
	} {
		view := build(t, "memref<200000x"+c.elem+">", c.text).View
		low, high, sum := math.Inf(1), math.Inf(-1), 0.0
		for at := range value.Offsets(view) {
			x := view.Elem.Number(value.Load(view.Buffer.Data[at:], view.Elem.Size()))
			low, high, sum = min(low, x), max(high, x), sum+x
		}
		assert.InDelta(t, c.low, low, c.slack, c.elem)
		assert.InDelta(t, c.high, high, c.slack, c.elem)
		assert.InDelta(t, (c.low+c.high)/2, sum/200000, (c.high-c.low)/100, c.elem)
		assert.Equal(t, view.Elem.IsFloat(), high < c.high, "%s: only floats leave out the high end", c.elem)
	}
	// The first output of SplitMix64 for the seed 0, as published with it.
	assert.Equal(t, uint64(0xe220a8397b1dcdaf), Random(0, 0))
}

func TestFilesHaveTheStatedTypes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.npy")
	for elem, dtype := range map[string]string{
		"i1": "|b1", "i4": "|i1", "ui16": "<u2", "index": "<i8", "f16": "<f2", "bf16": "<u2", "complex<f32>": "<c8", "vector<2xf64>": "<f8",
	} {
		typ := "memref<3x2x" + elem + ", strided<[1, 4], offset: 1>>"
		v := build(t, typ, "random")
		require.NoError(t, npy.Save(path, v))
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		file, err := npy.Decode(t.Context(), data)
		require.NoError(t, err)
		assert.Equal(t, dtype, file.DType)
		assert.Equal(t, []int64{3, 2}, file.Shape[:2])
		assert.Equal(t, v, build(t, typ, "@"+path))
	}
	require.NoError(t, npy.Save(path, build(t, "memref<1xi8>", "16")))
	_, err := Parse(typeOf(t, "memref<1xi4>"), "@"+path, Context{})
	assert.ErrorContains(t, err, "16 does not fit in i4")
}

func TestLocateAndOffsetOfAgreeWithOffsets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, columns := rapid.Int64Range(1, 4).Draw(t, "rows"), rapid.Int64Range(1, 4).Draw(t, "columns")
		strides := rapid.SampledFrom([][]int64{{4, 1}, {1, 5}, {-9, 2}, {2, -8}}).Draw(t, "strides")
		view := &value.View{Elem: value.I16, ByteShift: 6, Offset: 40, Sizes: []int64{rows, columns}, Strides: strides}
		n := int64(0)
		for at := range value.Offsets(view) {
			index, ok := value.Locate(view, at+1)
			require.True(t, ok)
			require.Equal(t, []int64{n / columns, n % columns}, index)
			require.Equal(t, 6+2*(40+index[0]*strides[0]+index[1]*strides[1]), at)
			require.Equal(t, at, value.OffsetOf(view, 2*n))
			n++
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("memref<?x2xf16, strided<[?, 3], offset: ?>>", "3x2:-1..1")
	f.Add("memref<?xcomplex<f32>>", "1+2i,3")
	f.Add("!llvm.ptr", "4xi8:iota")
	f.Add("vector<2xui4>", "0xf,1")
	f.Fuzz(func(t *testing.T, typ, text string) {
		parsed, err := mlir.ParseType(typ)
		if err != nil || strings.Contains(text, "@") { // package npy fuzzes files
			return
		}
		spec, err := Parse(mlirvalue.Type(parsed), text, Context{})
		if err != nil || spec.Bytes > 1<<16 || value.Count(spec.view.Sizes) > 1<<16 {
			return
		}
		v := spec.Build("")
		require.True(t, value.InBounds(value.ViewOf(v)))
		shown, _ := value.Show(v)
		require.NotEmpty(t, shown)
	})
}
