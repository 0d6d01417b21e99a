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
)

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

// work returns the counted time of all the workers.
func (r *launchRun) work() (total int64) {
	for _, w := range r.workers {
		total += w.work
	}
	return total
}
