// Package collective rewrites the ops that invocations run together into those
// that the target has: subgroup ids, shuffles, reductions and matrix ops.
//
// The kernel's subgroups need not be the hardware's. Smaller ones share a hardware
// subgroup (a warp, or wave). Larger ones span several and exchange values through workgroup memory,
// between barriers that the whole workgroup is then made to reach together.
package collective

import (
	"cmp"
	"math/bits"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/target"
)

// DefaultSize is the subgroup size where neither the user nor the target gives one.
const DefaultSize = 32

// maxSize is Vulkan's bound on it.
const maxSize = 128

// Legalize leaves only collectives that the target has. On entry k.SubgroupSize is
// the size that the kernel is to see, or 0 for the target's own. On return it is
// the hardware's size that the code relies on, or 0 if any will do.
//
// With byShuffles, a subgroup whose lanes are all active reduces integers without the instruction for it.
//
// It makes float arithmetic and memory accesses of any type, so it runs before the
// passes that legalize those.
func Legalize(k *core.Kernel, t *target.Target, byShuffles bool) error {
	l := &legalizer{kernel: k, target: t, byShuffles: byShuffles}
	subgroups := k.Body.Contains(isSubgroupOp)
	if !subgroups && !k.Body.Contains(func(op *core.Op) bool { return op.Code == core.WorkgroupReduce }) {
		k.SubgroupSize = 0
		return nil
	}
	l.chooseSizes(subgroups)
	if err := l.checkClusters(); err != nil {
		return err
	}
	l.flatten(subgroups)
	l.chooseReconvergence()
	k.SubgroupSize = l.size // what a LaneID counts, until it is rewritten
	if err := l.legalizeMatrices(); err != nil {
		return err
	}
	l.findWholeSubgroups()
	l.fenced = map[*core.Op]bool{}
	l.findFenced(k.Body, false)
	k.Rewrite(l.rewrite)
	// Cooperative matrix ops cannot be predicated, so a kernel that has them keeps its subgroup barriers.
	if l.size > l.hardware || !UsesMatrices(k) {
		l.widenBarriers()
	}
	if l.hardware != 1 && !l.ordersLanes() && k.Body.Contains(isSubgroupOp) {
		l.numberByLanes()
		k.FullSubgroups = l.hardware == 0
	}
	if k.SubgroupSize = l.hardware; l.hardware == 1 {
		k.SubgroupSize = 0
	}
	return nil
}

type legalizer struct {
	kernel *core.Kernel
	target *target.Target
	// size is the subgroup size that the kernel sees. hardware is the size of the
	// subgroups that its instructions work on: 1 if the target has none. Both are 0
	// when the code is to work with whatever size the device has.
	size, hardware int
	// predicatesAll says that the whole workgroup has to reach every subgroup op together.
	predicatesAll bool
	// byShuffles is as Legalize takes it.
	byShuffles bool
	// scratch is the workgroup memory that holds values between two barriers.
	scratch *core.Memory
	// fenced holds the workgroup reductions that cannot run twice without another
	// op's barrier in between; ownBytes counts the memory that they have to themselves.
	fenced   map[*core.Op]bool
	ownBytes int64
}

func isSubgroupOp(op *core.Op) bool {
	switch op.Code {
	case core.LaneID, core.SubgroupID, core.SubgroupSize, core.SubgroupCount:
		return true
	case core.Barrier, core.WorkgroupReduce:
		return false
	}
	return op.Code.IsCollective()
}

func (l *legalizer) chooseSizes(subgroups bool) {
	device, wanted := l.target.Subgroup.For(l.kernel.Invocations()), l.kernel.SubgroupSize
	if !subgroups {
		wanted = 0 // no op depends on the size
	}
	switch {
	case !l.target.Has(target.GroupNonUniform):
		l.hardware = 1
	case wanted != 0 && (device.Size == 0 || device.CanRequire(wanted)):
		l.hardware = wanted
	case device.Size != 0:
		l.hardware = device.Size
	case l.kernel.Body.Contains(l.needsSize), UsesMatrices(l.kernel) && l.nativeMatrices() == nil:
		l.hardware = DefaultSize
	}
	if l.hardware == 1 {
		l.size = cmp.Or(wanted, device.Size, DefaultSize)
	} else {
		l.size = cmp.Or(wanted, l.hardware)
	}
	if !l.ordersLanes() && !l.canNumber() {
		l.shunSubgroups()
	}
}

