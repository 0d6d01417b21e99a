package machine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/value"
)

// packedLanes is the size of a batch of small workgroups that do not cooperate.
const packedLanes = 256

// launchFacts is what is known of a launch once its program is built.
type launchFacts struct {
	grid
	entry   *Site
	options Options

	cooperative   bool // a workgroup must have a batch to itself
	usesSubgroups bool // the lanes of a subgroup must run in lockstep
	communicates  bool // the kernel has atomics on device memory
	observes      bool // it uses the result of an atomic, or may race
	racy          bool // data races on some memory are allowed
	// room is how many workers there is memory for.
	room int
}

// launchRun is the state of one run of a launch, which its workers share.
type launchRun struct {
	launchFacts
	schedule schedule
	// interleaved is set if batches take turns on one core, and undoable if pages save their bytes.
	interleaved, undoable bool
	// exploring is set if the run is only for its findings.
	exploring bool
	// workLimit is the work past which the run ends with ErrWorkLimit.
	workLimit int64

	interrupted atomic.Bool
	workers     []*worker
	// current holds a lower bound on the batch that each worker is running.
	current []atomic.Int64
	// contended is set once the order of two atomics, or of an allowed race, has mattered.
	contended atomic.Bool
	logTaint  atomic.Uint32
	records   atomic.Int64
	checked   atomic.Int64 // workgroups
	planned   int64        // workgroups
	sample    []int64      // the first workgroup of each batch that was picked

	// releases is for device memory, whose atomics run on one core at a time.
	releases releases

	mutex    sync.Mutex
	reported time.Time
	failure  error

	trace []TraceLine
	tally tally
}

// Run interprets a launch of so many workgroups of a size, and leaves in its buffers what a device should.
// Faults of the kernel are no error: they are the result's findings.
func Run(ctx context.Context, source Program, workgroups, block [3]int, o Options) (*Result, error) {
	o.IndexBits, o.SubgroupSize, o.Workers = cmp.Or(o.IndexBits, 32), cmp.Or(o.SubgroupSize, 32), cmp.Or(o.Workers, runtime.GOMAXPROCS(0))
	r := &launchRun{launchFacts: launchFacts{grid: grid{Grid: workgroups, Block: block}, entry: source.Entry, options: o}}
	var p *program
	if err := ctx.Err(); err != nil {
		return nil, diag.Stopped(r.entry.Pos, err, "the time was up before the reference began this launch")
	}
	if err := catch(func() { p = r.build(ctx, source) }); err != nil {
		return nil, err
	}
	if o.Variant != 0 && slices.ContainsFunc(p.memories, (*memory).orderMatters) {
		// Narrow strands and waiting make the same launch count for more.
		const scheduleCost = 16
		r.schedule, r.interleaved, r.workLimit = r.newSchedule(o.Variant), r.communicates || r.racy, scheduleCost*int64(min(o.MaxWork, time.Hour))
	} else {
		r.schedule, r.undoable = r.newSchedule(0), r.observes
	}
	if err := r.execute(ctx, p); err != nil {
		return nil, err
	}
	for r.mustRepeat() {
		p.undo()
		again := &launchRun{launchFacts: r.launchFacts, schedule: r.schedule, undoable: true}
		if again.options.Workers = 1; errors.Is(r.failure, errLockstep) {
			again.schedule.strandWidth = r.subgroup
		}
		r = again
		if err := r.execute(ctx, p); err != nil {
			return nil, err
		}
	}
	// The workers' logs are joined, sorted and copied.
	if err := catch(func() { p.reserve.need(forLog, 3*r.records.Load()*sizeOf[logEntry]()) }); err != nil {
		return nil, cmp.Or(r.failure, err)
	}
	findings := r.findings()
	if p.profile == nil && r.worthExploring(findings) {
		r.failure = r.explore(ctx, p, findings)
	}
	result := r.result(p, findings)
	if r.failure == nil && int64(result.Work) > r.workLimit {
		r.failure = ErrWorkLimit // as it would have been on one core
	}
	// A fault often is why a kernel does not end.
	if r.failure != nil && !slices.ContainsFunc(result.Findings, r.forbids) {
		return nil, r.failure
	}
	return result, nil
}

