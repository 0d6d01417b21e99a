package machine

import (
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/value"
)

// A tensor is a value that lies in host memory, dense and in row-major order. Several values may share
// one memory. The front end says which are live at each op, so the machine can update a memory in place
// when no other value has it, and free those that none has.
//
// To compute an element from an undefined one is no fault, since the program may drop it. The tensor keeps
// the element's taint, which is reported when it leaves; see [Host.CheckDefined].

// tensorHeap is the memories of a host function's tensors.
type tensorHeap struct {
	all []*memory
	// held has those that the callers of the running function still need.
	held []int64
	// kept is the bytes that outlived the last collection, and added those allocated since.
	kept, added float64
	// keptUndefined is set once an undefined value has been stored.
	keptUndefined bool
}

// Tensor emits the allocation of a tensor, whose elements are fresh, and returns the register for its Mem.
// Live has the Mem of every tensor that the running function still needs.
func (b *Builder) Tensor(a Allocation, sizes, live []Reg) Reg {
	mem := b.temp()
	b.OnHost(func(h Host) error {
		h.SetWords([]Reg{mem}, []int64{h.newTensor(a, h.Words(sizes), live).id})
		return nil
	})
	return mem
}

// Writable returns the Mem of a tensor with the contents of another, that may be stored to. It is a
// copy unless the function has the only reference. Others has the Mem of every other tensor that it needs.
func (b *Builder) Writable(a Allocation, tensor Ref, others []Reg) Reg {
	mem, live := b.temp(), append(slices.Clone(others), tensor.Mem)
	b.OnHost(func(h Host) error {
		w, id := h.w, h.Words([]Reg{tensor.Mem})[0]
		m, shared := w.memories[id], func(other Reg) bool { return w.int(other, 0) == id }
		if !m.tensor || w.host.needsOrder(m.buffer) || slices.ContainsFunc(others, shared) || slices.Contains(w.host.tensors.held, id) {
			sizes, source := h.Words(tensor.Sizes), h.Buffer(id)
			m = h.newTensor(a, sizes, live)
			h.Copy(value.NewView(m.buffer, a.Elem, sizes), value.NewView(source, a.Elem, sizes))
		}
		m.name, m.buffer.Name = a.Name, a.Name
		w.reg(mem).set(0, scalar{bits: uint64(m.id), taint: w.reg(tensor.Mem).get(0).taint})
		return nil
	})
	return mem
}

// Holding emits a call, during which some tensors of the caller stay live.
func (b *Builder) Holding(live []Reg, call func()) {
	if len(live) == 0 || b.launch != nil {
		call()
		return
	}
	b.emit(1, func(w *worker, _ lanes) {
		for _, id := range live {
			w.host.tensors.held = appended(w.reserve, forStack, w.host.tensors.held, w.int(id, 0))
		}
	})
	call()
	b.emit(1, func(w *worker, _ lanes) {
		heap := &w.host.tensors
		heap.held = heap.held[:len(heap.held)-len(live)]
	})
}

func (h Host) newTensor(a Allocation, sizes []int64, live []Reg) *memory {
	h.Poll()
	bytes := float64(a.Elem.Size())
	for _, size := range sizes {
		if bytes *= float64(size); size < 0 {
			h.Fault(diag.UndefinedBehavior, "is given a negative size")
		}
	}
	if slices.Contains(sizes, 0) {
		bytes = 0 // though the other sizes overflow
	}
	const recordBytes, slack = 512, 1 << 20
	heap := &h.w.host.tensors
	if heap.added += bytes + recordBytes; heap.added > float64(heap.kept/2)+slack {
		h.collect(live)
	}
	m := h.w.allocateFresh(h.site, a, bytes)
	m.tensor, m.keepsUndefined, heap.all = true, true, append(heap.all, m)
	return m
}

// collect frees the tensors that neither a caller nor some registers refer to.
func (h Host) collect(live []Reg) {
	heap, needed := &h.w.host.tensors, map[int64]bool{}
	for _, id := range heap.held {
		needed[id] = true
	}
	for _, id := range live {
		needed[h.w.int(id, 0)] = true
	}
	heap.kept, heap.added = 0, 0
	heap.all = slices.DeleteFunc(heap.all, func(m *memory) bool {
		if needed[m.id] {
			heap.kept += float64(m.size)
			return false
		}
		m.buffer.Shadow = nil // no async op can race on a value
		h.w.free(m, h.site)
		return true
	})
}

// keepUndefined enters an undefined scalar that was stored to memory which keeps such, and reports whether x is one.
func (w *worker) keepUndefined(s *memOp, m *memory, at int64, x scalar) bool {
	if !m.keepsUndefined || !x.taint.undefined() || x.copiesFresh() {
		return false
	}
	w.host.tensors.keptUndefined = true
	needCarried(m.buffer).define(at, s.size)
	needBounds(m.buffer, w.reserve).store(at, s.size, scalar{taint: x.taint.computed()}, s.site)
	return true
}

// CheckDefined ends the run if an element of a view was computed from an undefined value.
// Use follows the site's name in the finding, and has a %s for that value.
func (h Host) CheckDefined(view *value.View, use string) {
	c := carriedBy(view.Buffer)
	if c == nil || c.bounds == nil || !h.w.host.tensors.keptUndefined {
		return
	}
	size := int64(view.Elem.Scalar().Size())
	for r := range runsOf(view) {
		h.Poll()
		for at := r.at[0]; at < r.at[0]+r.bytes; at += size {
			if x, store := c.bounds.at(at); x.taint.undefined() {
				index, _ := value.Locate(view, at)
				h.reportUndefined(x.taint, store, use, " in element "+value.FormatIndex(index))
			}
		}
	}
}

func (h Host) reportUndefined(t taint, store *Site, use, where string) {
	from, kind, what := h.w.origins[t.origin()], diag.Uninitialized, "an uninitialized value"
	if t >= poison {
		kind, what = diag.UndefinedBehavior, "poison"
	}
	key := findingKey{kind: kind, site: h.site}
	d := h.w.diagnose(key, 0, use, what+where)
	if store != nil && store != from.site {
		d = d.Note(store.Pos, "this %s computed the element from it", store.Name)
	}
	h.w.report(key, from.explain(d))
}
