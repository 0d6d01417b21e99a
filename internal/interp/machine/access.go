package machine

import (
	"fmt"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/value"
)

// AccessKind is what an operation does to memory.
type AccessKind uint8

// The kinds that Transfer takes.
const (
	Load AccessKind = iota
	Store
	atomicUpdate
)

func (k AccessKind) verb() string { return [...]string{"reads", "writes", "atomically updates"}[k] }

// memOp is a load, a store or an atomic, as access histories record it.
type memOp struct {
	id   int32
	site *Site
	kind AccessKind
	codec
	elemSize int64
	// part is that of its Address.
	part string
	// memory is what it touches, or nil if that is only known as it runs.
	memory *memory
	// subgroupMask holds the bits of a lane's number that the race detector ignores. Which lane
	// moves an element of a matrix is not defined, so the whole subgroup counts as one accessor.
	subgroupMask uint16
	matrix       bool
	// update is an atomic's operation if that commutes, and observed is set if its result is used.
	update   atomicKind
	observed bool
	// onlyLoads is set for an atomic that does not write.
	onlyLoads bool
	Semantics
}

func (s *memOp) writes() bool { return s.kind != Load && !s.onlyLoads }

func (s *memOp) verb() string {
	if s.onlyLoads {
		return "atomically reads"
	}
	return s.kind.verb()
}

// access finds an element of a Ref for each lane, and checks that it is there.
type access struct {
	*memOp
	ref     Ref
	name    string
	indices []Reg
	// reach is how many more elements are touched along each dimension, and
	// extent is the bytes from the first to the end of the last.
	reach  []int64
	extent int64
	// fixed is set if all but the indices is known before the run, and lies within the memory.
	fixed *fixedLayout
	// tile is set for a cooperative matrix.
	tile tileShape
}

type fixedLayout struct {
	start int64
	// The indices of the uniform dimensions are the same in all lanes.
	uniform, varying []fixedDim
	// misaligned, unless zero, has the bits that the one varying index must not have, since it counts bytes.
	misaligned uint64
}

// fixedDim allows the count indices from low on.
type fixedDim struct {
	index              Reg
	low, count, stride int64
}

// newAccess returns an access at the current site, which reads or writes scalars of the given type.
func (b *Builder) newAccess(kind AccessKind, at Address, as *value.Type) *access {
	s := &memOp{id: int32(len(b.memOps)), site: b.site, kind: kind, codec: newCodec(as, b.indexBits), elemSize: int64(at.Elem.Size()), part: at.Part, Semantics: at.Semantics}
	if id, ok := b.Known(at.Ref.Mem); ok && uint64(id) < uint64(len(b.memories)) {
		s.memory = b.memories[id]
	}
	if n := len(b.memOps); n > 0 && b.memOps[n-1].site == s.site && b.memOps[n-1].kind == kind && b.memOps[n-1].memory == s.memory && b.memOps[n-1].codec == s.codec {
		s = b.memOps[n-1]
	} else if b.memOps = append(b.memOps, s); n >= maxMemOps {
		b.Refuse("the function has more than %d memory ops, the most that the reference takes", maxMemOps)
	}
	if kind != Load {
		b.effects.store(s.memory)
	}
	a := &access{memOp: s, ref: at.Ref, name: at.Name, indices: at.Indices, reach: make([]int64, len(at.Indices)), extent: max(at.Scalars, 1) * s.elemSize}
	if at.Run > 1 {
		a.reach[len(a.reach)-1], a.extent = at.Run-1, at.Run*s.elemSize
	}
	return a
}

// precomputeLayout sets a.fixed if the layout is constant and lies within the memory.
func (b *Builder) precomputeLayout(a *access) {
	base, baseKnown := b.Known(a.ref.Base)
	offset, offsetKnown := b.Known(a.ref.Offset)
	if a.memory == nil || !offsetKnown || a.memory.readOnly() && a.kind != Load {
		return
	}
	if !baseKnown {
		if room := a.memory.size - a.extent + 1; offset == 0 && len(a.indices) == 0 && room > 0 {
			a.fixed = &fixedLayout{varying: []fixedDim{{a.ref.Base, 0, room, 1}}, misaligned: uint64(a.size - 1)}
		}
		return
	}
	layout := &fixedLayout{start: base + offset*a.elemSize}
	end := float64(layout.start + a.extent)
	for i, index := range a.indices {
		low, lowKnown := b.Known(a.ref.Lows[i])
		high, highKnown := b.Known(a.ref.Highs[i])
		stride, strideKnown := b.Known(a.ref.Strides[i])
		if high -= a.reach[i]; !lowKnown || !highKnown || !strideKnown || stride < 0 || low < 0 || high <= low {
			return
		}
		stride *= a.elemSize
		if n, ok := b.Known(index); ok && n >= low && n < high {
			layout.start, high = layout.start+n*stride, n+1
		} else if dim := (fixedDim{index, low, high - low, stride}); b.uniform[index] {
			layout.uniform = append(layout.uniform, dim)
		} else {
			layout.varying = append(layout.varying, dim)
		}
		end += float64(float64(high-1) * float64(stride))
	}
	if base+offset*a.elemSize >= 0 && end <= float64(a.memory.size) && layout.start%a.size == 0 {
		a.fixed = layout
	}
}

