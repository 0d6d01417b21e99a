package spvfront

import (
	"bytes"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/interp/cformat"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

// OpenCL.std's functions of integers, of vectors and of memory.

// readingInstructions are those that only read through their pointers.
var readingInstructions = []uint32{spv.CLVloadn, spv.CLVloadHalf, spv.CLVloadHalfn, spv.CLVloadaHalfn, spv.CLPrintf, spv.CLPrefetch}

// unbounded returns the evaluator of a function of integers that does not wrap. Its result is cut to size, or saturates.
func unbounded(operands int, signed, saturates bool, eval func(r *big.Int, x []*big.Int)) evaluator {
	return intFunction(operands, func(n uint, words []int64) int64 {
		exact := func(word int64) *big.Int {
			if signed {
				return big.NewInt(word)
			}
			return new(big.Int).SetUint64(unsigned(word, n))
		}
		x, r := make([]*big.Int, len(words)), new(big.Int)
		for i, word := range words {
			x[i] = exact(word)
		}
		eval(r, x)
		switch least, greatest := limits(n, signed); {
		case saturates && r.Cmp(exact(least)) < 0:
			return least
		case saturates && r.Cmp(exact(greatest)) > 0:
			return greatest
		}
		return int64(r.And(r, new(big.Int).SetUint64(^uint64(0))).Uint64())
	})
}

func init() {
	set := extended[spv.OpenCLSet]
	for _, row := range []struct {
		signed, unsigned uint32
		operands         int
		saturates        bool
		eval             func(r *big.Int, x []*big.Int)
	}{
		{spv.CLSAbsDiff, spv.CLUAbsDiff, 2, false, func(r *big.Int, x []*big.Int) { r.Abs(r.Sub(x[0], x[1])) }},
		{spv.CLSAddSat, spv.CLUAddSat, 2, true, func(r *big.Int, x []*big.Int) { r.Add(x[0], x[1]) }},
		{spv.CLSSubSat, spv.CLUSubSat, 2, true, func(r *big.Int, x []*big.Int) { r.Sub(x[0], x[1]) }},
		{spv.CLSMadSat, spv.CLUMadSat, 3, true, func(r *big.Int, x []*big.Int) { r.Add(r.Mul(x[0], x[1]), x[2]) }},
		{spv.CLSHadd, spv.CLUHadd, 2, false, func(r *big.Int, x []*big.Int) { r.Rsh(r.Add(x[0], x[1]), 1) }},
		{spv.CLSRhadd, spv.CLURhadd, 2, false, func(r *big.Int, x []*big.Int) { r.Rsh(r.Add(r.Add(x[0], x[1]), big.NewInt(1)), 1) }},
	} {
		set[row.signed], set[row.unsigned] = unbounded(row.operands, true, row.saturates, row.eval), unbounded(row.operands, false, row.saturates, row.eval)
	}
	multiplyAdd := func(product *machine.IntOp) evaluator {
		return onInts(3, func(t *translator, n uint, x []reg) reg {
			return t.Int(machine.AddI, n, t.Int(product, n, x[0], x[1]), x[2])
		})
	}
	upsample := intFunction(2, func(n uint, x []int64) int64 { return x[0]<<(n/2) | int64(unsigned(x[1], max(n/2, 1))) })
	maps.Copy(set, map[uint32]evaluator{
		spv.CLSAbs: unaryInt(machine.AbsI), spv.CLUAbs: func(t *translator) { t.result(t.arg(0)...) },
		spv.CLClz: unaryInt(machine.LeadingZeros), spv.CLCtz: unaryInt(machine.TrailingZeros), spv.CLPopcount: unaryInt(machine.PopCount),
		spv.CLSMin: intOp(machine.MinS), spv.CLUMin: intOp(machine.MinU), spv.CLSMax: intOp(machine.MaxS), spv.CLUMax: intOp(machine.MaxU),
		spv.CLSClamp: clampInts(true), spv.CLUClamp: clampInts(false),
		spv.CLSMulHi: intOp(machine.MulHighS), spv.CLUMulHi: intOp(machine.MulHighU),
		spv.CLSMadHi: multiplyAdd(machine.MulHighS), spv.CLUMadHi: multiplyAdd(machine.MulHighU),
		spv.CLSMul24: multiply24(2, true), spv.CLUMul24: multiply24(2, false),
		spv.CLSMad24: multiply24(3, true), spv.CLUMad24: multiply24(3, false),
		spv.CLSUpsample: upsample, spv.CLUUpsample: upsample,
		spv.CLRotate: intFunction(2, func(n uint, x []int64) int64 {
			by := uint(x[1]) % n
			return x[0]<<by | int64(unsigned(x[0], n)>>(n-by))
		}),
		spv.CLBitselect: evalBitselect, spv.CLSelect: evalSelectByMask,
		spv.CLShuffle: shuffleByMask(1), spv.CLShuffle2: shuffleByMask(2),
		spv.CLPrefetch: func(*translator) {}, spv.CLPrintf: evalPrintf,

		spv.CLVloadn: vectorLoad(false), spv.CLVloadHalf: vectorLoad(false), spv.CLVloadHalfn: vectorLoad(false), spv.CLVloadaHalfn: vectorLoad(true),
		spv.CLVstoren: vectorStore(false), spv.CLVstoreHalf: vectorStore(false), spv.CLVstoreHalfR: vectorStore(false),
		spv.CLVstoreHalfn: vectorStore(false), spv.CLVstoreHalfnR: vectorStore(false), spv.CLVstoreaHalfn: vectorStore(true), spv.CLVstoreaHalfnR: vectorStore(true),
	})
}

// multiply24 returns the evaluator of mul24 or mad24. Of factors past 24 bits, a device may take all or only the low ones.
func multiply24(operands int, signed bool) evaluator {
	return onInts(operands, func(t *translator, n uint, x []reg) reg {
		low := mapRegs(x[:2], func(x reg) reg { return t.Resize(t.Resize(x, n, 24, signed, 0), 24, n, signed, 0) })
		result := t.Either(nil, t.Int(machine.MulI, n, x[0], x[1]), t.Int(machine.MulI, n, low[0], low[1]))
		if operands == 3 {
			result = t.Int(machine.AddI, n, result, x[2])
		}
		return result
	})
}

// scalarIn returns the scalar type of a type that has to be made of numbers.
func (t *translator) scalarIn(y *typ) *value.Type {
	if y.scalar == nil || y.scalar == value.I1 {
		t.malformed("a type is not made of numbers")
	}
	return y.scalar
}

func evalBitselect(t *translator) {
	scalar := t.scalarIn(t.resultType())
	word, n := value.Int(scalar.Bits, value.Signless), uint(scalar.Bits)
	t.elementwise(3, func(x []reg) reg {
		x = t.Bitcast(x, scalar, word)
		mixed := t.Int(machine.OrI, n, t.Int(machine.AndI, n, x[0], t.not(n, x[2])), t.Int(machine.AndI, n, x[1], x[2]))
		return t.Bitcast([]reg{mixed}, word, scalar)[0]
	})
}

// evalSelectByMask tests a scalar against zero, and a vector's components by their top bits.
func evalSelectByMask(t *translator) {
	holds := machine.Less
	if t.resultType().elem == nil {
		holds |= machine.Greater
	}
	t.elementwise(3, func(x []reg) reg {
		return t.Select(t.resultType().scalar, t.CompareInts(holds, true, x[2], t.Constant(0)), x[1], x[0])
	})
}

func shuffleByMask(vectors int) evaluator {
	return func(t *translator) {
		var all []reg
		for i := range vectors {
			all = append(all, t.arg(i)...)
		}
		t.result(mapRegs(t.arg(vectors), func(index reg) reg {
			return t.Lookup(all, t.Int(machine.AndI, 64, index, t.Constant(int64(len(all)-1))), outsideVector)
		})...)
	}
}

// elementAt returns the type that an operand points to. Where an array has decayed, clang leaves the type of the array.
func (t *translator) elementAt(operand int) *typ {
	y := t.pointeeOf(t.argType(operand))
	for y.op == spv.OpTypeArray {
		y = y.elem
	}
	return y
}

// vectorAt returns the address of the n scalars that the operands from a position on name: an offset, in such vectors, and a pointer.
func (t *translator) vectorAt(first, n int, aligned bool) machine.Address {
	scalar, step := t.scalarIn(t.elementAt(first+1)), int64(n)
	if aligned && n == 3 {
		step = 4
	}
	if n == 0 {
		t.malformed("an operand is empty")
	}
	return t.address(t.advanced(t.pointerOf(t.args[first+1]), t.scalar(first), step*int64(scalar.Size())), 0, scalar, n, access{})
}

func vectorLoad(aligned bool) evaluator {
	return func(t *translator) {
		y := t.resultType()
		at, regs := t.vectorAt(0, t.size(y), aligned), t.Temps(t.size(y))
		if t.Transfer(machine.Load, at, regs); at.Elem == value.F16 && y.scalar != value.F16 {
			regs = mapRegs(regs, func(x reg) reg { return t.convert(x, value.F16, t.floatOf(y), machine.ToNearestEven, true) })
		}
		t.result(regs...)
	}
}

func vectorStore(aligned bool) evaluator {
	return func(t *translator) {
		regs, y, mode := t.arg(0), t.argType(0), machine.ToNearestEven
		at := t.vectorAt(1, len(regs), aligned)
		if len(t.args) > 3 {
			mode = roundings[t.args[3]%4]
		}
		if at.Elem == value.F16 && y.scalar != value.F16 {
			regs = mapRegs(regs, func(x reg) reg { return t.convert(x, t.floatOf(y), value.F16, mode, true) })
		}
		t.Transfer(machine.Store, at, regs)
	}
}

// stringAt returns the constant string that an operand points to.
func (t *translator) stringAt(operand int) string {
	p := t.pointerOf(t.word(operand))
	at, known := t.Known(t.byteOf(p))
	data := t.constantData[p.mem]
	if !known || at < 0 || at >= int64(len(data)) {
		t.unsupported("printf with a string that is not a literal")
	}
	text, _, _ := bytes.Cut(data[at:], []byte{0})
	return string(text)
}

func evalPrintf(t *translator) {
	format := t.stringAt(0)
	var args []machine.Printed
	for i := 1; i < len(t.args); i++ {
		switch y := t.argType(i); {
		case y.op == spv.OpTypePointer && strings.Contains(format, "%s"):
			format = strings.Replace(format, "%s", strings.ReplaceAll(t.stringAt(i), "%", "%%"), 1)
		case y.op == spv.OpTypePointer:
			args = append(args, machine.Printed{Type: value.I64, Regs: []reg{t.addressOf(t.arg(i))}})
		default:
			args = append(args, machine.Printed{Type: value.Vector([]int64{y.scalars}, t.scalarIn(y)), Regs: slices.Clone(t.arg(i))})
		}
	}
	t.Print(&machine.Statement{Site: t.site, Format: func(r machine.Record) string { return cformat.Sprintf(format, r.Args) }}, args)
	t.result(t.Constant(0))
}
