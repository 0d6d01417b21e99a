package machine

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/value"
)

// wavePoints is how many points the cores compute before the host stores their results. Only
// the host changes what a buffer carries, so the cores read it with no lock.
const wavePoints = 1 << 16

// nestRun is one execution of a nest.
type nestRun struct {
	*nest
	host   Host
	sizes  []int64
	arrays []array // by operand
	// points counts those of the outer loops, and iterations those of the inner ones.
	points, iterations int64
	// results holds the outputs' scalars at each point of a wave, with their addresses.
	results []placedScalar
}

// array is where an operand's elements lie.
type array struct {
	memory *memory
	// view has a dimension for each loop.
	view *value.View
	// start and steps, one for each loop, are in bytes.
	start int64
	steps []int64
}

type placedScalar struct {
	scalar
	at int64
}

func (n *nest) run(h Host) error {
	r := &nestRun{nest: n, host: h, sizes: h.Words(n.Sizes)}
	if slices.ContainsFunc(r.sizes, func(size int64) bool { return size <= 0 }) {
		return nil
	}
	r.points, r.iterations = r.count(n.outer), r.count(n.inner)
	for _, o := range n.operands {
		r.arrays = append(r.arrays, r.locate(o.Operand))
	}
	r.touch(Load)
	r.touch(Store)
	if !n.Serial && r.points > 1 && r.independent() {
		return r.runWide()
	}
	lanes := r.newLanes(h.w)
	r.results = make([]placedScalar, n.scalars)
	for point := range r.points {
		lanes.run(point, 1, r.results)
		r.commit(r.results)
	}
	return nil
}

// count returns the iterations of some loops. No run gets through as many as it saturates at.
func (r *nestRun) count(loops []int) int64 {
	count := 1.0
	for _, loop := range loops {
		count *= float64(r.sizes[loop])
	}
	return int64(min(count, 1<<62))
}

// locate finds an operand's elements, and checks that all of them are there.
func (r *nestRun) locate(o *Operand) array {
	h, verb := r.host, Load.verb()
	if o.Output {
		verb = Store.verb()
	}
	words := h.Words(o.Ref.Flat())
	rank, size := len(o.Indices), int64(o.Elem.Size())
	sizes, strides, lows, highs := words[3:], words[3+rank:], words[3+2*rank:], words[3+3*rank:]
	view := &value.View{Buffer: h.Buffer(words[0]), Elem: o.Elem, ByteShift: words[1], Offset: words[2], Sizes: slices.Clone(r.sizes), Strides: make([]int64, len(r.sizes))}
	first, last := float64(view.Offset), float64(view.Offset)
	for dim, index := range o.Indices {
		low, high := float64(index.Constant), float64(index.Constant)
		for loop, factor := range index.Factors {
			reach := float64(factor) * float64(r.sizes[loop]-1)
			low, high = low+min(reach, 0), high+max(reach, 0)
			view.Strides[loop] += factor * strides[dim]
		}
		switch {
		case low < 0:
			h.Fault(diag.OutOfBounds, "%s %s out of bounds: index %.0f is outside dimension %d of size %d", verb, o.Name, low, dim, sizes[dim])
		case high >= float64(sizes[dim]):
			h.Fault(diag.OutOfBounds, "%s %s out of bounds: index %.0f is outside dimension %d of size %d", verb, o.Name, high, dim, sizes[dim])
		case low < float64(lows[dim]) || high >= float64(highs[dim]):
			h.Fault(diag.OutOfBounds, "%s %s out of bounds: the view overhangs the part of %s that it was taken from", verb, o.Name, view.Buffer.Name)
		}
		low, high = low*float64(strides[dim]), high*float64(strides[dim])
		first, last = first+min(low, high), last+max(low, high)
		view.Offset += index.Constant * strides[dim]
	}
	a := array{memory: h.w.memories[words[0]], view: view, start: view.ByteShift + view.Offset*size}
	first, last = float64(view.ByteShift)+float64(first*float64(size)), float64(view.ByteShift)+float64((last+1)*float64(size))
	switch m := a.memory; {
	case first < 0 || last > float64(m.size):
		h.Fault(diag.OutOfBounds, "%s %s out of bounds: bytes %.0f to %.0f are outside %s, which has %d", verb, o.Name, first, last-1, m.name, m.size)
	case a.start%int64(o.Elem.Scalar().Size()) != 0:
		h.Fault(diag.UndefinedBehavior, "%s %s at byte %d of %s, which is not aligned", verb, o.Name, a.start, m.name)
	case o.Output && m.constant:
		h.Fault(diag.UndefinedBehavior, "%s %s, which is constant", verb, m.name)
	}
	for loop, stride := range view.Strides {
		if a.steps = append(a.steps, stride*size); stride == 0 {
			view.Sizes[loop] = 1
		}
	}
	return a
}

