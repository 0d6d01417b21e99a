package collective

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// Where values pass through workgroup memory, the whole workgroup has to reach the barriers, also where subgroups take
// different branches, loop a different number of times or return early. Unless the compiler can prove that such control
// flow is uniform in the workgroup, it is predicated: every invocation goes through it, and skips the work that is not
// its own. A subgroup can then not wait in a loop for one that took another branch, which Vulkan does not promise
// either.

// widenBarriers turns subgroup barriers into workgroup barriers. The hardware may
// not have these subgroups, and its own barrier is undefined where only some lanes
// reach it, and faulty on lavapipe where only some subgroups do.
//
// Every invocation must then reach them, also where subgroups diverge.
// So a branch or a loop around such a barrier, unless it is uniform, is run by the
// whole workgroup, and a predicate (the mask) tells each invocation whether to do the work between
// the barriers. An invocation that ends early stays, masked, until the last barrier.
// Under predicatesAll, shuffles and reductions are treated like those barriers.
func (l *legalizer) widenBarriers() {
	k := l.kernel
	p := &predicator{legalizer: l, holds: map[*core.Op]contents{}}
	if p.survey(k.Body)&holdsBarrier == 0 {
		return
	}
	p.uniform, p.uses = analyzeUniformity(k, 0), core.CountUses(k)
	ops := k.Body.Ops
	end := len(ops)
	for p.holds[ops[end-1]]&holdsBarrier == 0 {
		end--
	}
	k.Body = &core.Block{}
	p.b = core.NewBuilder(k)
	if alive := p.run(ops[:end], p.b.Bool(true)); !alive.Is(1) {
		p.b.Append(&core.Op{Code: core.ExitIf, Args: []*core.Value{p.b.Not(alive)}})
	}
	p.copyAll(ops[end:])
}

// contents says which of the ops that need predication an op is or contains.
type contents uint8

const (
	holdsBarrier contents = 1 << iota // a subgroup barrier, or an op that is treated like one
	holdsExit
)

// A predicator copies a kernel's body, predicating it where it has to.
type predicator struct {
	*legalizer
	b       *core.Builder
	copies  core.Substitution
	uniform *uniformity
	holds   map[*core.Op]contents
	uses    core.UseCounts // in the original
	vote    *core.Memory
}

func (p *predicator) survey(block *core.Block) contents {
	var all contents
	for _, op := range block.Ops {
		var h contents
		switch op.Code {
		case core.SubgroupBarrier:
			h = holdsBarrier
		case core.Shuffle, core.ShuffleXor, core.SubgroupReduce:
			if p.predicatesAll {
				h = holdsBarrier
			}
		case core.ExitIf:
			h = holdsExit
		}
		for _, inner := range op.Blocks {
			h |= p.survey(inner)
		}
		if h != 0 {
			p.holds[op] = h
		}
		all |= h
	}
	return all
}

func (p *predicator) copyAll(ops []*core.Op) {
	for _, op := range ops {
		p.b.Copy(op, &p.copies)
	}
}

func (p *predicator) bind(originals, copies []*core.Value) {
	for i, v := range originals {
		p.copies.Set(v, copies[i])
	}
}

// run copies ops for the invocations in mask, and returns the mask of those among
// them that have not ended.
func (p *predicator) run(ops []*core.Op, mask *core.Value) *core.Value {
	for len(ops) > 0 {
		plain := slices.IndexFunc(ops, func(op *core.Op) bool { return p.holds[op] != 0 })
		if plain < 0 {
			plain = len(ops)
		}
		if plain > 0 {
			p.guard(ops[:plain], mask)
			ops = ops[plain:]
			continue
		}
		op := ops[0]
		ops = ops[1:]
		p.b.Pos, p.b.Origin = op.Pos, op.Origin
		switch op.Code {
		case core.SubgroupBarrier:
			barrier(p.b, core.Barrier)
		case core.Shuffle, core.ShuffleXor:
			p.b.Copy(op, &p.copies)
		case core.SubgroupReduce:
			r := reductionOf(op)
			cluster, _ := clusterOf(op)
			term := p.b.Select(mask, p.copies.Get(op.Args[0]), r.identity(p.b))
			p.copies.Set(op.Result(), hardwareReduce(p.b, r, term, cluster))
		case core.ExitIf:
			mask = p.b.Binary(core.And, mask, p.b.Not(p.copies.Get(op.Args[0])))
		case core.If:
			mask = p.branch(op, mask)
		case core.Loop:
			mask = p.loop(op, mask)
		}
	}
	return mask
}

