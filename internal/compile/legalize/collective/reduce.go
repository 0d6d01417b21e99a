package collective

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/target"
)

// gpu.subgroup_reduce is one instruction, also for a cluster where the device has clustered ops, and else a shuffle for
// each halving. gpu.all_reduce reduces in each hardware subgroup, and after a barrier every subgroup reduces their
// results. In a loop that has no other barrier, it takes a second one.
//
// A gpu.subgroup_reduce without uniform leaves out the lanes that do not reach it. Where some might not, and no one
// instruction does the reduction, each lane reads its whole cluster.
//
// Sums and products of f16, bf16 and the small floats are made in f32 and rounded once. Float minimum and maximum
// compare integer keys, which gives NaN and -0 the place that MLIR defines.

const (
	// fanIn is the most partial results that an invocation reads and joins itself.
	fanIn = 8
	// maxOwnBytes bounds the workgroup memory that reductions take to save barriers.
	maxOwnBytes = 512
)

// reduces reports whether one instruction does a reduction, over a whole hardware
// subgroup or over clusters of adjacent lanes.
func (l *legalizer) reduces(r reduction, whole bool) bool {
	t := l.target
	switch {
	case r.region != nil, l.hardware == 1, r.work == core.F64 && l.kernel.SoftFloat64:
		return false
	case r.work == core.I64 && (!t.Has(target.Int64) || !t.HasFeature("shaderSubgroupExtendedTypes")):
		return false
	case whole:
		return t.Has(target.GroupNonUniformArithmetic)
	}
	return t.Has(target.GroupNonUniformClustered)
}

// onIntegers reports whether the lanes exchange integers, as they do for a float minimum too.
func (r reduction) onIntegers() bool { return r.region == nil && r.work.IsInt() }

// ReducesIntegersDivergently reports whether a kernel reduces integers over lanes, and has
// a subgroup op in control flow that is not provably uniform in the workgroup.
func ReducesIntegersDivergently(k *core.Kernel) bool {
	return k.Body.Contains(func(op *core.Op) bool {
		return (op.Code == core.SubgroupReduce || op.Code == core.WorkgroupReduce) && reductionOf(op).onIntegers()
	}) && !subgroupOpsAreUniform(k, 0)
}

func hardwareReduce(b *core.Builder, r reduction, v *core.Value, cluster int) *core.Value {
	args := []*core.Value{v, b.Int(core.I32, int64(cluster)), b.Int(core.I32, 1)}
	return b.Append(&core.Op{Code: core.SubgroupReduce, Combine: r.code, Args: args}, v.Type).Result()
}

// reduceCluster reduces over size lanes that are stride apart, or over the whole
// subgroup if size is 0: in the hardware's subgroups as far as they go, and then
// through memory.
func (l *legalizer) reduceCluster(b *core.Builder, r reduction, v *core.Value, size, stride int) *core.Value {
	if l.size == 0 {
		return hardwareReduce(b, r, v, size)
	}
	if size == 0 {
		size, stride = l.size, 1
	}
	span := size * stride
	v, done := l.reduceInHardware(b, r, v, stride, min(span, l.hardware))
	if done >= span {
		return v
	}
	first := b.BinaryInt(core.And, b.LinearID(), ^int64(span-stride))
	var sources []*core.Value
	for offset := 0; offset < min(span, l.kernel.Invocations()); offset += done {
		sources = append(sources, b.BinaryInt(core.Add, first, int64(offset)))
	}
	partials := l.exchange(b, v, sources...)
	v = partials[0]
	for i := 1; i < len(partials); i++ {
		v = r.joinIf(b, l.exists(b, sources[i], span), v, partials[i])
	}
	return v
}

// exists tests whether a linear id, which lies in this invocation's aligned group of
// span ids, is inside the workgroup.
func (l *legalizer) exists(b *core.Builder, id *core.Value, span int) *core.Value {
	n := l.kernel.Invocations()
	if n%span == 0 {
		return b.Bool(true)
	}
	return b.BinaryInt(core.ULt, id, int64(n))
}

// reduceInHardware reduces over the lanes that are a multiple of stride apart in an
// aligned group of span. It returns the span that it has covered, which is only the
// stride if the target has no instruction for it.
func (l *legalizer) reduceInHardware(b *core.Builder, r reduction, v *core.Value, stride, span int) (*core.Value, int) {
	whole := span == l.hardware
	switch {
	case stride >= span:
		return v, stride
	case stride == 1 && whole && l.reduces(r, true) && (!l.byShuffles || !r.onIntegers() || !l.shuffles()):
		return hardwareReduce(b, r, v, 0), span
	case stride == 1 && !whole && l.reduces(r, false):
		return hardwareReduce(b, r, v, span), span
	case !l.shuffles():
		return v, stride
	}
	n := l.kernel.Invocations()
	for step := stride; step < min(span, n); step *= 2 {
		var other *core.Value
		exists := b.Bool(true)
		if n%(2*step) == 0 {
			other = HardwareShuffle(b, core.ShuffleXor, v, b.Int(core.I32, int64(step)))
		} else {
			// The other half may be partial or empty. If it is not empty, its first lane has its result.
			source := b.BinaryInt(core.And, b.BinaryInt(core.Xor, b.LinearID(), int64(step)), ^int64(step-stride))
			other = HardwareShuffle(b, core.Shuffle, v, b.BinaryInt(core.And, source, int64(l.hardware-1)))
			exists = l.exists(b, source, 2*step)
		}
		if r.region != nil {
			// A region need not commute, so the lower half goes first.
			lower := b.BinaryInt(core.Eq, b.BinaryInt(core.And, b.LinearID(), int64(step)), 0)
			v, other = b.Select(lower, v, other), b.Select(lower, other, v)
		}
		v = r.joinIf(b, exists, v, other)
	}
	return v, span
}

