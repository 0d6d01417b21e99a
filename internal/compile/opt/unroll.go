package opt

import (
	"math"

	"github.com/vkrun/vkrun/internal/compile/core"
)

const (
	maxTrips = 64
	// maxUnrolled bounds the ops that one loop becomes. It is enough for the inner loop of
	// a register-tiled matmul, and stays within a GPU's instruction cache.
	maxUnrolled = 6000
	// maxSynchronized is the same for a loop with a barrier, which gains only when
	// it is short: a tree reduction, or the few steps of a matmul on tensor cores.
	maxSynchronized = 600
	// maxStreaming is the same for a loop of over fewTrips that accesses only buffers. No array becomes
	// registers by unrolling it, and code that runs just once waits for the instruction cache.
	maxStreaming, fewTrips = 1500, 16
)

// Growth bounds what unrolling adds to a whole kernel: ops, and among them accesses to buffers.
type Growth struct{ Ops, Accesses int }

// UsualGrowth keeps compile time linear.
var UsualGrowth = Growth{Ops: 40000, Accesses: math.MaxInt}

// Unroll replaces each short loop whose trip count is known by copies of its body.
func Unroll(k *core.Kernel, budget Growth) {
	// Unrolling an outer loop can make an inner loop's bounds constant.
	for range 3 {
		before := budget
		u := unroller{facts: core.Analyze(k), budget: &budget}
		k.Rewrite(u.unroll)
		if budget == before {
			return
		}
		Simplify(k)
		DeadCode(k)
	}
}

type unroller struct {
	facts  *core.Facts
	budget *Growth
	copies core.Substitution
}

func (u *unroller) unroll(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
	if op.Code != core.Loop || op.Imm == core.KeepRolled {
		return nil, false
	}
	test, body := op.Blocks[0], op.Blocks[1]
	limit := min(maxUnrolled, u.budget.Ops)
	if body.Contains(func(op *core.Op) bool { return op.Code == core.Barrier }) {
		limit = min(limit, maxSynchronized)
	}
	iterationSize := size(test) + size(body) + emulationSize(b.Kernel, test) + emulationSize(b.Kernel, body) + 1
	most := min(maxTrips, limit/iterationSize)
	if !body.Contains(func(op *core.Op) bool { return op.Code.IsCollective() || op.Mem != nil && op.Mem.Space != core.Buffer }) {
		most = min(most, max(fewTrips, maxStreaming/iterationSize))
	}
	accesses := bufferAccesses(test) + bufferAccesses(body)
	if accesses > 0 {
		most = min(most, u.budget.Accesses/accesses)
	}
	trips, ok := u.countedTrips(op)
	if !ok {
		trips, ok = simulatedTrips(op, most)
	}
	if !ok || trips > most {
		return nil, false
	}
	u.budget.Ops -= trips*iterationSize + 1
	u.budget.Accesses -= trips * accesses
	carried := op.Args
	for range trips {
		b.Inline(test, carried, &u.copies)
		carried = b.Inline(body, nil, &u.copies)
	}
	return b.Inline(test, carried, &u.copies)[1:], true
}

func bufferAccesses(b *core.Block) (n int) {
	b.Walk(func(op *core.Op) {
		if op.Mem != nil && op.Mem.Space == core.Buffer {
			n++
		}
	})
	return n
}

// countedTrips returns the trip count of a loop with constant end and step. The start
// may vary, as an invocation's id does, if every start gives the same count.
func (u *unroller) countedTrips(op *core.Op) (int, bool) {
	for _, c := range op.Counters() {
		if c.End == nil {
			continue
		}
		end, okEnd := c.End.Const()
		step, okStep := c.Step.Const()
		half := c.Value.Type.Mask() >> 1
		if !okEnd || !okStep || step == 0 || end > half || step > half-end || !u.facts.NonNegative(c.Start) {
			continue
		}
		from := func(start uint64) uint64 { return (end - min(start, end) + step - 1) / step }
		base, least := splitOffset(c.Start)
		if base != nil && (least > half || !u.facts.NonNegative(base)) {
			least = 0
		}
		if trips := from(least); trips == from(u.facts.Max(c.Start)) {
			return int(min(trips, maxTrips+1)), true
		}
	}
	return 0, false
}

// simulatedTrips runs the integer ops of a loop that constants decide, for at most limit iterations.
func simulatedTrips(op *core.Op, limit int) (int, bool) {
	test, body := op.Blocks[0], op.Blocks[1]
	known, carried := constants{}, op.Args
	for trips := 0; trips <= limit; trips++ {
		next := constants{}
		for i, v := range carried {
			if n, ok := known.get(v); ok {
				next[test.Args[i]] = n
			}
		}
		known, carried = next, body.Yield
		known.run(test)
		if more, ok := known.get(test.Yield[0]); !ok || more == 0 {
			return trips, ok
		}
		known.run(body)
	}
	return 0, false
}

// constants holds the values that are known in one iteration of a loop.
type constants map[*core.Value]uint64

func (c constants) get(v *core.Value) (uint64, bool) {
	if n, ok := v.Const(); ok {
		return n, true
	}
	n, ok := c[v]
	return n, ok
}

func (c constants) run(b *core.Block) {
	for _, op := range b.Ops {
		if len(op.Args) != 2 {
			continue
		}
		x, okX := c.get(op.Args[0])
		y, okY := c.get(op.Args[1])
		if !okX || !okY {
			continue
		}
		if n, ok := core.EvalBinary(op.Code, op.Args[0].Type, x, y); ok {
			c[op.Result()] = n
		}
	}
}
