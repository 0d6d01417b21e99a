package machine

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
)

// cooperate notes that the current op involves other lanes of the subgroup, and returns the launch.
func (b *Builder) cooperate() *launchRun {
	r := b.kernel()
	r.cooperative, r.usesSubgroups, b.effects.noSpeculation, b.effects.cooperates = true, true, true, true
	return r
}

// checkConvergence reports barrier divergence unless ls holds every lane from first to end
// that has not stopped.
func (w *worker) checkConvergence(site *Site, ls lanes, first, end int, whom string) {
	if len(ls) >= end-first {
		return
	}
	present := slices.IndexFunc(ls, func(l uint16) bool { return !w.stopped[l] })
	key := findingKey{kind: diag.BarrierDivergence, site: site}
	if present < 0 || !w.isNew(key, ls[present]) {
		return
	}
	for _, l := range w.all[first:end] {
		if _, here := slices.BinarySearch(ls, l); here || w.stopped[l] {
			continue
		}
		_, id := w.launch.identify(w.batch, l)
		message := fmt.Sprintf("%s is reached by only %d of the %d %s: not by (%d,%d,%d), but", site.Name, len(ls), end-first, whom, id[0], id[1], id[2])
		d := diag.Errorf(site.Pos, key.kind, "%s by %s", message, w.launch.describe(w.batch, ls[present])).
			Hint("%s", w.hints.Divergence)
		w.report(key, d)
		return
	}
}

const (
	wholeWorkgroup = "invocations of the workgroup"
	wholeSubgroup  = "lanes of the subgroup"
)

// Barrier emits a workgroup barrier, which orders the accesses to some memories, and to those of a ReleaseFence before it.
func (b *Builder) Barrier(fence Fence) {
	b.emitMeeting(0, func(w *worker, _ lanes) {
		w.order.passBarrier(fence | w.order.pending)
		w.passFences()
	})
}

// exchange emits a read of values from other lanes of the subgroup. source returns which lane
// to read for the lane whose id in its subgroup is own; choosers are the registers that it
// consults, whose taints pass to the results. The last register returned says whether the lane
// was valid.
func (b *Builder) exchange(values, choosers []Reg, source func(w *worker, l uint16, own int64, members lanes) (int64, bool)) []Reg {
	size := b.cooperate().subgroup
	missing := scalar{taint: b.undefined(poison, "reads from a lane that is out of range or not there")}
	values, finish := b.withSources(values)
	results := make([]Reg, len(values)+1)
	for i := range results {
		results[i] = b.temp()
	}
	b.emit(10+4*len(values), func(w *worker, ls lanes) {
		for _, id := range results {
			w.clean(w.reg(id), ls)
		}
		from, lost, valid := w.borrow()[:w.width], w.borrow(), w.reg(results[len(values)])
		w.subgroups(ls, func(members lanes, first, _ int) {
			w.order.shareAcquires(members)
			for _, l := range members {
				lane, ok := source(w, l, int64(int(l)-first), members)
				valid.bits[l], from[l] = boolean(ok), uint16(first+int(lane))
				if ok = ok && lane >= 0 && lane < int64(size); ok && len(members) < size {
					_, ok = slices.BinarySearch(members, from[l])
				}
				if !ok {
					from[l], lost = l, append(lost, l)
				}
			}
		})
		for i, id := range values {
			d := w.reg(results[i])
			w.permute(d, w.reg(id), from, ls)
			for _, l := range lost {
				d.set(l, missing)
			}
		}
		for _, id := range results {
			for _, by := range choosers {
				if w.reg(by).tainted {
					w.reg(id).merge(w.reg(by), ls)
				}
			}
		}
		w.release(lost)
		w.release(from)
	})
	return finish(results)
}