// mustRepeat reports whether to run the launch again on one core: if its subgroups have to run
// independently, or if a race may have made its atomics and its other findings depend on the cores.
func (r *launchRun) mustRepeat() bool {
	if r.failure != nil || !r.undoable || len(r.workers) <= 1 {
		return errors.Is(r.failure, errLockstep)
	}
	for key := range r.findings() {
		if key.kind == diag.DataRace {
			return true
		}
	}
	return false
}

// forbids reports whether the caller stops at a finding.
func (r *launchRun) forbids(d *diag.Diagnostic) bool {
	return r.options.Allowed == nil || !r.options.Allowed(d.Kind, d.Subject)
}

// execute runs the launch, and leaves in r.failure why it did not end. It returns an error if it could not begin.
func (r *launchRun) execute(ctx context.Context, p *program) error {
	r.reported = time.Now()
	r.workLimit = cmp.Or(r.workLimit, int64(r.options.MaxWork), math.MaxInt64/2)
	workers := min(int64(r.options.Workers), int64(r.room), r.batches)
	if r.interleaved || r.racy { // the outcome of a race must not depend on the cores
		workers = min(workers, 1)
	}
	err := catch(func() {
		for _, m := range p.memories {
			if m.class == deviceMemory {
				m.prepare(p.reserve, r.detectsRaces() && !r.exploring)
			}
		}
		p.trackCarried(r.options)
		for range workers {
			r.workers = append(r.workers, r.newWorker(ctx, p))
		}
	})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { r.interrupted.Store(true) })()
	r.interrupted.Store(ctx.Err() != nil)
	r.current = make([]atomic.Int64, len(r.workers))
	switch {
	case r.exploring:
		r.runBatches(r.batches, func(i int64) int64 { return i })
	case p.profile != nil:
		r.runProfile(p.profile)
	default:
		r.runSample()
	}
	return nil
}

// detectsRaces reports whether accesses are checked against each other.
func (r *launchRun) detectsRaces() bool { return r.options.Variant == 0 }

func (r *launchRun) build(ctx context.Context, source Program) *program {
	b := newBuilder(ctx, source, r, uint(r.options.IndexBits), r.options.Reserve)
	r.measure(b)
	if model := r.options.Profile; model != nil {
		if b.profile = new(profilePlan{MemoryModel: *model}); r.subgroup > maxProfiledLanes {
			b.Refuse("a profile takes subgroups of up to %d lanes", maxProfiledLanes)
		}
	}
	b.run = b.collect(func() { source.Build(b) })
	b.site = r.entry

	var private, shared int64
	for _, m := range b.memories {
		for _, s := range b.memOps {
			if s.memory == m || s.memory == nil && m.untyped {
				m.shift = min(m.shift, sizeShift(s.size))
			}
			if s.memory == m || s.memory == nil {
				m.use.add(s)
			}
		}
		r.allowRaces(m)
		switch m.class {
		case workgroupMemory:
			shared += m.footprint()
		case privateMemory:
			private, m.inRegisters = private+m.footprint(), m.fitsRegisters(b.memOps)
		case hostMemory, deviceMemory:
		}
	}
	size := int64(r.invocations)
	if bytes := shared + private*size; bytes > maxScratchBytes {
		b.Refuse("a workgroup needs %d bytes of workgroup and private memory; the reference holds %d MiB", bytes, maxScratchBytes>>20)
	}
	if words := int64(b.registers) * size; words > maxLaneWords {
		b.Refuse("a workgroup holds %d scalars at once; the reference takes %d", words, maxLaneWords)
	}
	r.groupsPerBatch = 1
	if !r.cooperative {
		const cacheBytes = 1 << 22
		room := min(packedLanes, cacheBytes/(8*int64(b.registers)+private+1))
		r.groupsPerBatch = max(min(room/size, r.groups), 1)
	}
	r.batches = (r.groups + r.groupsPerBatch - 1) / r.groupsPerBatch
	b.width = int(r.groupsPerBatch * size)
	// All the workers together hold no more than one may.
	r.room = int(max(maxLaneWords/(int64(b.registers*b.width)+(shared+private*int64(b.width))/8+1), 1))
	return b.program
}

// allowRaces prepares a memory for data races, if the caller allows them. Whatever is read from
// it may then depend on the schedule; certainty drops that taint if nothing did race.
func (r *launchRun) allowRaces(m *memory) {
	shared := m.class == workgroupMemory || m.class == deviceMemory && m.written
	if !shared || !m.use.plain || r.options.Allowed == nil || !r.options.Allowed(diag.DataRace, m.name) {
		return
	}
	m.racy, r.racy, r.observes, r.cooperative = true, true, true, true
	if r.options.Variant == 0 {
		m.raceTaint = atomicOrder
	}
}

