package reference

import (
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
)

// Branches run as written: each lane holds the block that it is to run next.
// Blocks take turns in a weak topological order, in which a loop is finished
// before anything that follows it starts, so that lanes which parted meet again
// at the first barrier or collective op that they all reach.

// exited is the next block of a lane that has left the region.
const exited = ^uint64(0)

// component is a block, or a loop of components.
type component struct {
	block *mlir.Block // the loop's header, if it is one
	loop  bool
	// rest follows the header in each round of the loop.
	rest []component
	// members tells, by index, the blocks of the loop.
	members map[uint64]bool
}

// graphRun is a translated region of several blocks.
type graphRun struct {
	next   regID
	blocks []step
}

// graph translates a region of several blocks whose entry has its arguments bound.
func (t *translator) graph(r *mlir.Region, resultTypes []*mlir.Type) []regID {
	t.pinned++
	defer func() { t.pinned-- }()
	results, b := t.tempsFor(resultTypes...), t.newBranch()
	g := &graphRun{next: t.temp(), blocks: make([]step, len(r.Blocks))}
	reachable := reversePostorder(r.Entry())
	for _, block := range reachable[1:] {
		t.bind(block.Args, t.tempsFor(mlir.TypesOf(block.Args)...)...)
	}
	b.effects = t.effectsOf(func() {
		t.effects.intricate = true
		for _, block := range reachable {
			g.blocks[block.Index] = t.collect(func() {
				t.statements(block)
				t.terminator(block.Terminator(), g.next, results, b)
			})
		}
	})
	order := components(reachable)
	t.emit(2, func(w *worker, ls lanes) {
		b.begin(w, ls)
		fill(w.reg(g.next).bits, ls, 0)
		g.run(w, order, ls)
		b.end(w, ls, results)
	})
	return results
}

func fill(bits []uint64, ls lanes, value uint64) {
	for _, l := range ls {
		bits[l] = value
	}
}

// terminator translates the op that ends a block of a graph.
func (t *translator) terminator(op *mlir.Op, next regID, results []regID, b *branch) {
	edges := make([]step, len(op.Successors))
	for i, target := range op.Successors {
		edges[i] = t.collect(func() {
			t.move(t.regsOf(target.Args...), t.regsOf(op.SuccessorOperands(i)...))
			t.emit(3, func(w *worker, ls lanes) { fill(w.reg(next).bits, ls, uint64(target.Index)) })
		})
	}
	switch op.Code {
	case mlir.CFBr:
		t.emit(0, edges[0])
	case mlir.CFCondBr, mlir.CFSwitch:
		selector := t.regsOf(op.Operands[0])[0]
		choose := func(n int64) int64 { return n + 1 } // true is -1
		if op.Code == mlir.CFSwitch {
			cases := t.caseTable(op.IntsAttr("case_values"), t.bits(op.Operands[0].Type))
			choose = func(n int64) int64 { return cases[n] }
		}
		t.emit(6, func(w *worker, ls lanes) {
			b.decideAt(w, op, ls, selector)
			w.partition(ls, func(l uint16) int64 { return choose(w.int(selector, l)) }, func(edge int64, ls lanes) {
				edges[edge](w, ls)
			})
		})
	case mlir.UBUnreachable:
		t.emit(1, func(w *worker, ls lanes) {
			for _, l := range ls {
				w.fault(diag.UndefinedBehavior, op, l, "is reached")
				w.stop(l)
			}
			fill(w.reg(next).bits, ls, exited)
		})
	default:
		t.move(results, t.regsOf(op.Operands...))
		t.emit(1, func(w *worker, ls lanes) { fill(w.reg(next).bits, ls, exited) })
	}
}

func (g *graphRun) run(w *worker, order []component, ls lanes) {
	for i := range order {
		if c := &order[i]; c.loop {
			g.runLoop(w, c, ls)
		} else {
			g.runBlock(w, c.block, ls)
		}
	}
}

func (g *graphRun) runBlock(w *worker, b *mlir.Block, ls lanes) {
	next, here := w.reg(g.next).bits, w.borrow()
	for _, l := range ls {
		if next[l] == uint64(b.Index) {
			here = append(here, l)
		}
	}
	if len(here) > 0 {
		g.blocks[b.Index](w, here)
	}
	w.release(here)
}

func (g *graphRun) runLoop(w *worker, c *component, ls lanes) {
	next, inside := w.reg(g.next).bits, append(w.borrow(), ls...)
	header := uint64(c.block.Index)
	for {
		inside = slices.DeleteFunc(inside, func(l uint16) bool { return next[l] != header && !c.members[next[l]] })
		if inside = w.iterate(c.block.Terminator(), inside); len(inside) == 0 {
			break
		}
		g.runBlock(w, c.block, inside)
		g.run(w, c.rest, inside)
	}
	w.release(inside)
}

// reversePostorder returns the blocks that can be reached from start.
func reversePostorder(start *mlir.Block) []*mlir.Block {
	var order []*mlir.Block
	seen := map[*mlir.Block]bool{}
	var visit func(b *mlir.Block)
	visit = func(b *mlir.Block) {
		seen[b] = true
		for _, next := range slices.Backward(b.Terminator().Successors) {
			if !seen[next] {
				visit(next)
			}
		}
		order = append(order, b)
	}
	visit(start)
	slices.Reverse(order)
	return order
}

// components groups blocks, given in reverse postorder, into loops. A loop is a
// strongly connected set, found by walking edges backwards from its first
// block; without that block, the set is grouped again.
func components(blocks []*mlir.Block) []component {
	rank := make(map[*mlir.Block]int, len(blocks)) // of the blocks not yet grouped
	predecessors := map[*mlir.Block][]*mlir.Block{}
	for i, b := range blocks {
		rank[b] = i
		for _, next := range b.Terminator().Successors {
			predecessors[next] = append(predecessors[next], b)
		}
	}
	grouped := make([]bool, len(blocks))
	var order []component
	for i, header := range blocks {
		if grouped[i] {
			continue
		}
		grouped[i] = true
		set := []*mlir.Block{header}
		for j := 0; j < len(set); j++ {
			for _, b := range predecessors[set[j]] {
				if k, ok := rank[b]; ok && !grouped[k] {
					grouped[k], set = true, append(set, b)
				}
			}
		}
		c := component{block: header, loop: len(set) > 1 || slices.Contains(predecessors[header], header)}
		if c.loop {
			c.members = map[uint64]bool{}
			for _, b := range set {
				c.members[uint64(b.Index)] = true
			}
			slices.SortFunc(set, func(a, b *mlir.Block) int { return rank[a] - rank[b] })
			c.rest = components(set[1:])
		}
		order = append(order, c)
	}
	return order
}
