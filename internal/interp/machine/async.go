package machine

import (
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/value"
)

// Happens-before on the host. Async ops run at once and in program order here, but on a real
// queue only their tokens order them: after what the host did before, after the ops whose tokens
// they take, and before whatever follows a wait. A token is a register that numbers its op from 1.

// asyncOp is one execution of an async op.
type asyncOp struct {
	after []int // the ops whose tokens it takes
	// done is set once the host has waited for it.
	done bool
	// search is the latest search for an ancestor that came by.
	search int
	// failure is set if its token is in the error state.
	failure *diag.Diagnostic
}

// asyncOps is the graph of a host function's async ops.
type asyncOps struct {
	ops []asyncOp
	// current is the op that is running, or 0 while the host itself is.
	current  int
	searches int

	tasks   []task // that are running, the innermost last
	groups  []tokenGroup
	cells   []cell
	touched map[touched]*byteSet
	inOrder []touched
}

func (g *asyncOps) op(n int) *asyncOp { return &g.ops[n-1] }

// pendingAccess is what an async op did to a buffer.
type pendingAccess struct {
	op    int
	site  *Site
	kind  AccessKind
	bytes byteSet
	// followers are some recent ops that it happens-before, at which a search can stop.
	followers []int
}

// A buffer remembers so many accesses, and of those as many as take about its own size.
const maxPending = 256

// Wait emits the wait of the host, or of the task that is running, for the ops of some tokens.
func (b *Builder) Wait(tokens []Reg) {
	b.OnHost(func(h Host) error {
		stack := h.following(tokens...)
		if h.w.host.async.current != 0 {
			h.w.link(stack...)
			return nil
		}
		for len(stack) > 0 {
			n := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; n != 0 {
				op := h.w.host.async.op(n)
				stack, op.after, op.done = append(stack, op.after...), nil, true
			}
		}
		return nil
	})
}

// precedes reports whether a pending access happens-before the op that is running.
func (g *asyncOps) precedes(p *pendingAccess) bool {
	g.searches++
	for stack := []int{g.current}; len(stack) > 0; {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if n == p.op || slices.Contains(p.followers, n) {
			const kept = 8
			p.followers = append(p.followers[max(len(p.followers)-kept, 0):], g.current)
			return true
		}
		if n > p.op && g.op(n).search != g.searches {
			g.op(n).search = g.searches
			stack = append(stack, g.op(n).after...)
		}
	}
	return false
}

// needsOrder reports whether an access to a buffer has to be checked or recorded.
func (h *hostRun) needsOrder(b *value.Buffer) bool {
	c := carriedBy(b)
	if c != nil && len(c.pending) > 0 {
		c.pending = slices.DeleteFunc(c.pending, func(p pendingAccess) bool { return h.async.op(p.op).done })
	}
	return h.async.current != 0 || c != nil && len(c.pending) > 0
}

// touchScalar checks the host's access to one scalar.
func (w *worker) touchScalar(s *memOp, b *value.Buffer, kind AccessKind, at int64) {
	if w.host.async.current != 0 {
		w.touchInTask(s, b, kind, at)
	} else if c := carriedBy(b); c != nil && len(c.pending) > 0 && w.host.needsOrder(b) {
		bytes := newByteSet(nil, at, at+s.size)
		bytes.add(at, s.size)
		w.access(s.site, b, kind, kind.verb(), bytes)
	}
}

// touch checks and records an access to all of a view.
func (h Host) touch(view *value.View, kind AccessKind) {
	if h.viewInLoop(view, kind); !h.w.host.needsOrder(view.Buffer) {
		return
	}
	low, high := extentOf(view)
	bytes := newByteSet(h.w.reserve, low, high)
	for r := range runsOf(view) {
		h.Poll()
		bytes.add(r.at[0], r.bytes)
	}
	h.w.access(h.site, view.Buffer, kind, kind.verb(), bytes)
}

