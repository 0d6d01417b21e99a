package mlir

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/x448/float16"
	"pgregory.net/rapid"
)

var scalarTypes = rapid.SampledFrom([]*Type{I1, IntType(3), I8, SignedIntType(16, Signed), SignedIntType(64, Unsigned), I64, Index, F16, BF16, F32, F64})

func drawBits(t *rapid.T, scalar *Type) uint64 {
	return IntAttr{scalar, rapid.Int64().Draw(t, "bits")}.Bits()
}

func drawExpr(t *rapid.T, depth int) *AffineExpr {
	kind := ExprKind(rapid.IntRange(0, int(ExprCeilDiv)).Draw(t, "kind"))
	switch {
	case kind == ExprConst || depth == 0:
		return constExpr(rapid.Int64Range(-9, 9).Draw(t, "constant"))
	case kind == ExprDim || kind == ExprSymbol:
		return &AffineExpr{Kind: kind, Value: rapid.Int64Range(0, 1).Draw(t, "input")}
	case kind == ExprAdd:
		return binaryExpr(kind, drawExpr(t, depth-1), drawExpr(t, depth-1))
	}
	return binaryExpr(kind, drawExpr(t, depth-1), drawExpr(t, 0))
}

func drawAttr(t *rapid.T, depth int) Attr {
	scalar := scalarTypes.Draw(t, "type")
	shape := rapid.SliceOfN(rapid.Int64Range(1, 3), 1, 3).Draw(t, "shape")
	switch kind := rapid.IntRange(0, 7).Draw(t, "kind"); {
	case kind == 0:
		return StringAttr(rapid.SliceOf(rapid.Byte()).Draw(t, "text"))
	case kind == 1:
		return SymbolRefAttr(rapid.SliceOfN(rapid.String(), 1, 2).Draw(t, "names"))
	case kind == 2:
		dense := &DenseAttr{Type: VectorType(shape, scalar)}
		for range dense.Type.NumElements() {
			dense.Bits = append(dense.Bits, drawBits(t, scalar))
		}
		return dense
	case kind == 3:
		return &AffineMap{2, 2, []*AffineExpr{drawExpr(t, 4)}}
	case kind == 4:
		return MemRefType(append(slices.Clone(shape), Dynamic), scalar, &StridedLayout{append(shape, 1), Dynamic}, IntAttr{I64, 3})
	case kind == 5 && depth > 0:
		return ArrayAttr{drawAttr(t, depth-1), DictAttr{{rapid.String().Draw(t, "name"), drawAttr(t, depth-1)}}}
	case scalar.IsFloat():
		return FloatAttr{scalar, drawBits(t, scalar)}
	}
	return IntAttr{scalar, extend(drawBits(t, scalar), scalar)}
}

func TestAttributesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := drawAttr(t, 3)
		got, err := ParseAttr(want.String())
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}

var token = regexp.MustCompile(`[%^@]?[\w.]+|\S`)

// Swapping tokens reaches the verifier far more often than changing bytes does.
func TestMutantsAreRefusedOrRoundTrip(t *testing.T) {
	var texts []string
	for path, text := range readFiles(t, "valid/*.mlir") {
		texts = append(texts, text, PrintGeneric(mustParse(t, path, text)))
	}
	slices.Sort(texts)
	for _, text := range texts {
		places := token.FindAllStringIndex(text, -1)
		rapid.Check(t, func(t *rapid.T) {
			spread := rapid.Uint64().Draw(t, "seed") * 0x9E3779B97F4A7C15
			at := places[spread>>40%uint64(len(places))]
			other := at
			for i := range places { // the next token of the same class
				if other = places[(spread>>16+uint64(i))%uint64(len(places))]; tokenClass(text[other[0]]) == tokenClass(text[at[0]]) {
					break
				}
			}
			if m, err := Parse("mutant", text[:at[0]]+text[other[0]:other[1]]+text[at[1]:]); err == nil {
				mustParse(t, "custom form", Print(m))
				mustParse(t, "generic form", PrintGeneric(m))
			}
		})
	}
}

func tokenClass(c byte) int {
	switch {
	case isDigit(c):
		return -2
	case isIdentStart(c):
		return -3
	}
	return strings.IndexByte("%^@", c)
}

func TestHalfRounding(t *testing.T) {
	for bits := range uint64(1 << 16) {
		exact := float16.Frombits(uint16(bits)).Float32()
		if math.IsNaN(float64(exact)) {
			continue
		}
		require.Equal(t, math.Float64bits(float64(exact)), math.Float64bits(FloatAttr{F16, bits}.Float64()))
		for _, ulps := range []uint32{0, 0xFFF, 0x1000, 0x1001} {
			if near := math.Float32frombits(math.Float32bits(exact) + ulps); !math.IsNaN(float64(near)) {
				require.Equal(t, uint64(float16.Fromfloat32(near).Bits()), NewFloatAttr(F16, float64(near)).Bits)
			}
		}
	}
}