// locate is the fast path: it puts the lanes' addresses in w.addrs, or returns false if an
// index is out of bounds or tainted.
func (f *fixedLayout) locate(w *worker, ls lanes) bool {
	start := f.start
	for _, dim := range f.uniform {
		r := w.reg(dim.index)
		if r.bits[ls[0]]-uint64(dim.low) >= uint64(dim.count) || r.anyTainted(ls) {
			return false
		}
		start += int64(r.bits[ls[0]]) * dim.stride
	}
	fill(w.addrs, ls, start)
	for _, dim := range f.varying {
		if r := w.reg(dim.index); !dim.advance(w.addrs, r.bits, ls) || r.anyTainted(ls) {
			return false
		}
	}
	if f.misaligned != 0 {
		_, some := agreement(w.reg(f.varying[0].index).bits, ls)
		return some&f.misaligned == 0
	}
	return true
}

// advance moves the addresses along the dimension, and reports whether all the indices are in bounds.
func (d fixedDim) advance(addrs []int64, indices []uint64, ls lanes) bool {
	var farthest uint64
	indices = indices[:len(addrs)]
	for _, l := range ls {
		i := indices[l]
		farthest = max(farthest, i-uint64(d.low))
		addrs[l] += int64(i) * d.stride
	}
	return farthest < uint64(d.count)
}

// emitAccess emits an access. transfer is called for the lanes that pass the
// checks, with their addresses in w.addrs, and fills the results.
func (b *Builder) emitAccess(a *access, cost int, results []Reg, transfer func(w *worker, m *memory, ls lanes)) {
	if b.precomputeLayout(a); a.fixed == nil {
		cost += 12 + 3*len(a.indices)
	}
	if b.Profiling() {
		transfer = b.counting(a, transfer)
	}
	inputs := append(a.ref.Flat(), a.indices...)
	visit := func(w *worker, m *memory, ls lanes) {
		if m.class == privateMemory && !m.inRegisters {
			for _, l := range ls {
				w.addrs[l] += int64(l) * m.footprint()
			}
		}
		transfer(w, m, ls)
	}
	b.emit(cost+1, func(w *worker, ls lanes) {
		for _, id := range results {
			w.clean(w.reg(id), ls)
		}
		if a.fixed != nil && !w.anyStopped && !w.anyFreed && a.fixed.locate(w, ls) {
			visit(w, a.memory, ls)
			return
		}
		taints := w.maxTaint(inputs, ls)
		valid := w.borrow()
		for _, l := range ls {
			if a.checkLane(w, l, taints[l]) {
				valid = append(valid, l)
				continue
			}
			for _, id := range results {
				w.reg(id).set(l, scalar{taint: faulted})
			}
		}
		if a.memory != nil && len(valid) > 0 {
			visit(w, a.memory, valid)
		} else {
			w.partition(valid, func(l uint16) int64 { return w.int(a.ref.Mem, l) }, func(id int64, ls lanes) {
				visit(w, w.memories[id], ls)
			})
		}
		taints = w.maxTaint(inputs, ls) // the body of an atomic may have used the list
		for _, id := range results {
			for _, l := range valid {
				w.reg(id).raise(l, taints[l])
			}
		}
		w.release(valid)
	})
}

// maxTaint returns each lane's greatest taint among some registers, in a list that the next call reuses.
func (w *worker) maxTaint(ids []Reg, ls lanes) []taint {
	for _, l := range ls {
		w.taints[l] = 0
	}
	for _, id := range ids {
		if r := w.reg(id); r.tainted {
			for _, l := range ls {
				w.taints[l] = max(w.taints[l], r.taints[l])
			}
		}
	}
	return w.taints
}

// checkLane checks one lane's access, whose operands have the given taint, and puts its address in w.addrs.
func (a *access) checkLane(w *worker, l uint16, taint taint) bool {
	if taint.undefined() {
		w.useOfUndefined(a.site, l, taint, "uses %s in an address")
	}
	if taint.undefined() || w.stopped[l] {
		return false
	}
	id := w.int(a.ref.Mem, l)
	if uint64(id) >= uint64(len(w.memories)) {
		w.fault(diag.OutOfBounds, a.site, l, "%s through a pointer that is null, or points to no memory", a.verb())
		return false
	}
	m := w.memories[id]
	if taint.outsideDomain() {
		w.warnOfDomain(l, taint)
	}
	if taint != 0 && a.kind != Load {
		w.taintMemory(m, taint)
	}
	if !w.alive(a.site, a.name, m, l) {
		return false
	}
	offset := w.int(a.ref.Offset, l)
	for dim, id := range a.indices {
		i := w.int(id, l)
		if i < w.int(a.ref.Lows[dim], l) || i >= w.int(a.ref.Highs[dim], l)-a.reach[dim] {
			a.reportIndex(w, l, m, dim)
			return false
		}
		offset += i * w.int(a.ref.Strides[dim], l)
	}
	at := w.int(a.ref.Base, l) + offset*a.elemSize
	w.addrs[l] = at
	switch {
	case at < 0 || at > m.size-a.extent:
		w.faultIn(m.name, diag.OutOfBounds, a.site, l, "%s %s out of bounds: bytes %d to %d are outside %s, which has %d",
			a.verb(), a.element(w, l), at, at+a.extent-1, m.name, m.size)
	case at&(a.size-1) != 0:
		w.faultIn(m.name, diag.UndefinedBehavior, a.site, l, "%s %d bytes at byte %d of %s, which is not aligned", a.verb(), a.size, at, m.name)
	case m.readOnly() && a.writes():
		w.faultIn(m.name, diag.UndefinedBehavior, a.site, l, "%s %s, which is constant", a.verb(), m.name)
	default:
		return true
	}
	return false
}