func (r *launchRun) newWorker(ctx context.Context, p *program) *worker {
	w := newWorker(ctx, p, &r.interrupted)
	w.launch, w.scratch = r, make([]*scratch, len(p.memories))
	w.workLimit, w.turns.random = r.workLimit, rand.New(&w.turns.source)
	if p.profile != nil {
		w.profiler = &profiler{tally: p.profile.newTally(), splits: make([][]divergence, p.width), lastLoads: make([][]lastLoad, len(p.memories))}
	}
	if r.observes && r.detectsRaces() {
		w.order.known, w.order.unreleased = make([]*vectorClock, p.width), make([]uint32, p.width)
	}
	for _, m := range p.memories {
		if m.class >= workgroupMemory {
			w.scratch[m.id] = newScratch(m, p, r.detectsRaces())
		}
	}
	return w
}

// runBatches runs the batches at(0) to at(count-1) on all workers. They are
// handed out in order, in chunks so that workers keep to their own pages.
func (r *launchRun) runBatches(count int64, at func(i int64) int64) {
	if r.interleaved && count > 0 {
		r.fail(catch(func() { r.interleave(count, at) }))
		return
	}
	chunk := int64(1)
	if !r.communicates && len(r.workers) > 0 {
		chunk = max(min(count/int64(32*len(r.workers)), 64), 1)
	}
	var next atomic.Int64
	work := func(i int) {
		defer r.current[i].Store(math.MaxInt64)
		defer r.workers[i].turns.close()
		r.fail(catch(func() {
			for first := next.Add(chunk) - chunk; first < count; first = next.Add(chunk) - chunk {
				var groups int64
				for j := first; j < min(first+chunk, count); j++ {
					r.current[i].Store(at(j))
					groups += r.workers[i].runBatch(at(j))
				}
				r.progress(groups)
			}
		}))
	}
	var wait sync.WaitGroup
	for i := 1; i < len(r.workers); i++ {
		wait.Go(func() { work(i) })
	}
	if len(r.workers) > 0 {
		work(0)
	}
	wait.Wait()
}

// fail ends the run with the first error.
func (r *launchRun) fail(err error) {
	if err == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	// Where a worker was waiting or just starting says less than where one was looping.
	first, _ := errors.AsType[*TimeoutError](r.failure)
	if r.failure == nil || first != nil && first.Pos == r.entry.Pos {
		r.failure = err
	}
	r.interrupted.Store(true)
}

func (r *launchRun) progress(groups int64) {
	r.checked.Add(groups)
	if r.options.Progress == nil || !r.mutex.TryLock() {
		return
	}
	defer r.mutex.Unlock()
	if time.Since(r.reported) >= 100*time.Millisecond {
		r.reported = time.Now()
		r.options.Progress(r.checked.Load(), r.planned)
	}
}

// runBatch runs one batch, and returns how many workgroups it has.
func (w *worker) runBatch(batch int64) int64 {
	r := w.launch
	w.poll(r.entry)
	groups := r.groupsIn(batch)
	w.batch, w.all = batch, w.all[:groups*int64(r.invocations)]
	w.setWorkgroupIDs(groups)
	w.traced = -1
	if r.options.Trace != nil && batch == r.tracedBatch() {
		w.traced = r.tracedLane()
	}
	if w.anyStopped {
		clear(w.stopped)
	}
	w.anyStopped, w.anyFreed, w.atomicsAllowed = false, false, false
	clear(w.tangles)
	w.order.reset()
	w.spin = spin{}
	for _, s := range w.scratch {
		if s != nil {
			s.reset(w.all)
			w.work += s.count
		}
	}
	w.runLanes()
	w.maxIterations = max(w.maxIterations, w.commonIterations+slices.Max(w.iterations))
	w.commonIterations = 0
	clear(w.iterations)
	return groups
}

