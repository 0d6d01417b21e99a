package machine

import (
	"math"
	"slices"
)

// Control-flow taint. A device may take a branch differently if its condition comes from a
// comparison within the allowed error, or from the result of an atomic.
//
// Taint spreads from operands to results, and through memory. An arith.select between floats near a threshold only
// widens the bound. For an scf.if without loops, calls or collective ops, the reference runs both sides speculatively
// and taints only the elements that they store. If a tainted value decides any other branch, or the address of a store,
// every buffer that the code may store to is tainted as a whole.

// effects is what a piece of code may do besides yielding values.
type effects struct {
	stores []*memory
	// storesAnywhere is set if a store's memory is not known before it runs.
	storesAnywhere bool
	prints         bool
	// noSpeculation is set for code that loops, calls, prints or involves other invocations, and
	// so cannot be run speculatively.
	noSpeculation bool
	// cooperates is set by barriers and collective ops.
	cooperates bool
}

func (e *effects) add(other *effects) {
	for _, m := range other.stores {
		e.store(m)
	}
	e.storesAnywhere = e.storesAnywhere || other.storesAnywhere
	e.prints = e.prints || other.prints
	e.noSpeculation = e.noSpeculation || other.noSpeculation
	e.cooperates = e.cooperates || other.cooperates
}

// store adds a store to m, or to any memory if m is nil.
func (e *effects) store(m *memory) {
	if m == nil {
		e.storesAnywhere = true
	} else if !slices.Contains(e.stores, m) {
		e.stores = append(e.stores, m)
	}
}

// effectsOf returns the effects of what build emits.
func (b *Builder) effectsOf(build func()) *effects {
	outer, inner := b.effects, &effects{}
	b.effects = inner
	build()
	b.effects = outer
	outer.add(inner)
	return inner
}

// taintMemory taints everything that the code could have stored or printed.
func (e *effects) taintMemory(w *worker, t taint) {
	stores := e.stores
	if w.launch == nil && (len(stores) > 0 || e.storesAnywhere || e.prints) {
		w.host.options.Summary.Varies = true
	}
	if e.storesAnywhere {
		stores = w.memories
	}
	for _, mem := range stores {
		w.taintMemory(mem, t)
	}
	if e.prints && w.launch != nil {
		raiseShared(&w.launch.logTaint, t)
	}
}

// branch propagates taint from the conditions of one op to its results and its side effects.
type branch struct {
	site *Site
	// taint accumulates, for each lane, the taints of the conditions that it has branched on.
	taint   Reg
	effects *effects
}

func (b *Builder) newBranch() *branch { return &branch{site: b.site, taint: b.temp()} }

func (b *branch) begin(w *worker, ls lanes) { w.clean(w.reg(b.taint), ls) }

// decide notes that the lanes branch on some registers.
func (b *branch) decide(w *worker, ls lanes, conditions ...Reg) {
	b.decideAt(w, b.site, ls, conditions...)
}

func (b *branch) decideAt(w *worker, site *Site, ls lanes, conditions ...Reg) {
	var maxTaint taint
	for _, id := range conditions {
		r := w.reg(id)
		if !r.tainted {
			continue
		}
		for _, l := range ls {
			m := r.taints[l]
			w.reg(b.taint).raise(l, m)
			if m.undefined() {
				w.reg(b.taint).raise(l, faulted)
				w.useOfUndefined(site, l, m, "branches on %s")
				w.stop(l)
			} else if m != 0 {
				if maxTaint = max(maxTaint, m); m.outsideDomain() {
					w.warnOfDomain(l, m)
				}
			}
		}
	}
	if maxTaint != 0 {
		b.effects.taintMemory(w, maxTaint)
	}
}

// end taints the op's results as its conditions were.
func (b *branch) end(w *worker, ls lanes, results []Reg) {
	if taint := w.reg(b.taint); taint.tainted {
		for _, id := range results {
			w.reg(id).merge(taint, ls)
		}
	}
}

// mergeChoice returns the scalar that a tainted condition chose, allowing for a device that
// chooses the other. Near a threshold, a float gets a wider error bound instead of the taint.
func mergeChoice(chosen, other scalar, taint taint, f *format) scalar {
	switch {
	case taint.undefined() || other.taint.undefined():
	case chosen.bits == other.bits:
		chosen.err, taint = max(chosen.err, other.err), other.taint
	case taint == nearBranch && f != nil:
		if gap := math.Abs(f.decode(chosen.bits) - f.decode(other.bits)); finite(gap) {
			chosen.err, taint = max(chosen.err, gap+other.err, f.tiny), other.taint
		}
	}
	chosen.taint = max(chosen.taint, taint)
	return chosen
}

// speculation is a conditional simple enough for lanes near its threshold to run both sides,
// so that only the elements which those lanes store are tainted.
type speculation struct {
	cond            Reg
	sides           [2]step
	results, others []Reg
	formats         []*format
}

// speculate runs the lanes that are near the threshold, and returns a borrowed list of the rest.
func (c *speculation) speculate(w *worker, ls lanes) lanes {
	cond, decided, near := w.reg(c.cond), w.borrow(), w.borrow()
	for _, l := range ls {
		if cond.taints[l] == nearBranch {
			near = append(near, l)
		} else {
			decided = append(decided, l)
		}
	}
	yes, no := w.split(near, cond)
	for taken, ls := range [2]lanes{yes, no} {
		if len(ls) > 0 {
			c.runBoth(w, ls, c.sides[taken], c.sides[1-taken])
		}
	}
	w.release(no)
	w.release(yes)
	w.release(near)
	return decided
}

func (c *speculation) runBoth(w *worker, ls lanes, taken, other step) {
	storeTaint, flops := w.storeTaint, w.flops
	w.storeTaint, w.speculative = nearBranch, true
	other(w, ls)
	w.speculative, w.flops = false, flops
	for i, id := range c.results {
		w.assign(w.reg(c.others[i]), w.reg(id), ls)
	}
	taken(w, ls)
	w.storeTaint = storeTaint
	for i, id := range c.results {
		d, other := w.reg(id), w.reg(c.others[i])
		for _, l := range ls {
			d.set(l, mergeChoice(d.get(l), other.get(l), nearBranch, c.formats[i]))
		}
	}
}
