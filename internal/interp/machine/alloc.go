package machine

import (
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
)

// maxElements caps a count of elements far above every limit, so that it fits an int64.
const maxElements = 1 << 48

// elements returns how many elements a memory needs to hold m, or -1 if a size is negative.
func (m Ref) elements(word func(Reg) int64) int64 {
	last := float64(word(m.Offset))
	for i, id := range m.Sizes {
		if word(id) <= 0 {
			return max(word(id), -1)
		}
		last += float64(float64(word(id)-1) * math.Abs(float64(word(m.Strides[i]))))
	}
	return int64(min(last+1, maxElements))
}

// Alloc emits an allocation that is large enough for the sizes, the strides and
// the offset of ref, and returns the register for its Mem. In a kernel the memory is uninitialized.
// On the host it is fresh: it reads as zero, and may be copied or printed, but not computed with.
func (b *Builder) Alloc(a Allocation, ref Ref) Reg {
	if b.launch != nil {
		return b.allocateLocal(a, ref)
	}
	site, mem := b.site, b.temp()
	b.emit(1, func(w *worker, _ lanes) {
		Host{w, site}.Words(ref.Sizes) // which reports an undefined size
		elements := ref.elements(func(id Reg) int64 { return w.int(id, 0) })
		if elements < 0 {
			w.fault(diag.UndefinedBehavior, site, 0, "is given a negative size")
		}
		m := w.allocateFresh(site, a, float64(elements)*float64(a.Elem.Size()))
		w.reg(mem).set(0, scalar{bits: uint64(m.id)})
	})
	return mem
}

// allocateFresh makes host memory that was never written.
func (w *worker) allocateFresh(site *Site, a Allocation, bytes float64) *memory {
	m := w.host.allocate(site, a.Name, bytes, a.Scoped)
	makeFresh(m.buffer, a.origin(true), w.reserve)
	if m.keepsUndefined = w.host.options.KeepUndefined; w.host.options.TrackStores {
		TrackStores(m.buffer, w.reserve)
	}
	return m
}

// origin returns where the undefined values in the memory come from.
func (a Allocation) origin(fresh bool) origin {
	return origin{site: a.Site, why: "leaves " + a.Name + " uninitialized", memory: a.Name, fresh: fresh}
}

func (b *Builder) allocateLocal(a Allocation, ref Ref) Reg {
	varies := slices.ContainsFunc(ref.Sizes, func(id Reg) bool {
		_, ok := b.Known(id)
		return !ok
	})
	elements := int64(maxVaryingElements)
	if varies {
		b.checkVaryingSize(b.site, a.Name, ref)
	} else {
		elements = ref.elements(func(id Reg) int64 { return int64(b.values[id]) })
	}
	m := b.localMemory(a, elements)
	m.allocated = true
	b.emit(1+int(m.size/64), func(w *worker, ls lanes) {
		s := w.scratch[m.id]
		if m.class == privateMemory {
			s.reinitPrivate(ls)
		}
		for i := 0; i < len(ls) && s.freed != nil; i++ {
			s.freed[ls[i]] = nil
		}
	})
	return b.Constant(m.id)
}

// maxVaryingElements is the room of an allocation whose size differs within a launch.
const maxVaryingElements = 4096

// checkVaryingSize emits the test that each lane's allocation fits that room.
func (b *Builder) checkVaryingSize(site *Site, name string, ref Ref) {
	b.effects.noSpeculation = true
	b.emit(4, func(w *worker, ls lanes) {
		for _, l := range ls {
			var taint taint
			for _, id := range ref.Sizes {
				taint = max(taint, w.reg(id).get(l).taint)
			}
			switch n := ref.elements(func(id Reg) int64 { return w.int(id, l) }); {
			case w.stopped[l], w.speculative:
			case taint.undefined():
				w.useOfUndefined(site, l, taint, "takes its size from %s")
				w.stop(l)
			case n < 0:
				w.fault(diag.UndefinedBehavior, site, l, "is given a negative size")
				w.stop(l)
			case n > maxVaryingElements:
				panic(abort{diag.Errorf(site.Pos, diag.Input, "%s has %d elements; the reference holds %d where the size varies within a launch", name, n, maxVaryingElements).
					Hint("%s", w.hints.VaryingSize)})
			}
		}
	})
}

// Free emits the end of an allocation's life. Messages call it by the given name.
func (b *Builder) Free(name string, mem Reg) {
	site := b.site
	b.effects.noSpeculation = true
	b.emit(2, func(w *worker, ls lanes) {
		for _, l := range ls {
			m := w.memories[w.int(mem, l)]
			switch {
			case !w.alive(site, name, m, l):
			case w.host != nil && !w.host.onHeap(m):
				w.fault(diag.UndefinedBehavior, site, l, "frees %s, which is not on the heap", m.name)
			case w.host != nil:
				w.free(m, site)
			case m.class >= workgroupMemory:
				s := w.scratch[m.id]
				if s.freed == nil {
					s.freed = make([]*Site, w.width)
				}
				s.freed[l], w.anyFreed = site, true
			default:
				w.fault(diag.UndefinedBehavior, site, l, "frees %s, which was not allocated here", m.name)
			}
		}
	})
}

// AllocaScope emits code that yields n registers. A host function then frees the scoped allocations that it made.
func (b *Builder) AllocaScope(n int, build func() []Reg) []Reg {
	site, results := b.site, b.Temps(n)
	body := b.arm(results, build)
	b.emit(0, func(w *worker, ls lanes) {
		if w.host == nil {
			body(w, ls)
			return
		}
		w.scope(site, func() { body(w, ls) })
	})
	return results
}
