package opt

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// DeadCode (DCE) removes what no output depends on: ops, results of branches, loop-carried
// values, and private, workgroup and constant memory that is never read.
func DeadCode(k *core.Kernel) {
	l := liveness{
		values: make([]bool, k.NumValues()), origins: make([]origin, k.NumValues()),
		waiting: map[*core.Memory][]origin{}, read: map[*core.Memory]bool{},
	}
	for _, root := range l.scan(k.Body, nil, nil) {
		l.needOp(root)
	}
	for len(l.work) > 0 {
		v := l.work[len(l.work)-1]
		l.work = l.work[:len(l.work)-1]
		l.follow(v)
	}
	l.sweep(k.Body)
	k.Memories = slices.DeleteFunc(k.Memories, func(m *core.Memory) bool { return !l.observed(m) })
}

// origin says where a value comes from, or where an op is.
type origin struct {
	op     *core.Op
	within *construct // op itself if it is an If or a Loop, or else the one around it
	index  int        // among op's results, or among a Loop's carried values
}

// construct is an If or a Loop.
type construct struct {
	condition *core.Value
	parent    *construct
	live      bool
}

type liveness struct {
	values  []bool
	origins []origin
	waiting map[*core.Memory][]origin // stores that are needed once their memory is read
	read    map[*core.Memory]bool
	work    []*core.Value
}

func (l *liveness) observed(m *core.Memory) bool {
	return m.Space == core.Buffer || m.Space == core.Log || l.read[m]
}

func isStore(op *core.Op) bool { return op.Code == core.Store || op.Code == core.MatrixStore }

func hasEffect(op *core.Op) bool {
	return op.Code.Writes() || op.Code == core.Barrier || op.Code == core.SubgroupBarrier || op.Code == core.ExitIf
}

func isControl(op *core.Op) bool { return op.Code == core.If || op.Code == core.Loop }

// scan records each value's origin, and adds the ops that have an effect to roots.
func (l *liveness) scan(b *core.Block, parent *construct, roots []origin) []origin {
	for _, op := range b.Ops {
		here := origin{op: op, within: parent}
		switch op.Code {
		case core.If:
			here.within = &construct{condition: op.Args[0], parent: parent}
		case core.Loop:
			here.within = &construct{condition: op.Blocks[0].Yield[0], parent: parent}
		}
		for i, result := range op.Results {
			l.origins[result.ID] = origin{op, here.within, i}
		}
		for _, inner := range op.Blocks {
			for i, arg := range inner.Args {
				l.origins[arg.ID] = origin{op, here.within, i}
			}
			roots = l.scan(inner, here.within, roots)
		}
		if isStore(op) && !l.observed(op.Mem) {
			l.waiting[op.Mem] = append(l.waiting[op.Mem], here)
		} else if hasEffect(op) {
			roots = append(roots, here)
		}
	}
	return roots
}

func (l *liveness) need(values ...*core.Value) {
	for _, v := range values {
		if !l.values[v.ID] && !v.IsConst() {
			l.values[v.ID] = true
			l.work = append(l.work, v)
		}
	}
}

// needControl keeps an If or a Loop, and those around it.
func (l *liveness) needControl(c *construct) {
	for ; c != nil && !c.live; c = c.parent {
		c.live = true
		l.need(c.condition)
	}
}

func (l *liveness) needOp(at origin) {
	op := at.op
	l.needControl(at.within)
	l.need(op.Args...)
	for _, inner := range op.Blocks {
		l.need(inner.Yield...)
	}
	if op.Code.Reads() && !l.read[op.Mem] {
		l.read[op.Mem] = true
		for _, store := range l.waiting[op.Mem] {
			l.needOp(store)
		}
	}
}

func (l *liveness) follow(v *core.Value) {
	at := &l.origins[v.ID]
	op := at.op
	if !isControl(op) {
		l.needOp(*at)
		return
	}
	l.needControl(at.within)
	switch {
	case op.Code == core.If:
		l.need(op.Blocks[0].Yield[at.index], op.Blocks[1].Yield[at.index])
	case v.Def == nil:
		l.need(op.Args[at.index], op.Blocks[1].Yield[at.index])
	default:
		l.need(op.Blocks[0].Yield[1+at.index])
	}
}

func (l *liveness) marks(values []*core.Value) []bool {
	live := make([]bool, len(values))
	for i, v := range values {
		live[i] = l.values[v.ID]
	}
	return live
}

// isLive tells whether an op stays. The blocks of an If or a Loop must have been swept.
func (l *liveness) isLive(op *core.Op) bool {
	switch {
	case isControl(op) && len(op.Blocks[0].Ops)+len(op.Blocks[1].Ops) > 0:
		return true
	case isStore(op):
		return l.observed(op.Mem)
	}
	return hasEffect(op) || slices.ContainsFunc(op.Results, func(v *core.Value) bool { return l.values[v.ID] })
}

func (l *liveness) sweep(b *core.Block) {
	b.Ops = slices.DeleteFunc(b.Ops, func(op *core.Op) bool {
		for _, inner := range op.Blocks {
			l.sweep(inner)
		}
		live := l.isLive(op)
		if live && isControl(op) {
			l.dropValues(op)
		}
		return !live
	})
}

// dropValues removes the dead results and carried values of an If or a Loop.
func (l *liveness) dropValues(op *core.Op) {
	first, second := op.Blocks[0], op.Blocks[1]
	results := l.marks(op.Results)
	op.Results = keep(op.Results, results)
	if op.Code == core.If {
		first.Yield, second.Yield = keep(first.Yield, results), keep(second.Yield, results)
		return
	}
	carried := l.marks(first.Args)
	first.Yield = keep(first.Yield, append([]bool{true}, results...))
	op.Args, first.Args, second.Yield = keep(op.Args, carried), keep(first.Args, carried), keep(second.Yield, carried)
}
