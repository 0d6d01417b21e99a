package machine

import (
	"errors"
	"hash/maphash"
	"slices"
	"unsafe"

	"github.com/vkrun/vkrun/internal/diag"
)

// Spin waits. A poll is an access that tells what other invocations did, and changes nothing. A run of
// polls is a hint to let others have a turn. A batch is stuck if it comes back to a poll in the very
// same state: then it loops until another batch changes memory.
//
// A loop that counts its attempts is not recognized as a wait, and ends at the timeout.

type spin struct {
	// idle counts the polls since the batch last changed memory, and polls those since any batch did.
	idle, polls int
	// changed is set when the batch changes memory that others may poll.
	changed bool
	// changer is the lane whose atomic last changed memory, plus one.
	changer int
	// stores counts its plain stores to device memory.
	stores int64
	// partial counts the polls and observed atomics that only some of its lanes ran.
	partial int
	// mark is the state at an earlier poll, and marked the count of polls then.
	mark   spinState
	marked int
	// stuck, unless nil, is the op at which the lane stuckLane spins.
	stuck     *memOp
	stuckLane uint16
	// heldBack is set if the changer has left that loop, and is in lockstep with the lane.
	heldBack bool
}

type spinState struct {
	at         *memOp
	lane       uint16
	stores     int64
	hash       uint64
	iterations int64
}

// errLockstep ends a run in which lanes may be waiting for another subgroup of their own workgroup.
var errLockstep = errors.New("the subgroups of a workgroup have to run independently")

func (s *spin) restart() { s.polls, s.marked, s.stuck = 0, 0, nil }

// waiting reports whether all the strands of the batch seem to poll.
func (w *worker) waiting() bool { return w.spin.idle >= 2+len(w.turns.strands) }

// afterSharedAccess follows an access whose order among invocations matters, and may end the turn.
// observed says that the lanes use what it read.
func (w *worker) afterSharedAccess(s *memOp, ls lanes, observed, changed bool) {
	const maxPartial = 1 << 17
	r, p := w.launch, &w.spin
	if changed {
		p.idle, p.changed = 0, true
		p.restart()
	} else if observed {
		p.idle++
		w.countPoll(s, ls)
	}
	if observed && !w.full(ls) {
		p.partial++
	}
	if r.schedule.strandWidth == 0 && (p.stuck != nil || p.partial > maxPartial && r.invocations > r.subgroup) {
		panic(abort{errLockstep})
	}
	if p.stuck != nil && w.turns.batch == nil {
		w.deadlock(w.batch+1 < r.batches && w.atomicsAllowed)
	}
	w.offerTurn()
}

// countPoll looks for a cycle, as Brent's algorithm does: it compares the state at some polls with
// that at the last power of two. Between the two, every strand has had a turn.
func (w *worker) countPoll(s *memOp, ls lanes) {
	const least = 64
	p, l, round := &w.spin, ls[0], 2*len(w.turns.strands)+1
	p.polls++
	switch since := p.polls - p.marked; {
	case p.stuck != nil:
	case p.polls >= least*round && p.polls >= 2*p.marked:
		p.mark, p.marked = w.spinState(s, l), p.polls
	case p.marked == 0 || since < round || since > least/4*round || s != p.mark.at || l != p.mark.lane || p.stores != p.mark.stores:
	default:
		if now := w.spinState(s, l); now.hash == p.mark.hash && now.iterations > p.mark.iterations {
			p.stuck, p.stuckLane = s, l
			size := w.launch.subgroup
			p.heldBack = p.changer > 0 && (p.changer-1)/size == int(l)/size && !slices.Contains(ls, uint16(p.changer-1))
		}
	}
}

var spinSeed = maphash.MakeSeed()

func (w *worker) spinState(s *memOp, l uint16) spinState {
	var h maphash.Hash
	h.SetSeed(spinSeed)
	enter := func(regs []reg) {
		for i := range regs {
			bits := regs[i].bits
			_, _ = h.Write(unsafe.Slice((*byte)(unsafe.Pointer(&bits[0])), 8*len(bits)))
		}
	}
	enter(w.regs)
	for _, m := range w.scratch {
		if m != nil {
			enter(m.array)
			_, _ = h.Write(m.bytes)
		}
	}
	return spinState{s, l, w.spin.stores, h.Sum64(), w.commonIterations + w.iterations[l]}
}

// deadlock ends the run, since the batch is stuck. later says that some workgroups have yet to start.
func (w *worker) deadlock(later bool) {
	s, who := w.spin.stuck, w.launch.describe(w.batch, w.spin.stuckLane)
	why, hint := "forever: no invocation that can still run changes what it reads", w.hints.Deadlock
	switch {
	case w.spin.heldBack:
		why, hint = "for a lane of its own subgroup, which need not go on until this one has left the loop", diag.Textf("%s", w.hints.LockstepWait)
	case later:
		why, hint = "for what only a later workgroup could do, and Vulkan does not promise to start one", diag.Textf("%s; or %s", w.hints.LaterWorkgroup, hint)
	}
	d := diag.Errorf(s.site.Pos, diag.UndefinedBehavior, "%s waits, in %s, %s", s.site.Name, who, why).Hint("%s", hint)
	if s.memory != nil {
		d.Subject = s.memory.name
	}
	w.findings[findingKey{kind: d.Kind, site: s.site}] = finding{d, w.batch}
	panic(abort{d})
}