// touch checks the operands' accesses of a kind against async ops.
func (r *nestRun) touch(kind AccessKind) {
	for i, o := range r.operands {
		if kind == Load && o.Reads || kind == Store && o.Output {
			r.host.touch(r.arrays[i].view, kind)
		}
	}
}

// loaded returns the memories that the nest reads.
func (r *nestRun) loaded() (memories []*memory) {
	for _, id := range r.Loaded {
		memories = append(memories, r.host.w.memories[r.host.w.int(id, 0)])
	}
	for i, o := range r.operands {
		if o.Reads {
			memories = append(memories, r.arrays[i].memory)
		}
	}
	return slices.DeleteFunc(memories, func(m *memory) bool { return m.freedBy != nil })
}

// independent reports whether other cores may run the points: none touches what another writes, and
// no load needs the host, to be checked for a race or to warn of fresh memory.
func (r *nestRun) independent() bool {
	w := r.host.w
	for _, id := range r.Loaded {
		if m := w.memories[w.int(id, 0)]; !m.tensor && !m.constant && (w.inParallelLoop(m) || w.host.async.current != 0) {
			return false
		}
	}
	for _, m := range r.loaded() {
		if c := carriedBy(m.buffer); c != nil && (len(c.pending) > 0 || len(c.poison) > 0 || c.fresh > 0 && w.host.allows(diag.Uninitialized, c.from.memory)) {
			return false
		}
	}
	for i, a := range r.arrays {
		if !r.operands[i].Output {
			continue
		}
		if !r.distinct(a) || slices.ContainsFunc(r.Loaded, func(id Reg) bool { return w.int(id, 0) == a.memory.id }) {
			return false
		}
		low, high := value.Extent(a.view)
		for k, other := range r.arrays {
			otherLow, otherHigh := value.Extent(other.view)
			same := other.start == a.start && slices.Equal(other.steps, a.steps) && other.view.Elem == a.view.Elem
			if k != i && other.memory == a.memory && otherLow < high && low < otherHigh && !same {
				return false
			}
		}
	}
	return true
}

// distinct reports whether each point surely has an element of its own.
func (r *nestRun) distinct(a array) bool {
	length := func(loop int) int64 { return max(a.steps[loop], -a.steps[loop]) }
	span := int64(a.view.Elem.Size())
	for _, loop := range slices.SortedFunc(slices.Values(r.outer), func(x, y int) int { return cmp.Compare(length(x), length(y)) }) {
		if r.sizes[loop] > 1 && length(loop) < span {
			return false
		}
		span += length(loop) * (r.sizes[loop] - 1)
	}
	return true
}

// commit stores the results of some points.
func (r *nestRun) commit(results []placedScalar) {
	w := r.host.w
	for len(results) > 0 {
		for i, o := range r.operands {
			if !o.Output {
				continue
			}
			m := r.arrays[i].memory
			w.alive(r.site, o.Name, w.memories[m.id], 0) // the body may have freed it
			for _, x := range results[:len(o.regs)] {
				if !r.bounded {
					x.scalar = x.withoutBound()
				}
				o.store.write(m.data, x.at, w.output(o.store, m, 0, x.scalar).bits)
				w.hostStore(o.store, m, x.at, x.scalar)
			}
			results = results[len(o.regs):]
		}
	}
}

// runWide runs the points in batches, on as many cores as the work is worth.
func (r *nestRun) runWide() error {
	const worthACore, fewestLanes = 100_000, 16 // nanoseconds, and lanes
	w := r.host.w
	cores := int64(min(float64(r.points)*float64(r.iterations)*float64(r.cost)/worthACore+1, float64(runtime.GOMAXPROCS(0))))
	width := min(max((r.points+cores-1)/cores, fewestLanes), packedLanes, r.points)
	var crew []*nestLanes
	for i := range min(cores, (r.points+width-1)/width) {
		crew = append(crew, r.newLanes(w.host.wide.worker(w, int(i), r.nest, int(width))))
	}
	wave := min(r.points, max(wavePoints/int64(max(r.scalars, 1))/width, cores)*width)
	r.results = shadowOf[placedScalar](w.reserve, wave*int64(r.scalars))
	for first := int64(0); first < r.points; first += wave {
		count := min(wave, r.points-first)
		if err := r.runWave(crew, first, count, width); err != nil {
			return err
		}
		r.commit(r.results[:count*int64(r.scalars)])
	}
	for _, lanes := range crew {
		w.work, lanes.work = w.work+lanes.work, 0
	}
	return nil
}

