package machine

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFastMathLoopsKeepToTheGeneralRule(t *testing.T) {
	const trials = 20000
	random, b := rand.New(rand.NewPCG(5, 5)), &Builder{}
	loose := FastMath{Reassoc: true, Contract: true, NoNaN: true, NoSignedZero: true}
	strict := loose
	strict.Reassoc = false
	newWorker := func() *worker {
		return &worker{noErrs: []float64{0}, leftLanes: lanes{0}, regs: []reg{{bits: []uint64{0}}, {bits: []uint64{0}}, {bits: []uint64{0}}}}
	}
	for name, op := range map[string]*FloatOp{"add": AddF, "sub": SubF, "mul": MulF, "fma": FMA} {
		r := &regrouping{&deferral{0, 1, 2}, op, b.withFastMath(op, strict, nil), b.withFastMath(op, loose, nil), [3]bool{true, true, op == FMA}}
		loop, taken := fastWith(op, loose, r), 0
		for range trials {
			var regs [4]reg
			var args [3]approx
			for i := range regs {
				regs[i].bits = []uint64{0}
				if i == 3 || i == 2 && op != FMA {
					continue
				}
				x := []float32{randomFloat(random), float32(random.NormFloat64()), float32(random.IntN(7) - 3)}[random.IntN(3)]
				regs[i].set(0, scalar{bits: uint64(math.Float32bits(x)), err: math.Abs(float64(x)) * 0x1p-20 * float64(random.IntN(3)/2)})
				args[i] = single.operand(regs[i].bits[0], regs[i].get(0).err)
			}
			if !loop(newWorker(), &regs[3], &regs[0], &regs[1], &regs[2], lanes{0}) {
				continue
			}
			taken++
			got, want := regs[3].get(0), single.scalar(r.apply(newWorker(), 0, single, args[0], args[1], args[2]))
			require.Equal(t, want.bits, got.bits, "%s of %v", name, args)
			require.GreaterOrEqual(t, got.err, want.err, "%s of %v", name, args)
			terms := math.Abs(single.decode(want.bits)) + math.Abs(args[2].v) + want.err
			require.LessOrEqual(t, got.err, want.err+3*singleUlp*terms+single.minNormal, "%s of %v", name, args)
		}
		assert.Greater(t, taken, trials/2, name)
	}
}

// A lane that is alone is never done by the assembly.
func TestFastMathLanesAreTheSameTogetherAndAlone(t *testing.T) {
	const width, trials = 10, 4000
	random, b := rand.New(rand.NewPCG(6, 6)), &Builder{}
	loose := FastMath{Reassoc: true, Contract: true, NoNaN: true, NoSignedZero: true}
	strict := loose
	strict.Reassoc = false
	newReg := func() reg { return reg{bits: make([]uint64, width)} }
	newWorker := func() *worker {
		return &worker{noErrs: make([]float64, width), leftLanes: make(lanes, width), regs: []reg{newReg(), newReg(), newReg()}}
	}
	all, infinity := lanes{1, 2, 3, 4, 5, 6, 7, 8, 9}, float32(math.Inf(1))
	for _, op := range []*FloatOp{AddF, SubF, MulF, FMA} {
		taken := 0
		for range trials {
			computed := [3]bool{random.IntN(4) > 0, random.IntN(4) > 0, op == FMA}
			loop := fastWith(op, loose, &regrouping{&deferral{0, 1, 2}, op, b.withFastMath(op, strict, nil), b.withFastMath(op, loose, nil), computed})
			args := [3]reg{newReg(), newReg(), newReg()}
			for i := range args {
				for _, l := range all {
					x, e := float32(random.NormFloat64()), random.Float64()*0x1p-20*float64(random.IntN(2))
					switch random.IntN(60) {
					case 0:
						x = randomFloat(random)
					case 1:
						x = []float32{0, 1, -3, 0x1p-60, 0x1p60, 0x1p-61, 0x1p61, infinity, infinity - infinity}[random.IntN(9)]
					case 2:
						x = f32(args[0].bits[l]) * float32(1-2*random.IntN(2))
					case 3:
						e = []float64{single.tiny, 0x1p17, 0x1p18, infinite}[random.IntN(4)]
					}
					if i < 2 || op == FMA {
						args[i].set(l, scalar{bits: uint64(math.Float32bits(x)), err: e})
					}
				}
			}
			together, alone, ok := newReg(), newReg(), true
			for i := range all {
				ok = loop(newWorker(), &alone, &args[0], &args[1], &args[2], all[i:i+1]) && ok
			}
			require.Equal(t, ok, loop(newWorker(), &together, &args[0], &args[1], &args[2], all), "%v", args)
			if ok {
				taken++
				require.Equal(t, alone, together, "%v", args)
			}
		}
		assert.Greater(t, taken, trials/3)
	}
}
