package collective

import (
	"cmp"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// findWholeSubgroups clears the Partial flag of the reductions that are in
// subgroup-uniform control flow.
func (l *legalizer) findWholeSubgroups() {
	if l.size == 0 || !l.kernel.Body.Contains(func(op *core.Op) bool { return op.Flags.Has(core.Partial) }) {
		return
	}
	u := analyzeUniformity(l.kernel, l.size)
	var visit func(block *core.Block)
	visit = func(block *core.Block) {
		for _, op := range block.Ops {
			op.Flags &^= core.Partial
			if op.Code == core.If && u.isUniform(op.Args[0]) || op.Code == core.Loop && u.isUniform(op.Blocks[0].Yield[0]) {
				visit(op.Blocks[0])
				visit(op.Blocks[1])
			}
		}
	}
	visit(l.kernel.Body)
}

// reduceActive is reduceCluster over just the active lanes. Inactive lanes cannot
// forward partial results, so unless one instruction does it, each lane reads its whole
// cluster and skips the inactive ones.
func (l *legalizer) reduceActive(b *core.Builder, r reduction, v *core.Value, size, stride int) *core.Value {
	if size == 0 {
		stride = 1
	}
	span := cmp.Or(size, l.size) * stride
	switch {
	case l.size == 0 || size == 1 || stride == 1 && span < l.hardware && l.reduces(r, false):
		return l.reduceCluster(b, r, v, size, stride)
	case stride == 1 && span == l.hardware && l.reduces(r, true):
		return hardwareReduce(b, r, v, 0)
	}
	cluster := func(self *core.Value) (members []*core.Value) {
		first := b.BinaryInt(core.And, self, ^int64(span-stride))
		for offset := 0; offset < min(span, l.kernel.Invocations()); offset += stride {
			members = append(members, b.BinaryInt(core.Add, first, int64(offset)))
		}
		return members
	}
	var lanes, active, values []*core.Value
	if span <= l.hardware && l.shuffles() && l.reduces(unionOfBits, true) {
		lane := l.id(b, core.LaneID, l.hardware)
		lanes, active = cluster(lane), l.activeInHardware(b, lane)
		for _, source := range lanes {
			values = append(values, HardwareShuffle(b, core.Shuffle, v, source))
		}
	} else {
		lane := l.id(b, core.LaneID, l.size)
		lanes, active = cluster(lane), l.activeInMemory(b, lane)
		values = l.exchange(b, v, cluster(b.LinearID())...)
	}
	total := r.identity(b)
	for i, lane := range lanes {
		total = r.joinIf(b, holdsLane(b, active, lane), total, values[i])
	}
	return total
}

// A set of lanes is a ballot: a list of words, with a bit for each lane.
const lanesPerWord = 32

var unionOfBits = reduction{written: core.Or, elem: core.I32, code: core.Or, work: core.I32}

// placeOfLane returns the word of a set that stands for a lane, and its bit there.
func placeOfLane(b *core.Builder, lane *core.Value) (word, bit *core.Value) {
	return b.BinaryInt(core.LShr, lane, log2(lanesPerWord)),
		b.Binary(core.Shl, b.Int(core.I32, 1), b.BinaryInt(core.And, lane, lanesPerWord-1))
}

func holdsLane(b *core.Builder, set []*core.Value, lane *core.Value) *core.Value {
	word, bit := placeOfLane(b, lane)
	bits := set[0]
	for i := 1; i < len(set); i++ {
		bits = b.Select(b.BinaryInt(core.Eq, word, int64(i)), set[i], bits)
	}
	return b.BinaryInt(core.Ne, b.Binary(core.And, bits, bit), 0)
}

// activeInHardware returns the set of the hardware subgroup's active lanes.
func (l *legalizer) activeInHardware(b *core.Builder, lane *core.Value) []*core.Value {
	word, bit := placeOfLane(b, lane)
	set := make([]*core.Value, ceilDiv(l.hardware, lanesPerWord))
	for i := range set {
		own := b.Select(b.BinaryInt(core.Eq, word, int64(i)), bit, b.Int(core.I32, 0))
		set[i] = hardwareReduce(b, unionOfBits, own, 0)
	}
	return set
}

// activeInMemory returns the set of the active lanes of the kernel's subgroup. A
// subgroup barrier has to follow before it runs again.
func (l *legalizer) activeInMemory(b *core.Builder, lane *core.Value) []*core.Value {
	set, m := make([]*core.Value, ceilDiv(l.size, lanesPerWord)), l.newMemory("active")
	m.Bytes = 4 * int64(len(set)*ceilDiv(l.kernel.Invocations(), l.size))
	first := b.BinaryInt(core.Mul, l.id(b, core.SubgroupID, l.size), int64(len(set)))
	update := func(combine core.Code, index, bits *core.Value) {
		b.Append(&core.Op{Code: core.Atomic, Combine: combine, Flags: core.Relaxed, Mem: m, Args: []*core.Value{index, bits}}, core.I32)
	}
	for i := range set {
		update(core.Invalid, b.BinaryInt(core.Add, first, int64(i)), b.Int(core.I32, 0)) // an exchange, since the lanes' stores would race
	}
	barrier(b, core.SubgroupBarrier)
	word, bit := placeOfLane(b, lane)
	update(core.Or, b.Binary(core.Add, first, word), bit)
	barrier(b, core.SubgroupBarrier)
	for i := range set {
		set[i] = b.Load(m, core.I32, b.BinaryInt(core.Add, first, int64(i)))
	}
	return set
}
