package numeric

import (
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile/core"
)

var intTypes = []core.Type{core.Bool, core.Int(2), core.Int(5), core.I8, core.I16, core.Int(31), core.I32, core.Int(33), core.Int(63), core.I64}

func integer(t core.Type, bits uint64, signed bool) *big.Int {
	if signed {
		return big.NewInt(t.Signed(bits))
	}
	return new(big.Int).SetUint64(bits & t.Mask())
}

func lowBits(t core.Type, n *big.Int) uint64 {
	return new(big.Int).And(n, integer(t, t.Mask(), false)).Uint64()
}

// integers returns edge values, and n random ones of all lengths.
func integers(t core.Type, n int) []uint64 {
	sign := signBit(t)
	list := []uint64{0, 1, 2, 3, 31, 32, 33, uint64(t.Bits - 1), t.Mask(), t.Mask() - 1, sign, sign - 1, sign + 1, 1<<32 - 1, 1 << 32, 0x8000ffff, 0x8000ffff << 32}
	random := rand.New(rand.NewPCG(9, 10))
	for range n {
		x := random.Uint64() >> random.IntN(64)
		list = append(list, x, -x)
	}
	for i := range list {
		list[i] &= t.Mask()
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// exactInteger computes an op with unbounded integers; nil stands for undefined.
func exactInteger(code core.Code, t core.Type, xBits, yBits uint64) *big.Int {
	signed := slices.Contains([]core.Code{core.SMulHigh, core.SDiv, core.SRem, core.AShr, core.SMin, core.SMax, core.IPowI, core.Abs, core.SLt, core.SLe}, code)
	x, y, z, width := integer(t, xBits, signed), integer(t, yBits, signed), new(big.Int), uint(t.Bits)
	pick := func(first bool, then, otherwise *big.Int) *big.Int {
		if first {
			return then
		}
		return otherwise
	}
	truth := func(holds bool) *big.Int { return pick(holds, big.NewInt(1), z) }
	switch code {
	case core.UDiv, core.SDiv, core.URem, core.SRem:
		if yBits == 0 || code == core.SDiv && xBits == signBit(t) && yBits == t.Mask() {
			return nil
		}
		quotient, rest := z.QuoRem(x, y, new(big.Int))
		return pick(code == core.UDiv || code == core.SDiv, quotient, rest)
	case core.Shl, core.LShr, core.AShr:
		if yBits >= uint64(width) {
			return nil
		}
		return pick(code == core.Shl, z.Lsh(x, uint(yBits)), x.Rsh(x, uint(yBits)))
	case core.IPowI:
		if y.Sign() < 0 && x.BitLen() != 1 {
			return pick(xBits == 0, nil, z)
		}
		return z.Exp(integer(t, xBits, false), y.Abs(y), new(big.Int).Lsh(big.NewInt(1), width))
	case core.Add:
		return z.Add(x, y)
	case core.Sub:
		return z.Sub(x, y)
	case core.Mul:
		return z.Mul(x, y)
	case core.UMulHigh, core.SMulHigh:
		return z.Rsh(z.Mul(x, y), width)
	case core.And:
		return z.And(x, y)
	case core.Or:
		return z.Or(x, y)
	case core.Xor:
		return z.Xor(x, y)
	case core.UMin, core.SMin:
		return pick(x.Cmp(y) < 0, x, y)
	case core.UMax, core.SMax:
		return pick(x.Cmp(y) > 0, x, y)
	case core.Abs:
		return z.Abs(x)
	case core.Clz:
		return z.SetInt64(int64(t.Bits) - int64(x.BitLen()))
	case core.Ctz:
		return z.SetInt64(int64(min(bits.TrailingZeros64(xBits), int(width))))
	case core.PopCount:
		return z.SetInt64(int64(bits.OnesCount64(xBits)))
	case core.Eq, core.Ne:
		return truth((x.Cmp(y) == 0) == (code == core.Eq))
	case core.ULt, core.SLt:
		return truth(x.Cmp(y) < 0)
	}
	return truth(x.Cmp(y) <= 0)
}

func TestIntegerOps(t *testing.T) {
	for code := core.Add; code <= core.SLe; code++ {
		for _, typ := range intTypes {
			result, args := typ, []core.Type{typ, typ}
			if code.IsIntCompare() {
				result = core.Bool
			}
			if core.Abs <= code && code <= core.PopCount {
				args = args[:1]
			}
			inputs := integers(typ, 10)
			for _, d := range []driver{generous, minimal} {
				run := d.op(t, core.Op{Code: code}, result, args...)
				for _, x := range inputs {
					for _, y := range inputs {
						if want := exactInteger(code, typ, x, y); want != nil && lowBits(result, want) != run(x, y) {
							require.Failf(t, "wrong result", "%s: %s %s %#x, %#x gave %#x, want %#x", d.name, code, typ, x, y, run(x, y), want)
						}
					}
				}
			}
		}
	}
}

func TestPairDivisionAtMultiples(t *testing.T) {
	run, random := minimal.op(t, core.Op{Code: core.UDiv}, core.I64, core.I64, core.I64), rand.New(rand.NewPCG(11, 12))
	for range 10000 {
		y := max(random.Uint64()>>random.IntN(64), 1)
		multiple := random.Uint64() / y * y
		for _, x := range []uint64{multiple, multiple - 1, multiple + y - 1} {
			require.Equal(t, x/y, run(x, y), "%#x / %#x", x, y)
		}
	}
}

func TestResizing(t *testing.T) {
	for _, from := range intTypes {
		for _, to := range intTypes {
			for _, signed := range []bool{false, true} {
				for _, d := range drivers {
					run := d.compile(t, []core.Type{from}, func(b *core.Builder, args []*core.Value) *core.Value { return b.Resize(args[0], to, signed) })
					for _, x := range integers(from, 4) {
						require.Equal(t, lowBits(to, integer(from, x, signed)), run(x), "%s: %s to %s", d.name, from, to)
					}
				}
			}
		}
	}
}

func TestSplitAndJoin(t *testing.T) {
	const pattern = 0x0123456789abcdef
	for _, whole := range []core.Type{core.I8, core.I16, core.BF16, core.I32, core.F32, core.I64, core.F64} {
		for _, part := range []core.Type{core.Bool, core.Int(4), core.I8, core.F16, core.BF16, core.I32, core.F32} {
			if part.Bits >= whole.Bits {
				continue
			}
			for _, d := range drivers {
				rotate := d.compile(t, []core.Type{whole}, func(b *core.Builder, args []*core.Value) *core.Value {
					parts := b.Split(args[0], part)
					return b.Emit(core.Join, whole, slices.Concat(parts[1:], parts[:1])...)
				})
				x := pattern & whole.Mask()
				assert.Equal(t, (x>>part.Bits|x<<(whole.Bits-part.Bits))&whole.Mask(), rotate(x), "%s: %s in %s", d.name, whole, part)
			}
		}
	}
}

func TestEmulatedValuesCrossControlFlow(t *testing.T) {
	run := minimal.compile(t, []core.Type{core.I64, core.I8}, func(b *core.Builder, args []*core.Value) *core.Value {
		return b.For(core.ULt, b.Int(core.I8, 0), args[1], b.Int(core.I8, 1), args[:1], func(i *core.Value, carried []*core.Value) []*core.Value {
			return b.If(b.Resize(i, core.Bool, false),
				func() []*core.Value { return []*core.Value{b.BinaryInt(core.Mul, carried[0], 1000)} },
				func() []*core.Value { return carried })
		})[0]
	})
	assert.Equal(t, uint64(7_000_000_000_000_000), run(7, 10))
}

func TestNarrowAccessesStayNextToTheirConversions(t *testing.T) {
	k := oneOp(core.Op{Code: core.Add}, core.I8, 2)
	b := core.NewBuilder(k)
	b.Store(k.Memories[0], b.Int(core.I64, 0), k.Body.Ops[2].Result())
	minimal.legalize(t, k)
	var codes []core.Code
	k.Body.Walk(func(op *core.Op) { codes = append(codes, op.Code) })
	assert.Equal(t, []core.Code{core.Load, core.ZExt, core.Load, core.ZExt, core.Add, core.And, core.Trunc, core.Store}, codes)
}

func TestWhatCannotBeEmulatedIsRefused(t *testing.T) {
	require.ErrorContains(t, SplitInt64(oneOp(core.Op{Code: core.Abs}, core.I64, 1), minimal.target), "an op needs the type i64")
}
