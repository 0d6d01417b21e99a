package reference

import (
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
)

func init() {
	define(evalBarrier, mlir.GPUBarrier)
	define(evalShuffle, mlir.GPUShuffle)
	define(evalRotate, mlir.GPURotate)
	define(evalSubgroupBroadcast, mlir.GPUSubgroupBroadcast)
	define(evalSubgroupReduce, mlir.GPUSubgroupReduce)
	define(evalAllReduce, mlir.GPUAllReduce)
}

// cooperate notes that the current op involves other invocations, and returns the launch.
func (t *translator) cooperate() *launchRun {
	r := t.kernel()
	r.cooperative, t.effects.intricate, t.effects.cooperates = true, true, true
	return r
}

// converge reports a fault unless ls, a part of the lanes from first to end, has all that still run.
func (w *worker) converge(op *mlir.Op, ls lanes, first, end int, whom string) {
	if len(ls) >= end-first {
		return
	}
	present := slices.IndexFunc(ls, func(l uint16) bool { return !w.stopped[l] })
	key := findingKey{kind: diag.BarrierDivergence, op: op}
	if present < 0 || !w.isNew(key, ls[present]) {
		return
	}
	for _, l := range w.all[first:end] {
		if _, here := slices.BinarySearch(ls, l); here || w.stopped[l] {
			continue
		}
		_, id := w.launch.identify(w.batch, l)
		message := fmt.Sprintf("%s is reached by only %d of the %d %s: not by (%d,%d,%d), but", op.Name(), len(ls), end-first, whom, id[0], id[1], id[2])
		d := diag.Errorf(op.Pos, key.kind, "%s by %s", message, w.launch.describe(w.batch, ls[present])).
			Hint("move it out of the branch or the loop that only some invocations take")
		w.findings[key] = finding{d, w.batch}
		return
	}
}

const (
	wholeWorkgroup = "invocations of the workgroup"
	wholeSubgroup  = "lanes of the subgroup"
)

// subgroups calls visit for each subgroup with active lanes. It spans the lanes from first to end.
func (w *worker) subgroups(ls lanes, visit func(members lanes, first, end int)) {
	size := w.launch.subgroup
	for len(ls) > 0 {
		first := int(ls[0]) / size * size
		end := min(first+size, len(w.all))
		n, _ := slices.BinarySearch(ls, uint16(end))
		visit(ls[:n], first, end)
		ls = ls[n:]
	}
}

func evalBarrier(t *translator, op *mlir.Op) {
	t.cooperate()
	t.emit(0, func(w *worker, ls lanes) {
		w.converge(op, ls, 0, len(w.all), wholeWorkgroup)
		w.order.passBarrier()
	})
}

// exchange emits the reading of values from other lanes of the subgroup.
// source returns the lane to read for a lane, whether there is one, and the
// mark of that choice. The last register returned tells whether there was.
func (t *translator) exchange(values []regID, source func(w *worker, l uint16, members lanes) (lane int64, ok bool, m mark)) []regID {
	size := t.cooperate().subgroup
	missing := scalar{mark: t.undefined(poison, "reads from a lane that is out of range or not there")}
	results := make([]regID, len(values)+1)
	for i := range results {
		results[i] = t.temp()
	}
	t.emit(10+4*len(values), func(w *worker, ls lanes) {
		for _, id := range results {
			w.clean(w.reg(id), ls)
		}
		w.subgroups(ls, func(members lanes, first, end int) {
			for _, l := range members {
				lane, ok, m := source(w, l, members)
				w.reg(results[len(values)]).set(l, scalar{bits: boolean(ok), mark: m})
				from := uint16(first + int(lane))
				if ok = ok && lane >= 0 && lane < int64(size); ok && len(members) < size {
					_, ok = slices.BinarySearch(members, from)
				}
				for i, id := range values {
					x := missing
					if ok {
						x = w.reg(id).get(from)
						if w.stopped[from] {
							x.mark = faulted
						}
					}
					x.mark = max(x.mark, m)
					w.reg(results[i]).set(l, x)
				}
			}
		})
	})
	return results
}

// needLanes emits the check that the first lanes of each subgroup, as many as width says, all take part.
func (t *translator) needLanes(width regID) {
	op, size := t.op, int64(t.cooperate().subgroup)
	t.emit(2, func(w *worker, ls lanes) {
		w.subgroups(ls, func(members lanes, first, end int) {
			l := members[0]
			n := w.int(width, l)
			switch {
			case w.reg(width).get(l).mark.undefined():
			case slices.ContainsFunc(members, func(other uint16) bool { return w.int(width, other) != n && !w.stopped[other] }):
				w.fault(diag.UndefinedBehavior, op, l, "has a width that differs from lane to lane")
			case n > size && int64(len(w.all)) > size:
				w.fault(diag.UndefinedBehavior, op, l, "has a width of %d, but a subgroup has %d lanes (see --subgroup-size)", n, size)
			case n > 0:
				end = min(end, first+int(min(n, size)))
				count, _ := slices.BinarySearch(members, uint16(end))
				w.converge(op, members[:count], first, end, "lanes within its width")
			}
		})
	})
}

