package core

import (
	"math"
	"math/bits"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// everything uses each part of the syntax.
const everything = `kernel "a \"b\"" block 8x4x1 grid 2x3x4 subgroup 32 per_group 128 {
  $0 = stride "m" i64, arg 2, dim 1, multiple 16, high
  @0 = constant "table" i8, arg -1, bytes 4, init "01ff"
  @1 = workgroup "tile" f16, lanes 4, dynamic, aliased
  %0 = param $0 : i64
  %1 = group_id z : i32
  %2, %3 = load @1 %0 : f16
  %4 = atomic.umax.relaxed @1 %1, -7 : i32
  %5 = fcmp.reassoc.nnan.ninf.nsz.arcp.contract.afn.native<9> %2, 0x3c00:f16 : i1
  %6 = fma.one_rounding -0:f32, 1e+30:f32, 0x7fc00001:f32 : f32
  %7 = subgroup_reduce.fadd.partial -Inf:f64, 0, 1 : f64
  %8 = matrix_load.column_major<32> @1 0, 16 : matrix<16x8xf16, A>
  %9 = matrix_map %8 : matrix<16x8xf32, A> (%10) {
    %11 = fconvert %10 : f32
    yield %11
  }
  %12 = matrix_splat -128:i8 : matrix<8x8xi8, B>
  %13 = matrix_muladd.signed_a.signed_b %8, %12, %9 : matrix<16x8xf32, A>
  %14 = workgroup_reduce %1 : i32 (%15, %16) {
    yield %16
  }
  %17 = loop.no_wrap 3:index, true (%18, %19) {
    yield %19, %18
  } {
    %20 = if %5 {
      barrier
      yield 1:index
    } {
      yield %18
    }
    yield %20, false
  }
  exit_if %5
}
`

func TestParseReadsWhatIsPrinted(t *testing.T) {
	k, err := Parse(everything)
	require.NoError(t, err)
	assert.Equal(t, everything, k.String())

	assert.Equal(t, `a "b"`, k.Name)
	assert.Equal(t, [3]int64{2, 3, 4}, k.Grid)
	assert.Equal(t, []*Param{{Name: "m", Type: I64, Source: Stride, Arg: 2, Dim: 1, Multiple: 16, High: true}}, k.Params)
	assert.Equal(t, []*Memory{
		{Name: "table", Space: Constant, Elem: I8, Arg: -1, Bytes: 4, Init: []byte{1, 255}},
		{Name: "tile", Space: Workgroup, Elem: F16, Lanes: 4, Dynamic: true, Aliased: true},
	}, k.Memories)
	ops := k.Body.Ops
	assert.Equal(t, int64(2), ops[1].Imm)
	assert.Equal(t, UMax, ops[3].Combine)
	assert.Equal(t, int64(Less|Unordered), ops[4].Imm)
	assert.Equal(t, []*Value{k.Const(F32, 1<<31), k.Const(F32, uint64(math.Float32bits(1e30))), k.Const(F32, 0x7fc00001)}, ops[5].Args)
	assert.Equal(t, Matrix(F16, 16, 8, UseA), ops[7].Result().Type)
	for i, flags := range map[int]Flags{3: Relaxed, 4: FastMath | Native, 5: OneRounding, 6: Partial, 7: ColumnMajor, 10: SignedA | SignedB, 12: NoWrap} {
		assert.Equal(t, flags, ops[i].Flags, ops[i].Code)
	}
}

func TestEveryCodeAndFlagHasItsOwnName(t *testing.T) {
	require.Len(t, flagNames, bits.TrailingZeros(uint(endOfFlags)))
	seen := map[string]bool{"": true, "yield": true}
	names := append([]string(nil), flagNames...)
	for c := range numCodes {
		names = append(names, c.String())
	}
	for _, name := range names {
		assert.False(t, seen[name], name)
		seen[name] = true
	}
}

func TestParseErrors(t *testing.T) {
	for body, want := range map[string]string{
		"%a = frob 1 : i32":                      `line 3: unknown op or flag "frob"`,
		"%a = add %b, 1 : i32":                   "line 3: %b is not defined",
		"%a = lane_id : i32\n%a = lane_id : i32": "line 4: %a is defined twice",
		"%a = add 1, 2":                          "line 3: there are 1 names for 0 types",
		"%a = add 1, 256:i8 : i8":                `line 3: "256" is not a constant of type i8`,
		"%a = fneg 1.5:f16 : f16":                `line 3: "1.5" is not a constant of type f16`,
		"%a = add 1, 2 : i65":                    `line 3: unknown type "i65"`,
		"%a = load @m 0 : i32":                   "line 3: @m is not defined",
		"if true {\n}":                           "line 4: if takes two blocks",
		"%a = add 1, 2:i64 : i32":                "wrong types [i32 i64] -> [i32]",
	} {
		_, err := Parse("// a comment\nkernel k block 1x1x1 {\n" + body + "\n}")
		assert.ErrorContains(t, err, want)
	}
}

func TestDamagedTextNeverPanics(t *testing.T) {
	tokens := tokenPattern().FindAllString(everything, -1)
	for i := range tokens {
		before, after := strings.Join(tokens[:i], " "), strings.Join(tokens[i+1:], " ")
		assert.NotPanics(t, func() { _, _ = Parse(before + " " + after) }, "without token %d", i)
		if i < len(tokens)-1 {
			_, err := Parse(before)
			assert.Error(t, err, "cut at token %d", i)
		}
	}
}