// guard copies ops that hold no barrier into a branch on the mask. Outside the
// mask their results are 0.
func (p *predicator) guard(ops []*core.Op, mask *core.Value) {
	if mask.Is(1) {
		p.copyAll(ops)
		return
	}
	inside := map[*core.Value]int{}
	(&core.Block{Ops: ops}).Walk(func(op *core.Op) {
		for v := range op.Uses() {
			inside[v]++
		}
	})
	var live []*core.Value
	for _, op := range ops {
		for _, v := range op.Results {
			if p.uses.Of(v) > inside[v] {
				live = append(live, v)
			}
		}
	}
	p.bind(live, p.b.If(mask,
		func() []*core.Value {
			p.copyAll(ops)
			return p.copies.Map(live)
		},
		func() []*core.Value { return p.zeros(live) }))
}

func (p *predicator) zeros(like []*core.Value) []*core.Value {
	values := make([]*core.Value, len(like))
	for i, v := range like {
		values[i] = p.kernel.Const(v.Type, 0)
	}
	return values
}

func (p *predicator) choose(cond *core.Value, then, otherwise []*core.Value) []*core.Value {
	values := make([]*core.Value, len(then))
	for i := range values {
		values[i] = p.b.Select(cond, then[i], otherwise[i])
	}
	return values
}

func (p *predicator) branch(op *core.Op, mask *core.Value) *core.Value {
	b, cond := p.b, p.copies.Get(op.Args[0])
	// side returns the mask after a block, and then what the block yields.
	side := func(i int, mask *core.Value) []*core.Value {
		after := p.run(op.Blocks[i].Ops, mask)
		return append([]*core.Value{after}, p.copies.Map(op.Blocks[i].Yield)...)
	}
	var results []*core.Value
	if mask.Is(1) && p.uniform.isUniform(op.Args[0]) {
		results = b.If(cond, func() []*core.Value { return side(0, mask) }, func() []*core.Value { return side(1, mask) })
	} else {
		then := side(0, b.Binary(core.And, mask, cond))
		otherwise := side(1, b.Binary(core.And, mask, b.Not(cond)))
		results = p.choose(cond, then, otherwise)
	}
	p.bind(op.Results, results[1:])
	if p.holds[op]&holdsExit == 0 {
		return mask
	}
	return results[0]
}

func (p *predicator) loop(op *core.Op, mask *core.Value) *core.Value {
	b, test, body := p.b, op.Blocks[0], op.Blocks[1]
	exits := p.holds[op]&holdsExit != 0
	if mask.Is(1) && !exits && p.uniform.isUniform(test.Yield[0]) {
		p.bind(op.Results, b.Loop(p.copies.Map(op.Args),
			func(carried []*core.Value) (*core.Value, []*core.Value) {
				p.bind(test.Args, carried)
				p.run(test.Ops, mask)
				return p.copies.Get(test.Yield[0]), p.copies.Map(test.Yield[1:])
			},
			func([]*core.Value) []*core.Value {
				p.run(body.Ops, mask)
				return p.copies.Map(body.Yield)
			}))
		return mask
	}

	// The loop goes on while any invocation is in it. Besides its own values it
	// carries whether this invocation is still in it, whether it has left through the test, and its results.
	var staying *core.Value
	var left []*core.Value
	n := len(op.Args)
	init := slices.Concat(p.copies.Map(op.Args), []*core.Value{mask, b.Bool(false)}, p.zeros(op.Results))
	results := b.Loop(init,
		func(carried []*core.Value) (*core.Value, []*core.Value) {
			p.bind(test.Args, carried[:n])
			in := p.run(test.Ops, carried[n])
			cond := p.copies.Get(test.Yield[0])
			staying = b.Binary(core.And, in, cond)
			leaving := b.Binary(core.And, in, b.Not(cond))
			left = p.choose(leaving, append([]*core.Value{b.Bool(true)}, p.copies.Map(test.Yield[1:])...), carried[n+1:])
			if p.holds[op]&holdsBarrier == 0 {
				return staying, left
			}
			return p.anyInvocation(staying), left
		},
		func([]*core.Value) []*core.Value {
			in := p.run(body.Ops, staying)
			return slices.Concat(p.copies.Map(body.Yield), []*core.Value{in}, left)
		})
	p.bind(op.Results, results[1:])
	if !exits {
		return mask
	}
	return results[0]
}

// anyInvocation tells the whole workgroup whether cond holds for any of it.
func (p *predicator) anyInvocation(cond *core.Value) *core.Value {
	b := p.b
	if p.vote == nil {
		p.vote = p.newMemory("vote")
		p.vote.Bytes = 4
	}
	zero := b.Int(core.I32, 0)
	barrier(b, core.Barrier) // the last vote has been read
	storeIf(b, b.Binary(core.Eq, b.LinearID(), zero), p.vote, zero, zero)
	barrier(b, core.Barrier)
	b.If(cond, func() []*core.Value {
		args := []*core.Value{zero, b.Int(core.I32, 1)}
		b.Append(&core.Op{Code: core.Atomic, Combine: core.Or, Flags: core.Relaxed, Mem: p.vote, Args: args}, core.I32)
		return nil
	}, nil)
	barrier(b, core.Barrier)
	return b.Binary(core.Ne, b.Load(p.vote, core.I32, zero), zero)
}
