package machine

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"github.com/vkrun/vkrun/internal/diag"
)

// step executes an op, or a part of one, for some lanes.
type step func(w *worker, ls lanes)

// worker is the state of one core as it runs batch after batch.
type worker struct {
	*program
	ctx context.Context
	// interrupted is set when the context ends or another worker gives up.
	interrupted *atomic.Bool
	// launch is nil on the host, and host is nil in a kernel.
	launch *launchRun
	host   *hostRun

	regs    []reg
	scratch []*scratch // by memory, for workgroup and private ones

	depth stackDepth
	// unreserved is the bytes that account has yet to pass on.
	unreserved int

	batch  int64
	all    lanes // the lanes of this batch
	traced int   // the lane to trace, or -1

	// stopped lanes have failed an assertion or branched on an undefined value.
	// They go along with the rest, but have no more effects.
	stopped    []bool
	anyStopped bool
	// anyFreed is set once anything has been deallocated.
	anyFreed bool
	// speculative is set while lanes run the side of a branch that they did not take but a device
	// might: nothing is reported, and stores only taint their cells.
	speculative bool
	// storeTaint is the least taint of whatever is stored.
	storeTaint taint

	partials partials

	// tangles is nil until lanes diverge for good.
	tangles []uint64

	order ordering
	turns turns
	spin  spin
	// workLimit is the work past which a kernel ends with ErrWorkLimit.
	workLimit int64
	// atomicsAllowed is set once the batch may run atomics on device memory.
	atomicsAllowed bool
	counters
	profiler *profiler

	// A lane has run its own loop iterations, and those common to all.
	iterations       []int64
	commonIterations int64

	findings map[findingKey]finding
	log      []logEntry

	// Temporaries.
	changed   bool // whether the current atomic has changed any element
	noErrs    []float64
	units     units
	leftLanes lanes
	addrs     []int64
	taints    []taint
	spare     []lanes
	terms     []scalar
	tiles     tiles
}

// counters holds what a worker has done.
type counters struct {
	// work is an estimate of processor time in nanoseconds.
	work          int64
	flops         int64
	maxIterations int64
	// handedOver is set once only atomics have ordered two conflicting accesses, as under a lock.
	handedOver bool
	// outsideDomain is set once a function's domain was left, and that was only a warning.
	outsideDomain bool
}

func newWorker(ctx context.Context, p *program, interrupted *atomic.Bool) *worker {
	width := p.width
	w := &worker{
		program: p, ctx: ctx, interrupted: interrupted,
		regs:       p.newRegisters(p.registers),
		all:        make(lanes, width),
		traced:     -1,
		stopped:    make([]bool, width),
		iterations: make([]int64, width),
		findings:   map[findingKey]finding{},
		units:      newUnits(width),
		noErrs:     make([]float64, width),
		leftLanes:  make(lanes, width),
		addrs:      make([]int64, width),
		taints:     make([]taint, width),
	}
	for l := range w.all {
		w.all[l] = uint16(l)
	}
	for id, value := range p.presets {
		for _, l := range w.all {
			w.regs[id].set(l, value(int(l)))
		}
	}
	return w
}

func (w *worker) reg(id Reg) *reg { return &w.regs[id] }

// int returns one lane of a register as a signed number.
func (w *worker) int(id Reg, l uint16) int64 { return int64(w.regs[id].bits[l]) }

// borrow returns an empty list with room for every lane; release takes it back.
func (w *worker) borrow() lanes {
	n := len(w.spare)
	if n == 0 {
		return make(lanes, 0, w.width)
	}
	ls := w.spare[n-1]
	w.spare = w.spare[:n-1]
	return ls[:0]
}

func (w *worker) release(ls lanes) { w.spare = append(w.spare, ls) }

// split sorts lanes into two borrowed lists by a condition.
func (w *worker) split(ls lanes, cond *reg) (yes, no lanes) {
	yes, no = w.borrow(), w.borrow()
	switch all, some := agreement(cond.bits, ls); {
	case all != 0:
		return append(yes, ls...), no
	case some == 0:
		return yes, append(no, ls...)
	}
	// Without a branch, which would be mispredicted.
	yes, no = yes[:len(ls)], no[:len(ls)]
	taken := 0
	for i, l := range ls {
		yes[taken], no[i-taken] = l, l
		taken += int(cond.bits[l] & 1)
	}
	return yes[:taken], no[:len(ls)-taken]
}

