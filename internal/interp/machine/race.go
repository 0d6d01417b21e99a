package machine

import (
	"fmt"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
)

// The data race detector. Two accesses to a cell race if they come from different invocations,
// one of them writes, and neither happens-before the other. Barriers and release-acquire pairs
// of atomics make the happens-before edges. Values play no part, except that stores of the
// same value are a benign race.

// pastAccess is an earlier access to a cell. A nil memOp means that there was none.
type pastAccess struct {
	memOp *memOp
	batch int64
	clock uint32
	lane  uint16
}

// history is a cell's history of plain accesses: its last write, and up to two reads or benign writes.
type history struct {
	write  pastAccess
	others [2]pastAccess
}

// atomicHistory is a cell's latest atomic since it was stored to, and an earlier one, if possible of another invocation.
type atomicHistory [2]pastAccess

// cellAccess is the access being checked.
type cellAccess struct {
	memOp  *memOp
	memory *memory
	cell   int64
	lane   uint16
}

// element names the cell in a message.
func (t cellAccess) element() string {
	at := t.cell << t.memory.shift
	if t.memOp.part != "" {
		return fmt.Sprintf("%s, at byte %d of %s", t.memOp.part, at, t.memory.name)
	}
	return fmt.Sprintf("element %d of %s", at/t.memOp.elemSize, t.memory.name)
}

type storeKey struct {
	memory *memory
	cell   int64
	lane   uint16
}

const anyLane = maxInvocations

// storedSameValue reports whether t's lane made a redundant store of v's value, or is ordered
// after a lane that did. It may then read the cell without racing with v.
func (w *worker) storedSameValue(t cellAccess, v pastAccess) bool {
	own, ok := w.order.redundantStores[storeKey{t.memory, t.cell, t.lane}]
	if v.batch == w.batch {
		return ok && own >= w.order.barriers[t.memory.class]
	}
	first, someone := w.order.redundantStores[storeKey{t.memory, t.cell, anyLane}]
	return ok || someone && first < w.order.barriers[t.memory.class]
}

// recordRedundantStore notes that t stores the value that a concurrent store left in the cell.
func (w *worker) recordRedundantStore(t cellAccess) {
	if t.memory.class == deviceMemory && !t.memory.read {
		return
	}
	if w.order.redundantStores == nil {
		w.order.redundantStores = map[storeKey]uint32{}
	}
	w.order.redundantStores[storeKey{t.memory, t.cell, t.lane}] = w.order.clock
	if key := (storeKey{t.memory, t.cell, anyLane}); w.order.redundantStores[key] == 0 {
		w.order.redundantStores[key] = w.order.clock
	}
}

// checkRead reports a race between a load and a cell's last write.
func (w *worker) checkRead(t cellAccess, write pastAccess) {
	if w.concurrent(write, t) && !w.storedSameValue(t, write) {
		w.race(t, write)
	}
}

// checkAgainst reports the races of t with accesses that conflict with it unless both only read.
func (w *worker) checkAgainst(t cellAccess, past ...pastAccess) {
	for _, v := range past {
		if v.memOp != nil && (v.memOp.writes() || t.memOp.writes()) && w.concurrent(v, t) {
			w.race(t, v)
		}
	}
}

// checkAfterAtomics checks a load or a store against a cell's atomics. One that follows a relaxed atomic whose result
// is used also follows those before that, as when the last workgroup to arrive resets the counter.
func (w *worker) checkAfterAtomics(t cellAccess, h atomicHistory) {
	if latest := h[0].memOp; latest == nil || !latest.NoAcquire || !latest.observed || !latest.writes() || w.unorderedByBarrier(h[0], t) {
		w.checkAgainst(t, h[:]...)
	}
}

// checkWrite checks a store; unchanged says that it leaves the bits as they are. It reports whether the
// store is benign: a concurrent one has stored the same value, and stays the cell's last write.
func (w *worker) checkWrite(t cellAccess, h history, unchanged bool) (benign bool) {
	if w.concurrent(h.write, t) {
		if unchanged {
			if w.recordRedundantStore(t); w.rules.SameValueRaces {
				w.warnOfSameValue(t, h.write)
			}
			return true
		}
		w.race(t, h.write)
	}
	for _, other := range h.others {
		if w.concurrent(other, t) && (!unchanged || h.write.memOp == nil || !w.hasRedundantStore(t, h)) {
			w.race(t, other)
		}
	}
	return false
}

// contender returns an atomic that a device may run before or after t, of another kind if there is one.
func (w *worker) contender(t cellAccess, h atomicHistory) (s *memOp) {
	for _, v := range h {
		if w.unorderedByBarrier(v, t) && (s == nil || v.memOp.update != t.memOp.update) {
			s = v.memOp
		}
	}
	return s
}

