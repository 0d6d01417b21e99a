package spirv

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/diag"
)

// view is a memory seen as an array of vectors.
type view struct {
	memory *core.Memory
	elem   core.Type
	lanes  int
}

func (v view) bytes() int { return int(v.elem.Bits) / 8 * v.lanes }

// accessView returns the view through which an op reaches a buffer.
func accessView(op *core.Op) view {
	var v view
	switch op.Code {
	case core.MatrixLoad, core.MatrixStore:
		v = view{op.Mem, matrixOf(op).Elem(), 1}
		if op.Imm != 0 && op.Imm != int64(v.elem.Bits) {
			v.elem = core.Int(int(min(op.Imm, 32)))
			v.lanes = int(op.Imm) / int(v.elem.Bits)
		}
	default:
		v.memory = op.Mem
		v.elem, v.lanes = op.Access()
	}
	return v
}

// usage sums up the accesses to a buffer, or to all the buffers that may overlap.
type usage struct {
	read, written bool
	// site and view are those of the first access; the flags say whether there are others.
	site                 diag.Pos
	view                 view
	manySites, manyViews bool
}

func (u *usage) add(op *core.Op) {
	v := accessView(op)
	if !u.read && !u.written {
		u.site, u.view = op.Pos, v
	}
	u.manySites = u.manySites || u.site != op.Pos
	u.manyViews = u.manyViews || u.view != v
	u.read = u.read || op.Code.Reads()
	u.written = u.written || op.Code.Writes()
}

// memoryPlan says how strictly a kernel's accesses have to be ordered. Fences
// and coherent buffers cost time, so a kernel gets only those whose absence
// it could observe.
type memoryPlan struct {
	usages  map[*core.Memory]*usage
	aliased usage
	// ordersAtomics is set when an atomic could establish happens-before for another access.
	ordersAtomics bool
	// fencesBuffers is set when a barrier could come between two buffer accesses
	// that conflict.
	fencesBuffers bool
	hasBarrier    bool
}

func isBuffer(m *core.Memory) bool { return m.Space == core.Buffer || m.Space == core.Log }

// of returns the usage of a memory together with those that may overlap it.
func (p *memoryPlan) of(m *core.Memory) *usage {
	if m.Aliased {
		return &p.aliased
	}
	if p.usages[m] == nil {
		p.usages[m] = &usage{}
	}
	return p.usages[m]
}

// shares reports whether one invocation may depend on another's access to a memory.
func (p *memoryPlan) shares(m *core.Memory) bool {
	u := p.of(m)
	return m.Space == core.Workgroup || m.Space == core.Buffer && u.written && (p.ordersAtomics || p.fencesBuffers)
}

func planMemory(k *core.Kernel) *memoryPlan {
	p := &memoryPlan{usages: map[*core.Memory]*usage{}}
	k.Body.Walk(func(op *core.Op) {
		if op.Mem != nil {
			p.of(op.Mem).add(op)
		}
	})
	contended := false
	for _, m := range k.Memories {
		if u := p.of(m); m.Space == core.Buffer || m.Space == core.Workgroup {
			contended = contended || u.written && u.manySites
		}
	}
	observers := countObservers(k)
	p.ordersAtomics = observers > 1 || observers == 1 && contended
	_, p.hasBarrier = p.findFences(k.Body, false)
	return p
}

// countObservers counts the atomics whose result is used; without one, no
// invocation learns anything of another. The ops of a compare-and-swap loop are one.
func countObservers(k *core.Kernel) int {
	type site struct {
		pos    diag.Pos
		memory *core.Memory
		index  *core.Value
	}
	sites := map[site]bool{}
	k.Body.Walk(func(user *core.Op) {
		for v := range user.Uses() {
			if op := v.Def; op != nil && op.Code.IsAtomic() && op.Mem.Space != core.Log && !op.Flags.Has(core.Relaxed) {
				sites[site{op.Pos, op.Mem, op.Args[0]}] = true
			}
		}
	})
	return len(sites)
}

// findFences sets fencesBuffers if a barrier can follow an access to a buffer
// that the kernel writes. Given whether there has been one before the block, it
// returns whether there has been one after it, and whether it holds a barrier.
func (p *memoryPlan) findFences(b *core.Block, accessed bool) (after, barrier bool) {
	for _, op := range b.Ops {
		found := op.Code == core.Barrier || op.Code == core.SubgroupBarrier
		for _, block := range op.Blocks {
			var inside bool
			accessed, inside = p.findFences(block, accessed)
			barrier = barrier || inside
			found = found || inside && op.Code == core.Loop
		}
		p.fencesBuffers = p.fencesBuffers || found && accessed
		barrier = barrier || found
		accessed = accessed || op.Mem != nil && op.Mem.Space == core.Buffer && p.of(op.Mem).written
	}
	return accessed, barrier
}