// agreement returns the bits that all the lanes have, and those that some have.
func agreement(bits []uint64, ls lanes) (all, some uint64) {
	all = ^all
	for _, l := range ls {
		all, some = all&bits[l], some|bits[l]
	}
	return all, some
}

// stop ends a lane's effects.
func (w *worker) stop(l uint16) {
	if !w.speculative {
		w.stopped[l], w.anyStopped = true, true
	}
}

// abort unwinds a build or a run that cannot go on; catch receives it.
type abort struct{ err error }

// catch runs f and returns the error with which it aborted, if any. Workers
// have goroutines of their own, so a crash has to become an error here too.
func catch(f func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case abort:
			err = r.err
		default:
			err = diag.Errorf(diag.Pos{}, diag.Internal, "the reference crashed: %v", r).Note(diag.Pos{}, "%s", debug.Stack())
		}
	}()
	f()
	return nil
}

// poll aborts at a site if the run was interrupted, or has used up its work.
func (w *worker) poll(site *Site) {
	if w.interrupted.Load() {
		panic(abort{&TimeoutError{Pos: site.Pos, Err: w.ctx.Err()}})
	}
	if w.launch != nil && w.work > w.workLimit {
		panic(abort{ErrWorkLimit})
	}
}

// findingKey tells findings apart: one is kept for each op or pair of ops.
type findingKey struct {
	kind        diag.Kind
	site, other *Site
	// subject names the memory that the finding is about, if there is one.
	subject string
}

// finding is the occurrence of a fault in the earliest batch.
type finding struct {
	*diag.Diagnostic
	batch int64
}

// isNew reports whether to report a fault of lane l: the lane really runs, and no earlier report covers it.
func (w *worker) isNew(key findingKey, l uint16) bool {
	if w.speculative || w.stopped[l] {
		return false
	}
	known, ok := w.findings[key]
	return !ok || w.batch < known.batch
}

// diagnose begins the description of a fault of lane l.
func (w *worker) diagnose(key findingKey, l uint16, format string, args ...any) *diag.Diagnostic {
	message := key.site.Name + " " + fmt.Sprintf(format, args...)
	if w.launch != nil {
		message += ", in " + w.launch.describe(w.batch, l)
	}
	return diag.Errorf(key.site.Pos, key.kind, "%s", message)
}

// report records a fault; on the host it ends the run.
func (w *worker) report(key findingKey, d *diag.Diagnostic) {
	if d.Subject = cmp.Or(key.subject, d.Subject); w.launch == nil {
		panic(abort{d})
	}
	w.findings[key] = finding{d, w.batch}
}

// fault reports a fault that needs no notes.
func (w *worker) fault(kind diag.Kind, site *Site, l uint16, format string, args ...any) {
	w.faultIn("", kind, site, l, format, args...)
}

// faultIn is fault for a finding about the memory of that name.
func (w *worker) faultIn(subject string, kind diag.Kind, site *Site, l uint16, format string, args ...any) {
	if key := (findingKey{kind: kind, site: site, subject: subject}); w.isNew(key, l) {
		w.report(key, w.diagnose(key, l, format, args...))
	}
}

// origin is where undefined values come from.
type origin struct {
	site *Site
	why  string // follows the op's name
	// memory names the allocation, if it is one. fresh is set if that is the host's.
	memory string
	fresh  bool
	// saturated is set for poison that has the value of a saturating conversion.
	saturated bool
}

// useOfUndefined reports that an undefined value reaches an address, a branch, a divisor or an
// output. use follows the site's name in the message, and has a %s for the value.
func (w *worker) useOfUndefined(site *Site, l uint16, t taint, use string) {
	// Memory that a stopped lane left uninitialized follows from a fault that was already reported.
	if t >= faulted || t < poison && w.anyStopped {
		return
	}
	from := w.origins[t.origin()]
	key, what := findingKey{kind: diag.Uninitialized, site: site, other: from.site}, "an uninitialized value"
	if t >= poison {
		key.kind, what = diag.UndefinedBehavior, "poison"
	}
	if w.isNew(key, l) {
		w.report(key, from.explain(w.diagnose(key, l, use, what)))
	}
}