// keepsLatest reports whether the latest atomic of a history should replace the earlier one, now that t follows.
func (w *worker) keepsLatest(t cellAccess, h atomicHistory) bool {
	switch latest, earlier := h[0], h[1]; {
	case latest.memOp == nil:
		return false
	case w.unorderedByBarrier(earlier, t):
		// No barrier will ever order one of another batch.
		return w.unorderedByBarrier(latest, t) && (latest.batch != w.batch || earlier.batch == w.batch)
	default:
		return latest.batch != w.batch || latest.lane != t.lane || latest.memOp.update != t.memOp.update
	}
}

// hasRedundantStore reports whether another invocation has stored the value of the cell's last write again.
func (w *worker) hasRedundantStore(t cellAccess, h history) bool {
	for _, v := range h.others {
		if w.unorderedByBarrier(v, t) && v.memOp.kind == Store {
			return true
		}
	}
	return w.order.redundantStores[storeKey{t.memory, t.cell, anyLane}] >= w.order.barriers[t.memory.class]
}

// race reports that t races with v.
func (w *worker) race(t cellAccess, v pastAccess) {
	inCache := w.order.acquired && w.order.hasAcquired(v, t)
	// A pair of sites is reported once, whichever ran first, at the later one in the source.
	now := pastAccess{t.memOp, w.batch, w.order.clock, t.lane}
	if now.memOp.site.Order < v.memOp.site.Order {
		now, v = v, now
	}
	key := findingKey{kind: diag.DataRace, site: now.memOp.site, other: v.memOp.site, subject: t.memory.name}
	if !w.isNew(key, t.lane) {
		return
	}
	d := diag.Errorf(key.site.Pos, diag.DataRace, "data race on %s: %s %s it in %s", t.element(),
		key.site.Name, now.memOp.verb(), w.launch.describe(now.batch, now.lane))
	d = d.Note(v.memOp.site.Pos, "%s %s it in %s", v.memOp.site.Name, v.memOp.verb(), w.launch.describe(v.batch, v.lane))
	group, _ := w.launch.identify(now.batch, now.lane)
	other, _ := w.launch.identify(v.batch, v.lane)
	matrix := now.memOp.matrix || v.memOp.matrix
	const warp = 32
	switch {
	case inCache:
		d = d.Hint("%s", w.hints.RaceInCache)
	case now.memOp.kind == atomicUpdate && v.memOp.kind == atomicUpdate:
		d = d.Hint("%s", w.hints.RaceOfScope)
	case group != other:
		d = d.Hint("%s", w.hints.RaceAcrossWorkgroups)
	case matrix && w.launch.subgroup < warp && now.lane/warp == v.lane/warp:
		d = d.Hint("a subgroup has %d lanes here, so several of them move this matrix; if the kernel is written for warps of %d, pass %s",
			w.launch.subgroup, warp, diag.Flag("--subgroup-size", warp))
	default:
		d = d.Hint("%s", w.hints.RaceInWorkgroup)
	}
	// Kernels race on purpose in buffers, to skip work that is done already or where any winner will do.
	if t.memory.class == deviceMemory && !matrix {
		arg := t.memory.name[strings.LastIndexByte(t.memory.name, ' ')+1:] // one with no name is "binding 2"
		d = d.Hint("if the kernel is right whichever comes first, pass %s", diag.Flag("--allow", "data-race="+strings.TrimLeft(arg, "%@")))
	}
	w.report(key, d)
}

// warnOfSameValue warns that t stores the value that v, which it races with, has stored.
func (w *worker) warnOfSameValue(t cellAccess, v pastAccess) {
	key := findingKey{kind: diag.Warning, site: t.memOp.site, subject: t.memory.name}
	if !w.isNew(key, t.lane) {
		return
	}
	d := diag.Errorf(key.site.Pos, diag.DataRace, "several invocations store the same value to %s: %s does in %s",
		t.element(), key.site.Name, w.launch.describe(w.batch, t.lane)).
		Note(v.memOp.site.Pos, "%s does in %s", v.memOp.site.Name, w.launch.describe(v.batch, v.lane))
	w.report(key, d)
}

// afterPlainAccess follows a load or a store in a memory that several invocations share.
func (w *worker) afterPlainAccess(s *memOp, m *memory, ls lanes) {
	// A turn must not end amid a matrix or a speculated branch, whose state the strands share.
	if w.order.touch(m, ls); m.racy && !s.matrix && w.storeTaint == 0 {
		w.afterSharedAccess(s, ls, s.kind == Load, s.kind == Store)
	}
}

// escape returns text for use within a format.
func escape(text string) string { return strings.ReplaceAll(text, "%", "%%") }
