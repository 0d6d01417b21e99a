package machine

import "slices"

// A tangle is the lanes of a subgroup that run a subgroup op together. Here they are all those that reach
// it, unless the front end calls Diverge. Each lane then has a hash of the branches that it has taken, and
// lanes with different ones stay apart until Reconverge.

// Diverge parts the lanes that come here from those that take another branch, which has another number.
func (b *Builder) Diverge(branch int) {
	b.emit(2, func(w *worker, ls lanes) {
		if w.tangles == nil {
			w.tangles = make([]uint64, w.width)
		}
		for _, l := range ls {
			w.tangles[l] = scramble(w.tangles[l], uint64(branch))
		}
	})
}

// Reconverge makes one tangle of each subgroup if the whole workgroup is here or, with bySubgroup, if that subgroup is.
// Subgroups that take turns cannot tell where the others are, and so go by themselves.
func (b *Builder) Reconverge(bySubgroup bool) {
	b.emit(1, func(w *worker, ls lanes) {
		switch {
		case w.tangles == nil:
		case len(ls) == len(w.all):
			clear(w.tangles)
		case bySubgroup || w.turns.running != nil:
			w.wholeSubgroups(ls, func(members lanes, first, end int) {
				if len(members) == end-first {
					clear(w.tangles[first:end])
				}
			})
		}
	})
}

// subgroups calls visit for each tangle with active lanes. Its subgroup spans the lanes from first to end.
func (w *worker) subgroups(ls lanes, visit func(members lanes, first, end int)) {
	if w.tangles == nil {
		w.wholeSubgroups(ls, visit)
		return
	}
	w.wholeSubgroups(ls, func(members lanes, first, end int) {
		w.partition(members, func(l uint16) int64 { return int64(w.tangles[l]) }, func(_ int64, tangle lanes) { visit(tangle, first, end) })
	})
}

// wholeSubgroups is subgroups with no regard to tangles.
func (w *worker) wholeSubgroups(ls lanes, visit func(members lanes, first, end int)) {
	size := w.launch.subgroup
	for len(ls) > 0 {
		first := int(ls[0]) / size * size
		end := min(first+size, len(w.all))
		n, _ := slices.BinarySearch(ls, uint16(end))
		visit(ls[:n], first, end)
		ls = ls[n:]
	}
}