// awaitEarlierBatches delays a batch's first atomic on device memory until all batches
// before it have ended. Atomics then take effect in one order however many
// cores there are, and a workgroup that waits for an earlier one never spins.
func (w *worker) awaitEarlierBatches() {
	for i := 0; i < len(w.launch.current) && !w.atomicsAllowed; i++ {
		for spins := 0; w.launch.current[i].Load() < w.batch; spins++ {
			w.poll(w.entry)
			if spins < 200 {
				runtime.Gosched()
			} else {
				time.Sleep(20 * time.Microsecond)
			}
		}
	}
	w.atomicsAllowed = true
}

// work returns the counted time of all the workers.
func (r *launchRun) work() (total int64) {
	for _, w := range r.workers {
		total += w.work
	}
	return total
}

// findings returns the earliest occurrence of each fault.
func (r *launchRun) findings() map[findingKey]finding {
	findings := map[findingKey]finding{}
	for _, w := range r.workers {
		for key, f := range w.findings {
			if known, ok := findings[key]; !ok || f.batch < known.batch {
				findings[key] = f
			}
		}
	}
	return findings
}

// result gathers what the workers did.
func (r *launchRun) result(p *program, findings map[findingKey]finding) *Result {
	result := &Result{Workgroups: r.groups, Checked: r.checked.Load(), Trace: r.trace, outcomes: map[*value.Buffer]*Outcome{}}
	scale := float64(r.groups) / float64(max(result.Checked, 1))
	var log []logEntry
	for _, w := range r.workers {
		log = append(log, w.log...)
		result.OutsideDomain = result.OutsideDomain || w.outsideDomain
		result.Work += time.Duration(w.work)
		result.Flops += int64(float64(w.flops) * scale)
		result.MaxIterations = max(result.MaxIterations, w.maxIterations)
	}
	r.taintHandedOver(p)
	result.Waits = r.observes && r.contended.Load()
	if result.Checked < r.groups {
		result.Sample = r.sample
	}
	for key, f := range findings {
		if key.kind == diag.Warning {
			result.Warnings = append(result.Warnings, f.Diagnostic)
			continue
		}
		result.Findings = append(result.Findings, f.Diagnostic)
		if f.Kind == diag.DataRace && !r.forbids(f.Diagnostic) {
			r.contended.Store(true)
		}
	}
	for _, list := range [][]*diag.Diagnostic{result.Findings, result.Warnings} {
		slices.SortFunc(list, func(a, b *diag.Diagnostic) int {
			return cmp.Or(a.Pos.Offset-b.Pos.Offset, cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Message, b.Message))
		})
	}
	slices.SortStableFunc(log, func(a, b logEntry) int { return cmp.Or(cmp.Compare(a.batch, b.batch), cmp.Compare(a.lane, b.lane)) })
	for _, entry := range log {
		entry.Approximate = entry.Approximate || r.certainty(entry.taint) != Certain
		result.Log = append(result.Log, entry.Record)
	}
	result.LogVaries = r.certainty(taint(r.logTaint.Load())) != Certain
	for _, m := range p.memories {
		if m.class == deviceMemory {
			result.outcomes[m.buffer] = &Outcome{run: r, memOps: p.memOps, memory: m}
			m.settle(p.memOps)
			read, written := m.traffic(p.memOps)
			result.Bytes += min(int64(float64(read<<m.shift)*scale), m.size) + min(int64(float64(written<<m.shift)*scale), m.size)
			m.shrink()
		}
	}
	if p.profile != nil {
		result.Profile = r.profileOf(p, result)
		result.Flops = result.Profile.Flops
	}
	r.releases = releases{}
	for _, w := range r.workers {
		*w = worker{} // outcomes outlive the run, and should not keep its registers
	}
	return result
}

// taintHandedOver taints all results if invocations have passed data on through atomics. A
// device may take a lock in another order, and anything may have been computed from that data.
func (r *launchRun) taintHandedOver(p *program) {
	if !r.detectsRaces() || !slices.ContainsFunc(r.workers, func(w *worker) bool { return w.handedOver }) {
		return
	}
	r.contended.Store(true)
	raiseShared(&r.logTaint, atomicOrder)
	for _, m := range p.memories {
		if m.class == deviceMemory && m.written {
			raiseShared(&m.taint, atomicOrder)
		}
	}
}

// certainty returns what a taint means for a device, now that the run is over.
func (r *launchRun) certainty(t taint) Certainty {
	if t == atomicOrder && !r.contended.Load() {
		return Certain
	}
	return Certainty(min(t, unbounded) >> taintKindShift)
}