func evalShuffle(t *translator, op *mlir.Op) {
	size, offset, width, mode := int64(t.kernel().subgroup), t.scalarOperand(1), t.scalarOperand(2), op.Enum("mode")
	t.needLanes(width)
	t.result(t.exchange(t.operand(0), func(w *worker, l uint16, _ lanes) (int64, bool, mark) {
		by, n, own := w.reg(offset).get(l), w.reg(width).get(l), int64(l)%size
		source := int64(by.bits)
		switch mode {
		case "xor":
			source ^= own
		case "up":
			source = own - source
		case "down":
			source += own
		}
		limit := unsigned(int64(n.bits), 32)
		return source, uint64(own) < limit && unsigned(source, 32) < limit, max(by.mark, n.mark)
	})...)
}

func evalRotate(t *translator, op *mlir.Op) {
	size, offset, width := int64(t.kernel().subgroup), op.IntAttr("offset"), op.IntAttr("width")
	t.needLanes(t.constant(width))
	t.result(t.exchange(t.operand(0), func(_ *worker, l uint16, _ lanes) (int64, bool, mark) {
		own := int64(l) % size
		return (own + offset) % width, own < width, 0
	})...)
}

func evalSubgroupBroadcast(t *translator, op *mlir.Op) {
	size, lane := int64(t.kernel().subgroup), noReg
	if len(op.Operands) > 1 {
		lane = t.scalarOperand(1)
	}
	results := t.exchange(t.operand(0), func(w *worker, l uint16, members lanes) (int64, bool, mark) {
		if lane == noReg {
			return int64(members[0]) % size, true, 0
		}
		if w.int(lane, l) != w.int(lane, members[0]) {
			w.fault(diag.UndefinedBehavior, op, l, "is given different lanes within a subgroup")
		}
		return w.int(lane, l), true, w.reg(lane).get(l).mark
	})
	t.result(results[:len(results)-1]...)
}

// reduceLanes gives each of some lanes the reduction of all their values.
func (w *worker) reduceLanes(c combiner, d, r *reg, ls lanes) {
	w.terms = w.terms[:0]
	for _, l := range ls {
		x := r.get(l)
		if w.stopped[l] {
			x.mark = faulted
		}
		w.terms = append(w.terms, x)
	}
	total := c.reduce(w.terms)
	for _, l := range ls {
		d.set(l, total)
	}
}

func evalSubgroupReduce(t *translator, op *mlir.Op) {
	size := t.cooperate().subgroup
	c, uniform := t.combiner(op.Enum("op"), op.Result().Type), op.BoolAttr("uniform")
	cluster, stride := int(op.IntAttr("cluster_size")), max(int(op.IntAttr("cluster_stride")), 1)
	if cluster*stride > size {
		t.refuse("a cluster spans %d lanes, but a subgroup has %d; use --subgroup-size", cluster*stride, size)
	}
	t.elementwise(func(args []regID) regID {
		result := t.temp()
		if c.format != nil {
			t.code.flops++
		}
		t.emit(20, func(w *worker, ls lanes) {
			d, r := w.reg(result), w.reg(args[0])
			w.clean(d, ls)
			w.subgroups(ls, func(members lanes, first, end int) {
				if uniform {
					w.converge(op, members, first, end, wholeSubgroup)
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
	})
}

func evalAllReduce(t *translator, op *mlir.Op) {
	t.cooperate()
	value, result, kind := t.scalarOperand(0), t.temp(), op.Enum("op")
	if body := op.Body(); body != nil {
		if sole := soleOp(body); sole != nil {
			kind = commuting[sole.Code]
		}
	}
	var reduce step
	if kind != "" {
		c := t.combiner(kind, op.Result().Type)
		if c.format != nil {
			t.code.flops++
		}
		reduce = func(w *worker, ls lanes) { w.reduceLanes(c, w.reg(result), w.reg(value), ls) }
	} else {
		reduce = t.reduceByRegion(value, result)
	}
	t.emit(20, func(w *worker, ls lanes) {
		w.converge(op, ls, 0, len(w.all), wholeWorkgroup)
		w.clean(w.reg(result), ls)
		reduce(w, ls)
	})
	t.result(result)
}

// reduceByRegion returns the step in which the first lane folds the others' values with the op's region.
func (t *translator) reduceByRegion(value, result regID) step {
	total, term := t.temp(), t.temp()
	outer := t.reassociate
	t.reassociate = true
	fold := t.collect(func() {
		t.move([]regID{total}, t.region(t.op.Regions[0], []regID{total, term}, mlir.TypesOf(t.op.Results)))
	})
	t.reassociate = outer
	return func(w *worker, ls lanes) {
		first := ls[0]
		w.reg(total).set(first, w.reg(value).get(first))
		for _, l := range ls[1:] {
			w.reg(term).set(first, w.reg(value).get(l))
			fold(w, ls[:1])
		}
		for _, l := range ls {
			w.reg(result).set(l, w.reg(total).get(first))
		}
	}
}
