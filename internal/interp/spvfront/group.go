package spvfront

import (
	"math"
	"math/bits"

	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

// Subgroup (warp) operations, and OpenCL's on a whole workgroup. The first operand of most is their scope.

var integerReductions = map[*machine.IntOp][]spv.Op{
	machine.AddI: {spv.OpGroupNonUniformIAdd, spv.OpGroupIAdd}, machine.MulI: {spv.OpGroupNonUniformIMul, spv.OpGroupIMulKHR},
	machine.MinS: {spv.OpGroupNonUniformSMin, spv.OpGroupSMin}, machine.MinU: {spv.OpGroupNonUniformUMin, spv.OpGroupUMin},
	machine.MaxS: {spv.OpGroupNonUniformSMax, spv.OpGroupSMax}, machine.MaxU: {spv.OpGroupNonUniformUMax, spv.OpGroupUMax},
	machine.AndI: {spv.OpGroupNonUniformBitwiseAnd, spv.OpGroupNonUniformLogicalAnd, spv.OpGroupBitwiseAndKHR, spv.OpGroupLogicalAndKHR},
	machine.OrI:  {spv.OpGroupNonUniformBitwiseOr, spv.OpGroupNonUniformLogicalOr, spv.OpGroupBitwiseOrKHR, spv.OpGroupLogicalOrKHR},
	machine.XorI: {spv.OpGroupNonUniformBitwiseXor, spv.OpGroupNonUniformLogicalXor, spv.OpGroupBitwiseXorKHR, spv.OpGroupLogicalXorKHR},
}

func init() {
	for o, ops := range integerReductions {
		define(func(t *translator) {
			c := machine.Combiner{Int: o, Bits: t.bitsOf(t.resultType())}
			t.reduce(c, t.Constant(int64(c.Identity())))
		}, ops...)
	}
	floatReduction := func(o *machine.FloatOp, identity float64) evaluator {
		return func(t *translator) {
			f := t.floatsOf(t.resultType())
			t.reduce(machine.Combiner{Float: o, Type: f.of}, f.number(identity))
		}
	}
	define(floatReduction(machine.AddF, 0), spv.OpGroupNonUniformFAdd, spv.OpGroupFAdd)
	define(floatReduction(machine.MulF, 1), spv.OpGroupNonUniformFMul, spv.OpGroupFMulKHR)
	define(floatReduction(machine.MinNumF, math.Inf(1)), spv.OpGroupNonUniformFMin, spv.OpGroupFMin)
	define(floatReduction(machine.MaxNumF, math.Inf(-1)), spv.OpGroupNonUniformFMax, spv.OpGroupFMax)

	// The older extensions' instructions have no scope, so their operands are counted from the end.
	last := func(t *translator) int { return len(t.args) - 1 }
	define(func(t *translator) { t.result(t.vote(machine.AndI, t.scalar(last(t)))) }, spv.OpGroupNonUniformAll, spv.OpSubgroupAllKHR, spv.OpGroupAll)
	define(func(t *translator) { t.result(t.vote(machine.OrI, t.scalar(last(t)))) }, spv.OpGroupNonUniformAny, spv.OpSubgroupAnyKHR, spv.OpGroupAny)
	define(func(t *translator) { t.result(t.allEqual(last(t))) }, spv.OpGroupNonUniformAllEqual, spv.OpSubgroupAllEqualKHR)
	define(func(t *translator) { t.result(t.ballot(t.scalar(last(t)))...) }, spv.OpGroupNonUniformBallot, spv.OpSubgroupBallotKHR)
	define(func(t *translator) { t.result(t.BroadcastFirst(t.arg(last(t)))...) }, spv.OpGroupNonUniformBroadcastFirst, spv.OpSubgroupFirstInvocationKHR)
	define(func(t *translator) {
		t.result(t.Broadcast(t.arg(last(t)-1), t.scalar(last(t)))...)
	}, spv.OpGroupNonUniformBroadcast, spv.OpSubgroupReadInvocationKHR)
	define(evalGroupBroadcast, spv.OpGroupBroadcast)
	define(func(t *translator) {
		t.result(t.CompareInts(machine.Equal, false, t.BroadcastFirst([]reg{t.LaneID()})[0], t.LaneID()))
	}, spv.OpGroupNonUniformElect)
	quadVote := func(o *machine.IntOp) evaluator {
		return func(t *translator) {
			t.result(t.SubgroupReduce(machine.Combiner{Int: o, Bits: 1}, t.scalar(0), t.lanesOfCluster(4), 1, false))
		}
	}
	define(quadVote(machine.AndI), spv.OpGroupNonUniformQuadAllKHR)
	define(quadVote(machine.OrI), spv.OpGroupNonUniformQuadAnyKHR)

	for op, source := range map[spv.Op]func(own, x int64) int64{
		spv.OpGroupNonUniformShuffle:     func(_, x int64) int64 { return x },
		spv.OpGroupNonUniformShuffleXor:  func(own, x int64) int64 { return own ^ x },
		spv.OpGroupNonUniformShuffleUp:   func(own, x int64) int64 { return own - x&math.MaxUint32 },
		spv.OpGroupNonUniformShuffleDown: func(own, x int64) int64 { return own + x&math.MaxUint32 },
		spv.OpGroupNonUniformQuadSwap:    func(own, x int64) int64 { return own ^ (x + 1) },
		spv.OpGroupNonUniformQuadBroadcast: func(own, x int64) int64 {
			if uint64(x) >= 4 {
				return -1
			}
			return own&^3 + x
		},
	} {
		define(func(t *translator) { t.shuffle(source) }, op)
	}
	define(func(t *translator) {
		mask := int64(t.SubgroupSize() - 1)
		if len(t.args) > 3 {
			mask = int64(t.clusterAt(3) - 1)
		}
		t.PromiseUniform(t.arg(2), "is given different distances within a subgroup")
		t.shuffle(func(own, x int64) int64 { return (own+x)&mask + own&^mask })
	}, spv.OpGroupNonUniformRotateKHR)

	define(func(t *translator) {
		t.PromiseUniform(t.arg(1), "is given different ballots within a subgroup")
		t.result(t.ballotBit(t.LaneID()))
	}, spv.OpGroupNonUniformInverseBallot)
	define(func(t *translator) { t.result(t.ballotBit(t.scalar(2))) }, spv.OpGroupNonUniformBallotBitExtract)
	define(evalBallotCount, spv.OpGroupNonUniformBallotBitCount)
	define(evalBallotFind, spv.OpGroupNonUniformBallotFindLSB, spv.OpGroupNonUniformBallotFindMSB)
}

// spansWorkgroup reports whether the current instruction is for the whole workgroup.
func (t *translator) spansWorkgroup() bool {
	return t.op != spv.OpSubgroupAllKHR && t.op != spv.OpSubgroupAnyKHR && t.op != spv.OpSubgroupAllEqualKHR && t.literal(0) == spv.ScopeWorkgroup
}

func (t *translator) clusterAt(i int) int {
	n := t.literal(i)
	if n < 1 || n&(n-1) != 0 || n > math.MaxInt16 {
		t.malformed("the size of a cluster, %d, is no power of two", n)
	}
	return int(n)
}

// reduce emits a reduction or a scan.
func (t *translator) reduce(c machine.Combiner, identity reg) {
	operation, workgroup := t.args[1], t.spansWorkgroup()
	first, _ := t.Known(identity)
	inclusive := operation == spv.GroupOperationInclusiveScan
	t.result(mapRegs(t.arg(2), func(x reg) reg {
		switch isScan := inclusive || operation == spv.GroupOperationExclusiveScan; {
		case isScan && workgroup:
			return t.WorkgroupScan(c, x, inclusive, uint64(first))
		case isScan:
			return t.SubgroupScan(c, x, inclusive, uint64(first))
		case operation == spv.GroupOperationClusteredReduce:
			return t.SubgroupReduce(c, x, t.lanesOfCluster(t.clusterAt(3)), 1, false)
		case operation != spv.GroupOperationReduce:
			t.unsupported("partitioned group operations")
		case workgroup:
			return t.WorkgroupReduce(c, x)
		}
		return t.SubgroupReduce(c, x, 0, 1, false)
	})...)
}

func (t *translator) vote(o *machine.IntOp, x reg) reg {
	c := machine.Combiner{Int: o, Bits: 1}
	if t.spansWorkgroup() {
		return t.WorkgroupReduce(c, x)
	}
	return t.SubgroupReduce(c, x, 0, 1, false)
}

func (t *translator) allEqual(operand int) reg {
	own, scalar := t.arg(operand), t.argType(operand).scalar
	first := t.BroadcastFirst(own)
	return t.vote(machine.AndI, t.fold(machine.AndI, mapN(len(own), func(i int) reg {
		if scalar != nil && scalar.IsFloat() {
			return t.floatsAs(scalar).compare(machine.Equal, own[i], first[i])
		}
		return t.CompareInts(machine.Equal, false, own[i], first[i])
	})))
}

func evalGroupBroadcast(t *translator) {
	if !t.spansWorkgroup() {
		t.result(t.Broadcast(t.arg(1), t.scalar(2))...)
		return
	}
	linear, stride := t.Constant(0), int64(1)
	for axis, id := range t.arg(2) {
		linear, stride = t.plus(linear, t.scaled(id, stride)), stride*int64(t.launch.Block[axis%3])
	}
	t.result(mapRegs(t.arg(1), func(x reg) reg { return t.WorkgroupBroadcast(x, linear) })...)
}

// shuffle emits the reading of the lane that a function of the own one and of the last operand gives.
func (t *translator) shuffle(source func(own, x int64) int64) {
	lane := t.IntFunction(64, func(x []int64) int64 { return source(x[0], x[1]) }, t.LaneID(), t.scalar(2))
	t.result(t.ReadLane(t.arg(1), lane)...)
}

// ballotWords is how many 32-bit words a ballot has.
const ballotWords = 4

func (t *translator) ballot(cond reg) []reg {
	return mapN(ballotWords, func(word int) reg {
		if 32*word >= t.SubgroupSize() {
			return t.Constant(0)
		}
		bit := t.Select(nil, cond, t.laneMask(machine.Equal, word, 32), t.Constant(0))
		return t.SubgroupReduce(machine.Combiner{Int: machine.OrI, Bits: 32}, bit, 0, 1, false)
	})
}

// ballotAt returns the words of an operand, with the bits of the lanes in some relations to the own one.
func (t *translator) ballotAt(operand int, holds machine.Relation) []reg {
	words := t.sized(operand, ballotWords)
	return mapN(ballotWords, func(i int) reg { return t.Int(machine.AndI, 32, words[i], t.laneMask(holds, i, 32)) })
}

const anyLane = machine.Less | machine.Equal | machine.Greater

func (t *translator) ballotBit(lane reg) reg {
	word := t.Lookup(t.sized(1, ballotWords), t.Int(machine.DivU, 32, lane, t.Constant(32)), "names a lane that no subgroup has")
	return t.Resize(t.Int(machine.ShiftRightU, 32, word, t.Int(machine.RemU, 32, lane, t.Constant(32))), 32, 1, false, 0)
}

func evalBallotCount(t *translator) {
	holds, known := map[uint32]machine.Relation{
		spv.GroupOperationReduce: anyLane, spv.GroupOperationInclusiveScan: machine.Less | machine.Equal, spv.GroupOperationExclusiveScan: machine.Less,
	}[t.args[1]]
	if !known {
		t.malformed("it is neither a reduction nor a scan")
	}
	t.result(t.IntFunction(t.bitsOf(t.resultType()), func(words []int64) (count int64) {
		for _, word := range words {
			count += int64(bits.OnesCount32(uint32(word)))
		}
		return count
	}, t.ballotAt(2, holds)...))
}

func evalBallotFind(t *translator) {
	least := t.op == spv.OpGroupNonUniformBallotFindLSB
	found := t.IntFunction(t.bitsOf(t.resultType()), func(words []int64) int64 {
		lane := -1
		for i, word := range words {
			if word != 0 && least {
				return int64(32*i + bits.TrailingZeros32(uint32(word)))
			} else if word != 0 {
				lane = 32*i + bits.Len32(uint32(word)) - 1
			}
		}
		return int64(lane)
	}, t.ballotAt(1, anyLane)...)
	t.result(t.PoisonIf(found, found, t.fromBits(value.I32, 0), "finds no bit that is set", func(lane, _ int64) bool { return lane < 0 }))
}
