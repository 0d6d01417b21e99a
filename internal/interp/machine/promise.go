package machine

import (
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
)

// Promises are what a source declares about values that are only known as it runs, and what a
// compiler may rely on. To break one is undefined behavior.

// Promise emits the check that holds is true of some integers. The message follows the site's
// name in the finding, and is given the same. Undefined integers are reported where they are used.
func (b *Builder) Promise(ids []Reg, holds func(n []int64) bool, message func(n []int64) string) {
	known := make([]int64, len(ids))
	constant := true
	for i, id := range ids {
		n, ok := b.Known(id)
		known[i], constant = n, constant && ok
	}
	if constant && holds(known) {
		return
	}
	site := b.site
	b.emit(2+len(ids), func(w *worker, ls lanes) {
		n := make([]int64, len(ids))
		for _, l := range ls {
			for i, id := range ids {
				n[i] = w.int(id, l)
			}
			key := findingKey{kind: diag.UndefinedBehavior, site: site}
			if holds(n) || !w.isNew(key, l) || slices.ContainsFunc(ids, func(id Reg) bool { return w.reg(id).get(l).taint.undefined() }) {
				continue
			}
			w.report(key, w.diagnose(key, l, "%s", message(n)))
		}
	})
}

// PromiseUniform emits the check that some integers are the same for the active lanes of each subgroup.
// The message follows the site's name in the finding.
func (b *Builder) PromiseUniform(ids []Reg, message string) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id Reg) bool { return b.uniform[id] })
	if len(ids) == 0 {
		return
	}
	b.cooperate()
	site := b.site
	b.emit(2*len(ids), func(w *worker, ls lanes) {
		w.subgroups(ls, func(members lanes, _, _ int) {
			for _, id := range ids {
				r, first := w.reg(id), -1
				for _, l := range members {
					switch {
					case w.stopped[l] || r.get(l).taint.undefined():
					case first < 0:
						first = int(l)
					case r.bits[l] != r.bits[first]:
						w.fault(diag.UndefinedBehavior, site, l, "%s", message)
						return
					}
				}
			}
		})
	})
}

// Unreachable emits the promise that no invocation comes here. One that does has no more effects.
func (b *Builder) Unreachable() { b.unreachable(b.site) }

func (b *Builder) unreachable(site *Site) {
	b.emit(1, func(w *worker, ls lanes) {
		for _, l := range ls {
			w.fault(diag.UndefinedBehavior, site, l, "is reached")
			w.stop(l)
		}
	})
}