// permute sets each clean lane l of d to the lane from[l] of r.
func (w *worker) permute(d, r *reg, from, ls lanes) {
	for _, l := range ls {
		d.bits[l] = r.bits[from[l]]
	}
	if r.inexact {
		errs := d.needErrs()
		for _, l := range ls {
			errs[l] = r.errs[from[l]]
		}
	}
	for i := 0; i < len(ls) && (r.tainted || w.anyStopped); i++ {
		l := ls[i]
		if d.raise(l, r.get(from[l]).taint); w.stopped[from[l]] {
			d.raise(l, faulted)
		}
	}
}

// widestSubgroup is Vulkan's bound.
const widestSubgroup = 128

// checkWidth emits the check that the first lanes of each subgroup, as many as width says, all take part.
func (b *Builder) checkWidth(width Reg) {
	site, size, uniform := b.site, int64(b.cooperate().subgroup), b.uniform[width]
	b.emit(2, func(w *worker, ls lanes) {
		w.subgroups(ls, func(members lanes, first, end int) {
			l := members[0]
			n := w.int(width, l)
			switch {
			case w.reg(width).get(l).taint.undefined():
			case !uniform && slices.ContainsFunc(members, func(other uint16) bool { return w.int(width, other) != n && !w.stopped[other] }):
				w.fault(diag.UndefinedBehavior, site, l, "has a width that differs from lane to lane")
			case n > widestSubgroup && int64(len(w.all)) > size:
				w.fault(diag.UndefinedBehavior, site, l, "has a width of %d, but no subgroup has more than %d lanes", n, widestSubgroup)
			case n > size && int64(len(w.all)) > size && !w.stopped[l]:
				panic(abort{diag.Errorf(site.Pos, diag.Device, "%s has a width of %d, but a subgroup has %d lanes here", site.Name, n, size).
					Hint("pass %s, which is emulated where the device has no such size", diag.Flag("--subgroup-size", 1<<bits.Len64(uint64(n-1))))})
			case n > 0:
				end = min(end, first+int(min(n, size)))
				count, _ := slices.BinarySearch(members, uint16(end))
				w.checkConvergence(site, members[:count], first, end, "lanes within its width")
			}
		})
	})
}

// ShuffleMode says how an offset names the lane that a shuffle reads.
type ShuffleMode uint8

// The lane is the offset itself, or the reader's own lane combined with it.
const (
	ShuffleIndex ShuffleMode = iota
	ShuffleXor
	ShuffleUp
	ShuffleDown
)

// Shuffle emits a warp shuffle among the first width lanes of each subgroup. After the
// values it returns whether the lane to read was in range; where it was not, they are poison.
func (b *Builder) Shuffle(mode ShuffleMode, values []Reg, offset, width Reg) []Reg {
	b.checkWidth(width)
	return b.exchange(values, []Reg{offset, width}, func(w *worker, l uint16, own int64, _ lanes) (int64, bool) {
		source := w.int(offset, l)
		switch mode {
		case ShuffleXor:
			source ^= own
		case ShuffleUp:
			source = own - source
		case ShuffleDown:
			source += own
		}
		limit := unsigned(w.int(width, l), 32)
		return source, uint64(own) < limit && unsigned(source, 32) < limit
	})
}

// Rotate is ShuffleDown that wraps around at the width.
func (b *Builder) Rotate(values []Reg, offset, width int64) []Reg {
	b.checkWidth(b.Constant(width))
	return b.exchange(values, nil, func(_ *worker, _ uint16, own int64, _ lanes) (int64, bool) {
		return (own + offset) % width, own < width
	})
}

// Broadcast emits the reading of values from one lane of each subgroup, which all must agree on.
func (b *Builder) Broadcast(values []Reg, lane Reg) []Reg {
	site := b.site
	return b.exchange(values, []Reg{lane}, func(w *worker, l uint16, _ int64, members lanes) (int64, bool) {
		if w.int(lane, l) != w.int(lane, members[0]) {
			w.fault(diag.UndefinedBehavior, site, l, "is given different lanes within a subgroup")
		}
		return w.int(lane, l), true
	})[:len(values)]
}