// touchToFree checks that no async op still uses a buffer.
func (w *worker) touchToFree(site *Site, b *value.Buffer) {
	if c := carriedBy(b); c != nil && len(c.pending) > 0 && w.host.needsOrder(b) {
		bytes := newByteSet(w.reserve, 0, int64(len(b.Data)))
		bytes.add(0, int64(len(b.Data)))
		w.access(site, b, Store, "frees", bytes)
	}
}

// Launch calls run, which carries out a launch on some buffers and passes each to [Carry]. What
// the launch is then known to have touched is checked and recorded.
func (h Host) Launch(buffers []*value.Buffer, run func() error) error {
	buffers = slices.DeleteFunc(buffers, func(b *value.Buffer) bool { return !h.w.host.needsOrder(b) })
	for _, b := range buffers {
		needCarried(b).watched = true
	}
	if err := run(); err != nil {
		return err
	}
	for _, b := range buffers {
		c := carriedBy(b)
		for kind, bytes := range c.footprint {
			h.w.access(h.site, b, AccessKind(kind), AccessKind(kind).verb(), bytes.trimmed())
		}
		c.watched, c.footprint = false, footprint{}
	}
	return nil
}

// access reports the pending accesses that one races with, and records it if it is async.
func (w *worker) access(site *Site, b *value.Buffer, kind AccessKind, verb string, bytes byteSet) {
	if len(bytes.words) == 0 {
		return
	}
	g, c := &w.host.async, needCarried(b)
	kept := c.pending[:0]
	for _, p := range c.pending {
		conflicts := p.kind != kind || kind == Store
		// Whatever races with an access that this one follows and covers races with this one too.
		replaces := g.current != 0 && (p.kind == kind || kind == Store) && bytes.covers(p.bytes)
		if at, overlaps := bytes.firstCommon(p.bytes); overlaps && (conflicts || replaces) {
			switch ordered := g.precedes(&p); {
			case ordered && replaces:
				continue
			case !ordered && conflicts:
				w.asyncRace(site, b, verb, at, p)
			}
		}
		kept = append(kept, p)
	}
	if c.pending = kept; g.current == 0 {
		return
	}
	c.pending = append(c.pending, pendingAccess{op: g.current, site: site, kind: kind, bytes: bytes})
	first, room := len(c.pending), len(b.Data)/8+maxPending
	for ; first > 0 && room >= 0 && len(c.pending)-first < maxPending; first-- {
		room -= len(c.pending[first-1].bytes.words)
	}
	c.pending = slices.Delete(c.pending, 0, first)
}

func (w *worker) asyncRace(site *Site, b *value.Buffer, verb string, at int64, p pendingAccess) {
	key := findingKey{kind: diag.DataRace, site: site, other: p.site}
	if !w.isNew(key, 0) {
		return
	}
	w.reportHostRace(key, b.Name, diag.Errorf(site.Pos, diag.DataRace, "data race on byte %d of %s: %s %s it while an async op may still be running", at, b.Name, site.Name, verb).
		Note(p.site.Pos, "this async %s %s it, and no token orders the two", p.site.Name, p.kind.verb()).
		Hint("%s", w.hints.RaceOnHost))
}

// reportHostRace ends the run, or only warns if races on the memory are allowed.
func (w *worker) reportHostRace(key findingKey, memory string, d *diag.Diagnostic) {
	if d.Subject = memory; !w.host.allows(diag.DataRace, memory) {
		w.report(key, d)
	}
	w.findings[key] = finding{d, w.batch}
	w.host.warn(d)
}

// warnIfPending warns of the async ops that may still be writing a buffer when the program ends.
func (h Host) warnIfPending(b *value.Buffer) {
	if !h.w.host.needsOrder(b) {
		return
	}
	for _, p := range carriedBy(b).pending {
		if p.kind != Load {
			d := diag.Errorf(p.site.Pos, diag.DataRace, "nothing waits for this async %s, so it may still be writing %s when the program ends", p.site.Name, b.Name)
			d.Subject = b.Name
			h.w.host.warn(d.Hint("%s", h.w.hints.RaceOnHost))
			return
		}
	}
}
