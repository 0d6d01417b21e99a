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

// wholeSubgroups is subgroups with no regard to tangles, in a batch that may hold several workgroups.
func (w *worker) wholeSubgroups(ls lanes, visit func(members lanes, first, end int)) (visits int64) {
	size, invocations := w.launch.subgroup, w.launch.invocations
	for group := 0; len(ls) > 0; visits++ {
		lane := int(ls[0])
		if lane >= group+invocations {
			group = lane / invocations * invocations
		}
		first := group + (lane-group)/size*size
		end := min(first+size, group+invocations)
		n := min(end-lane, len(ls))
		if int(ls[n-1]) >= end {
			n, _ = slices.BinarySearch(ls[:n], uint16(end))
		}
		visit(ls[:n], first, end)
		ls = ls[n:]
	}
	return visits
}