// findFenced marks the workgroup reductions in a block that run only once, or
// alternate with another op that holds a barrier.
func (l *legalizer) findFenced(block *core.Block, inLoop bool) {
	barriers := 0
	for _, op := range block.Ops {
		if op.Code == core.Barrier || op.Code == core.WorkgroupReduce && !l.fitsSubgroup() {
			barriers++
		}
	}
	for _, op := range block.Ops {
		if op.Code == core.WorkgroupReduce {
			l.fenced[op] = !inLoop || barriers > 1
		}
		for _, inner := range op.Blocks {
			l.findFenced(inner, inLoop || op.Code == core.Loop)
		}
	}
}

// fitsSubgroup reports whether the workgroup is one hardware subgroup, in which a
// reduction may need no barrier.
func (l *legalizer) fitsSubgroup() bool { return l.kernel.Invocations() <= max(l.hardware, 1) }

// reduceWorkgroup reduces in each hardware subgroup, and then the subgroups' results
// through memory. A fenced reduction gets memory of its own, and with that needs only
// the barrier between writing and reading.
func (l *legalizer) reduceWorkgroup(b *core.Builder, r reduction, v *core.Value, fenced bool) *core.Value {
	v, group := l.reduceInHardware(b, r, v, 1, l.hardware)
	n := ceilDiv(l.kernel.Invocations(), group)
	if n == 1 {
		return v
	}
	byLanes := n > fanIn && group > 1 && r.region == nil && l.kernel.Invocations()%group == 0
	slots := n
	for level := n; level > fanIn && !byLanes; level = ceilDiv(level, fanIn) {
		slots += ceilDiv(level, fanIn)
	}
	bytes := int64(slots) * int64(r.work.Bits) / 8
	own := fenced && l.ownBytes+bytes <= maxOwnBytes
	var m *core.Memory
	if own {
		m = l.newMemory("partials")
		m.Bytes = bytes
		l.ownBytes += bytes
	} else {
		m = l.reserve(r.work, slots)
		if l.size <= l.hardware && !l.shuffles() {
			barrier(b, core.Barrier) // other subgroups may still be exchanging values there
		}
	}

	self := b.LinearID()
	storeIf(b, b.BinaryInt(core.Eq, b.BinaryInt(core.And, self, int64(group-1)), 0),
		m, b.BinaryInt(core.LShr, self, log2(group)), v)
	barrier(b, core.Barrier)
	if byLanes {
		v = l.joinByLanes(b, r, m, n)
	} else {
		v = l.joinByTree(b, r, m, n)
	}
	if !own {
		barrier(b, core.Barrier)
	}
	return v
}

func storeIf(b *core.Builder, cond *core.Value, m *core.Memory, index, v *core.Value) {
	b.If(cond, func() []*core.Value {
		b.Store(m, index, v)
		return nil
	}, nil)
}

// joinByLanes has every subgroup reduce the n partial results, a few in each lane.
func (l *legalizer) joinByLanes(b *core.Builder, r reduction, m *core.Memory, n int) *core.Value {
	lane := l.id(b, core.LaneID, l.hardware)
	var v *core.Value
	for first := 0; first < n; first += l.hardware {
		index := b.BinaryInt(core.Add, lane, int64(first))
		var partial *core.Value
		if first+l.hardware <= n {
			partial = b.Load(m, r.work, index)
		} else {
			partial = b.Load(m, r.work, b.BinaryInt(core.UMin, index, int64(n-1)))
			partial = b.Select(b.BinaryInt(core.ULt, index, int64(n)), partial, r.identity(b))
		}
		if v != nil {
			partial = r.join(b, v, partial)
		}
		v = partial
	}
	v, _ = l.reduceInHardware(b, r, v, 1, l.hardware)
	return v
}

// joinByTree joins the n partial results in order, fanIn at a time, and keeps each
// level in memory after the one before. Every invocation joins the last level itself.
func (l *legalizer) joinByTree(b *core.Builder, r reduction, m *core.Memory, n int) *core.Value {
	base := 0
	for ; n > fanIn; base, n = base+n, ceilDiv(n, fanIn) {
		self := b.LinearID()
		b.If(b.BinaryInt(core.ULt, self, int64(ceilDiv(n, fanIn))), func() []*core.Value {
			first := b.BinaryInt(core.Add, b.BinaryInt(core.Mul, self, fanIn), int64(base))
			v := b.Load(m, r.work, first)
			for i := 1; i < fanIn; i++ {
				index, exists := b.BinaryInt(core.Add, first, int64(i)), b.Bool(true)
				if rest := n % fanIn; rest != 0 && i >= rest {
					exists = b.BinaryInt(core.ULt, index, int64(base+n))
					index = b.Select(exists, index, first)
				}
				v = r.joinIf(b, exists, v, b.Load(m, r.work, index))
			}
			b.Store(m, b.BinaryInt(core.Add, self, int64(base+n)), v)
			return nil
		}, nil)
		barrier(b, core.Barrier)
	}
	var partials []*core.Value
	for at := base; at < base+n; at = base + len(partials) {
		lanes := core.MaxAccessBits / int(r.work.Bits)
		for at%lanes != 0 || at+lanes > base+n {
			lanes /= 2
		}
		partials = append(partials, b.LoadWide(m, r.work, lanes, b.Int(core.I32, int64(at)))...)
	}
	return joinAll(b, r, partials)
}

// joinAll joins values in order, as a balanced tree.
func joinAll(b *core.Builder, r reduction, values []*core.Value) *core.Value {
	if len(values) == 1 {
		return values[0]
	}
	half := len(values) / 2
	return r.join(b, joinAll(b, r, values[:half]), joinAll(b, r, values[half:]))
}