// shunSubgroups does without the hardware's subgroups, where it stays unknown which invocations share one.
func (l *legalizer) shunSubgroups() { l.size, l.hardware = cmp.Or(l.size, DefaultSize), 1 }

// needsSize reports whether an op can be built only for a known subgroup size.
func (l *legalizer) needsSize(op *core.Op) bool {
	switch op.Code {
	case core.Shuffle, core.ShuffleXor:
		return !l.target.Has(target.GroupNonUniformShuffle)
	case core.SubgroupReduce:
		size, stride := clusterOf(op)
		return stride != 1 || !l.reduces(reductionOf(op), size == 0)
	}
	return false
}

// clusterOf returns the cluster of a SubgroupReduce. Size 0 is the whole subgroup.
func clusterOf(op *core.Op) (size, stride int) {
	n, _ := op.Args[1].Const()
	step, _ := op.Args[2].Const()
	return int(n), int(step)
}

func (l *legalizer) checkClusters() (err error) {
	l.kernel.Body.Walk(func(op *core.Op) {
		if op.Code != core.SubgroupReduce || l.size == 0 || err != nil {
			return
		}
		if size, stride := clusterOf(op); size > 1 && size*stride > l.size {
			err = diag.Errorf(op.Pos, diag.Input, "%s has clusters that span %d lanes, but a subgroup has %d",
				op.Origin, size*stride, l.size).Hint("run with %s", diag.Flag("--subgroup-size", size*stride))
		}
	})
	return err
}

func (l *legalizer) rewrite(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
	var v *core.Value
	switch op.Code {
	case core.LaneID, core.SubgroupID, core.SubgroupSize, core.SubgroupCount:
		v = l.id(b, op.Code, l.size)
	case core.Shuffle, core.ShuffleXor:
		v = l.shuffle(b, op.Code, op.Args[0], op.Args[1])
	case core.SubgroupReduce:
		size, stride := clusterOf(op)
		r := reductionOf(op)
		reduce := l.reduceCluster
		if op.Flags.Has(core.Partial) {
			reduce = l.reduceActive
		}
		v = r.decode(b, reduce(b, r, r.encode(b, op.Args[0]), size, stride))
	case core.WorkgroupReduce:
		r := reductionOf(op)
		v = r.decode(b, l.reduceWorkgroup(b, r, r.encode(b, op.Args[0]), l.fenced[op]))
	default:
		return nil, false
	}
	return []*core.Value{v}, true
}

// id returns one of the subgroup ids, for subgroups of a size.
func (l *legalizer) id(b *core.Builder, code core.Code, size int) *core.Value {
	k := l.kernel
	builtin := size == l.hardware && size > 1
	switch {
	case size == 0, builtin && code == core.LaneID, builtin && code == core.SubgroupID && k.Block[0] == k.Invocations():
		return b.ID(code, 0)
	case code == core.LaneID:
		return b.BinaryInt(core.And, b.LinearID(), int64(size-1))
	case code == core.SubgroupID:
		return b.BinaryInt(core.LShr, b.LinearID(), log2(size))
	case code == core.SubgroupSize:
		return b.Int(core.I32, int64(size))
	}
	return b.Int(core.I32, int64(ceilDiv(k.Invocations(), size)))
}

// reserve returns the scratch memory, with room for n values of a type.
func (l *legalizer) reserve(t core.Type, n int) *core.Memory {
	if l.scratch == nil {
		l.scratch = l.newMemory("exchange")
	}
	l.scratch.Bytes = max(l.scratch.Bytes, int64(n)*int64(t.Bits)/8)
	return l.scratch
}

func (l *legalizer) newMemory(name string) *core.Memory {
	return l.kernel.AddMemory(&core.Memory{Name: name, Pos: l.kernel.Pos, Space: core.Workgroup, Elem: core.I32})
}

func barrier(b *core.Builder, code core.Code) { b.Append(&core.Op{Code: code}) }

func ceilDiv(x, y int) int { return (x + y - 1) / y }

func log2(powerOfTwo int) int64 { return int64(bits.TrailingZeros(uint(powerOfTwo))) }