// ReadLane emits the reading of values from any lane of the subgroup. From one that is not active they are poison.
func (b *Builder) ReadLane(values []Reg, lane Reg) []Reg {
	return b.exchange(values, []Reg{lane}, func(w *worker, l uint16, _ int64, _ lanes) (int64, bool) { return w.int(lane, l), true })[:len(values)]
}

// BroadcastFirst emits the reading of values from the first active lane of each subgroup.
func (b *Builder) BroadcastFirst(values []Reg) []Reg {
	return b.exchange(values, nil, func(_ *worker, l uint16, own int64, members lanes) (int64, bool) {
		return own - int64(l-members[0]), true
	})[:len(values)]
}

// reduceLanes gives each of some lanes the reduction of all their values.
func (w *worker) reduceLanes(c Combiner, d, r *reg, ls lanes) {
	w.order.shareAcquires(ls)
	w.terms = w.terms[:0]
	for _, l := range ls {
		x := r.get(l)
		if w.stopped[l] {
			x.taint = faulted
		}
		w.terms = append(w.terms, x)
	}
	total := c.reduce(w.terms)
	for _, l := range ls {
		d.set(l, total)
	}
}

// SubgroupReduce emits a reduction over the active lanes of each subgroup or, if
// cluster is not 0, of each cluster of so many lanes that are stride apart.
// With whole set, every lane of the subgroup has to be active.
func (b *Builder) SubgroupReduce(c Combiner, x Reg, cluster, stride int, whole bool) Reg {
	if size := b.cooperate().subgroup; cluster*stride > size {
		b.Refuse("a cluster spans %d lanes, but a subgroup has %d; use %s", cluster*stride, size, diag.Flag("--subgroup-size"))
	}
	site, result := b.site, b.temp()
	if c = b.atSite(c); c.Float != nil {
		b.code.flops++
	}
	b.emit(20, func(w *worker, ls lanes) {
		d, r := w.reg(result), w.reg(x)
		w.clean(d, ls)
		w.subgroups(ls, func(members lanes, first, end int) {
			if whole {
				w.checkConvergence(site, members, first, end, wholeSubgroup)
			}
			if cluster == 0 {
				w.reduceLanes(c, d, r, members)
				return
			}
			w.partition(members, func(l uint16) int64 {
				own := int(l) - first
				return int64(own/(cluster*stride)*stride + own%stride)
			}, func(_ int64, ls lanes) { w.reduceLanes(c, d, r, ls) })
		})
	})
	return result
}

// WorkgroupReduce emits a reduction over all the invocations of a workgroup.
func (b *Builder) WorkgroupReduce(c Combiner, x Reg) Reg {
	if c = b.atSite(c); c.Float != nil {
		b.code.flops++
	}
	result := b.temp()
	b.overWorkgroup(result, func(w *worker, ls lanes) { w.reduceLanes(c, w.reg(result), w.reg(x), ls) })
	return result
}

// WorkgroupFold is WorkgroupReduce with any code as the operation. The first lane runs it on each term in order.
func (b *Builder) WorkgroupFold(x Reg, build func(total, term Reg) Reg) Reg {
	result, total, term := b.temp(), b.temp(), b.temp()
	fold := b.collect(func() { b.Move([]Reg{total}, []Reg{build(total, term)}) })
	b.overWorkgroup(result, func(w *worker, ls lanes) {
		w.order.shareAcquires(ls)
		first := ls[0]
		w.reg(total).set(first, w.reg(x).get(first))
		for _, l := range ls[1:] {
			w.reg(term).set(first, w.reg(x).get(l))
			fold(w, ls[:1])
		}
		for _, l := range ls {
			w.reg(result).set(l, w.reg(total).get(first))
		}
	})
	return result
}

// overWorkgroup emits a step that every invocation of the workgroup has to reach, and that fills result.
func (b *Builder) overWorkgroup(result Reg, reduce step) {
	b.emitMeeting(20, func(w *worker, ls lanes) {
		w.clean(w.reg(result), ls)
		reduce(w, ls)
	})
}