// runWave computes the results of some points. Its error is that of the earliest batch that has one.
func (r *nestRun) runWave(crew []*nestLanes, first, count, width int64) error {
	w, loaded := r.host.w, r.loaded()
	for _, m := range loaded {
		m.tracker = w.trackerOf(m)
	}
	w.host.wide.follow(w.program)
	var next atomic.Int64
	errs := make([]error, (count+width-1)/width)
	work := func(lanes *nestLanes) {
		for batch := next.Add(1) - 1; batch < int64(len(errs)); batch = next.Add(1) - 1 {
			from := batch * width
			lanes.batch++
			if errs[batch] = catch(func() { lanes.run(first+from, min(width, count-from), r.results[from*int64(r.scalars):]) }); errs[batch] != nil {
				next.Store(math.MaxInt32)
			}
		}
	}
	var wait sync.WaitGroup
	for _, lanes := range crew[1:] {
		wait.Go(func() { work(lanes) })
	}
	work(crew[0])
	wait.Wait()
	for _, m := range loaded {
		m.tracker = nil
	}
	return cmp.Or(errs...)
}

// trackerOf returns what other cores need in order to load from host memory with what it carries, or nil if that is nothing.
func (w *worker) trackerOf(m *memory) *tracker {
	c, t := carriedBy(m.buffer), &tracker{}
	if c != nil && c.fresh > 0 {
		t.defined, t.fresh = c.defined, w.freshTaint(c.from, w.host.freshTaints)
	}
	if Inexact(value.Value{View: &value.View{Buffer: m.buffer}}) {
		t.bounds = needBounds(m.buffer, w.reserve)
	}
	if t.fresh == 0 && t.bounds == nil {
		return nil
	}
	return t
}

// wideWorkers are the workers that run the batches of a host function's nests. They have neither a host nor a launch.
type wideWorkers struct {
	// program is the host function's, with the width of a batch.
	program program
	// constants has the registers that all the workers share.
	constants []reg
	workers   []*worker
}

// follow brings the program up to date with the host's, whose lists grow as it runs.
func (wide *wideWorkers) follow(host *program) {
	wide.program = *host
	wide.program.width, wide.program.registers, wide.program.presets = packedLanes, 0, nil
}

// worker returns the i-th worker, with the registers that a nest needs, and the host's values in some lanes of those that it captures.
func (wide *wideWorkers) worker(host *worker, i int, n *nest, width int) *worker {
	if wide.constants == nil {
		wide.follow(host.program)
		wide.constants = shadowOf[reg](host.reserve, int64(host.registers))
		for id := range host.presets {
			wide.constants[id] = wide.program.newRegisters(1)[0]
			wide.constants[id].spread(host.reg(id).get(0), packedLanes)
		}
	}
	if i == len(wide.workers) {
		w := newWorker(host.ctx, &wide.program, host.interrupted)
		w.regs = shadowOf[reg](host.reserve, int64(host.registers))
		copy(w.regs, wide.constants)
		wide.workers = append(wide.workers, w)
	}
	w := wide.workers[i]
	for _, ids := range [][]Reg{n.owned, n.Captured} {
		for _, id := range ids {
			if w.regs[id].bits == nil {
				w.regs[id] = w.newRegisters(1)[0]
			}
		}
	}
	for _, id := range n.Captured {
		w.reg(id).spread(host.reg(id).get(0).portable(), width)
	}
	return w
}

// spread sets the first lanes of a register to one scalar.
func (r *reg) spread(x scalar, width int) {
	r.inexact, r.tainted = false, false
	for l := range width {
		r.set(uint16(l), x)
	}
}

// withoutBound returns a scalar as the host has it where no other run is compared with this one.
func (x scalar) withoutBound() scalar {
	if x.err = 0; !x.taint.undefined() {
		x.taint = 0
	}
	return x
}

// portable returns a scalar that another worker can take, which has its own table of partly defined ones.
func (x scalar) portable() scalar {
	if x.taint.kind() == partlyDefined {
		x.taint = x.taint.computed()
	}
	return x
}