// alive reports whether a site may still use a memory.
func (w *worker) alive(site *Site, name string, m *memory, l uint16) bool {
	by := m.freedBy
	if w.anyFreed && m.class >= workgroupMemory && w.scratch[m.id].freed != nil {
		by = w.scratch[m.id].freed[l]
	}
	if by == nil {
		return true
	}
	if key := (findingKey{diag.OutOfBounds, site, by, m.name}); w.isNew(key, l) {
		w.report(key, w.diagnose(key, l, "uses %s after it was deallocated", name).Note(by.Pos, "its life ended with this %s", by.Name))
	}
	return false
}

// element returns the lane's element as "%a[1, 2]".
func (a *access) element(w *worker, l uint16) string {
	if len(a.indices) == 0 {
		return a.name
	}
	text := a.name + "["
	for i, id := range a.indices {
		if i > 0 {
			text += ", "
		}
		text += fmt.Sprint(w.int(id, l))
	}
	return text + "]"
}

func (a *access) reportIndex(w *worker, l uint16, m *memory, dim int) {
	key := findingKey{kind: diag.OutOfBounds, site: a.site, subject: m.name}
	if !w.isNew(key, l) {
		return
	}
	i, size := w.int(a.indices[dim], l), w.int(a.ref.Sizes[dim], l)
	if i >= 0 && i < size {
		i += a.reach[dim]
	}
	why := fmt.Sprintf("index %d is outside dimension %d of size %d", i, dim, size)
	if i >= 0 && i < size {
		why = fmt.Sprintf("the view overhangs the part of %s that it was taken from", m.name)
	}
	d := w.diagnose(key, l, "%s %s out of bounds: %s", a.verb(), a.element(w, l), why)
	if w.launch != nil {
		d = d.Hint("%s", w.hints.OutOfBounds)
	}
	w.report(key, d)
}

// Transfer emits a checked load of consecutive scalars into some registers, or a store from them.
func (b *Builder) Transfer(kind AccessKind, at Address, regs []Reg) {
	a := b.newAccess(kind, at, at.Elem.Scalar())
	cost, results := 10, []Reg(nil)
	if a.kind == Load {
		cost, results = 5, regs
	}
	if a.memory != nil && a.memory.class == privateMemory {
		cost = 1
	}
	b.emitAccess(a, cost*len(regs), results, func(w *worker, m *memory, ls lanes) {
		if m.inRegisters {
			w.moveArray(a.kind, w.scratch[m.id], ls, regs, a.fixed != nil && len(a.fixed.varying) == 0)
			return
		}
		for i, id := range regs {
			if a.kind == Load {
				w.read(a.memOp, m, int64(i)*a.size, ls, w.reg(id))
			} else {
				w.write(a.memOp, m, int64(i)*a.size, ls, w.reg(id))
			}
		}
	})
}

// read loads the scalars at w.addrs plus delta into clean lanes of d.
func (w *worker) read(s *memOp, m *memory, delta int64, ls lanes, d *reg) {
	switch m.class {
	case hostMemory:
		if w.inParallelLoop(m) {
			w.accessInLoop(accessor{s.site, Load}, m, w.addrs[0]+delta, s.size, false)
		}
		s.gather(m.data, w.addrs, delta, ls, d.bits)
	case deviceMemory:
		w.loadDevice(s, m, delta, ls, d)
	case workgroupMemory, privateMemory:
		w.loadScratch(s, w.scratch[m.id], delta, ls, d)
	}
	w.afterLoad(s, m, delta, ls, d)
}

// write stores the scalars of r at w.addrs plus delta.
func (w *worker) write(s *memOp, m *memory, delta int64, ls lanes, r *reg) {
	switch m.class {
	case hostMemory:
		if w.inParallelLoop(m) {
			w.storeInLoop(s, m, w.addrs[0]+delta, r.get(0).bits)
		}
		if w.keepsPoison(s, m, delta, r) {
			return
		}
		for _, l := range ls {
			s.write(m.data, w.addrs[l]+delta, w.output(s, m, l, r.get(l)).bits)
		}
	case deviceMemory:
		w.storeDevice(s, m, delta, ls, r)
	case workgroupMemory, privateMemory:
		w.storeScratch(s, w.scratch[m.id], delta, ls, r)
	}
	w.afterStore(s, m, delta, ls, r)
}
