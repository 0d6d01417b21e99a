package forward

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/legalize/collective"
)

// regroups reports whether a chain of ops like this one may take its terms in any order.
func regroups(op *core.Op) bool {
	switch op.Code {
	case core.Add, core.Mul, core.And, core.Or, core.Xor, core.UMin, core.UMax, core.SMin, core.SMax,
		core.Minimum, core.Maximum, core.MinNum, core.MaxNum:
		return true
	case core.FAdd, core.FMul:
		return op.Flags.Has(core.Reassoc)
	}
	return false
}

// isInner reports whether an op's result goes only into another of the same reduction.
func (p *plan) isInner(op *core.Op) bool {
	users := p.users[op.Result()]
	return regroups(op) && len(users) == 1 && users[0].Code == op.Code && regroups(users[0])
}

// termsOf returns the terms of the reduction that an op ends, and the flags that all of its ops have.
func (p *plan) termsOf(root *core.Op) (terms []*core.Value, flags core.Flags) {
	flags = root.Flags
	var visit func(op *core.Op)
	visit = func(op *core.Op) {
		flags &= op.Flags
		for _, v := range op.Args {
			if p.isSpread(v) && p.isInner(v.Def) {
				visit(v.Def)
			} else {
				terms = append(terms, v)
			}
		}
	}
	visit(root)
	return terms, flags
}

// endsReduction reports whether an op is the last of some that join spread values from different lanes.
func (p *plan) endsReduction(op *core.Op) bool {
	if !regroups(op) {
		if (op.Code == core.FAdd || op.Code == core.FMul) && p.ordered == nil && p.crossesLanes(op.Args) {
			p.ordered = op
		}
		return false
	}
	if p.isInner(op) {
		return false
	}
	terms, _ := p.termsOf(op)
	return p.crossesLanes(terms)
}

// crossesLanes reports whether different lanes hold the spread ones among some values.
func (p *plan) crossesLanes(values []*core.Value) bool {
	var first []source
	for _, v := range values {
		origin := p.spread[v].origin
		if first == nil {
			first = origin
		}
		for lane, s := range origin {
			if p.placeOf(s).lane != p.placeOf(first[lane]).lane {
				return true
			}
		}
	}
	return false
}

// A partial is a part of a reduction. In each lane it belongs to the result of that lane's owner.
type partial struct {
	value  *core.Value
	owners []int64
}

// reduce returns the result of a reduction, in the lanes where the kernel has it, or nil.
func (p *plan) reduce(root *core.Op) (result *core.Value) {
	terms, flags := p.termsOf(root)
	join := func(x, y *core.Value) *core.Value {
		if x == nil {
			return y
		}
		return p.Append(&core.Op{Code: root.Code, Flags: flags, Args: []*core.Value{x, y}}, y.Type).Result()
	}
	var partials []partial
	for _, wanted := range p.byPosition(terms) {
		if slices.Contains(wanted, source{}) {
			return nil
		}
		next := partial{p.gather(wanted, 0), make([]int64, p.size)}
		if next.value == nil {
			return nil
		}
		for lane, s := range wanted {
			next.owners[lane] = int64(s.at)
		}
		if i := slices.IndexFunc(partials, func(q partial) bool { return slices.Equal(q.owners, next.owners) }); i >= 0 {
			partials[i].value = join(partials[i].value, next.value)
		} else {
			partials = append(partials, next)
		}
	}
	for bit := 1; bit < p.size; bit *= 2 {
		partials = p.halve(partials, bit, join)
	}
	for _, q := range partials {
		holders := make([]int64, p.size)
		for owner := range holders {
			if holders[owner] = int64(slices.Index(q.owners, int64(owner))); holders[owner] < 0 {
				return nil
			}
		}
		result = join(result, p.shuffle(q.value, holders))
	}
	for _, v := range terms {
		if !p.isSpread(v) {
			result = join(result, v)
		}
	}
	return result
}

// byPosition sorts what each lane has for the spread terms by where it is held. Each list
// has the sources that the lanes hold at one position of one matrix, if they hold any.
func (p *plan) byPosition(terms []*core.Value) (lists [][]source) {
	type register struct {
		matrix   *core.Value
		position int
	}
	type key struct {
		register
		n int // for an element that several terms come from
	}
	index, taken := map[key]int{}, map[source]int{}
	for _, v := range terms {
		for owner, s := range p.spread[v].origin {
			at := p.placeOf(s)
			k := key{register{s.value, at.position}, taken[s]}
			taken[s]++
			if _, known := index[k]; !known {
				index[k], lists = len(lists), append(lists, make([]source, p.size))
			}
			lists[index[k]][at.lane] = source{v, owner}
		}
	}
	return lists
}

// halve is a step of a reduce-scatter. If lanes that differ in a bit always work for the same owners, they
// exchange one of each two partials, and so each is left with half as many.
func (p *plan) halve(partials []partial, bit int, join func(x, y *core.Value) *core.Value) (halved []partial) {
	for _, q := range partials {
		for lane, owner := range q.owners {
			if q.owners[lane^bit] != owner || len(partials)%2 != 0 {
				return partials
			}
		}
	}
	mask := p.Int(core.I32, int64(bit))
	upper := p.BinaryInt(core.Ne, p.Binary(core.And, p.ID(core.LaneID, 0), mask), 0)
	for pair := range slices.Chunk(partials, 2) {
		x, y := pair[0], pair[1]
		received := collective.HardwareShuffle(&p.Builder, core.ShuffleXor, p.Select(upper, x.value, y.value), mask)
		both := partial{join(p.Select(upper, y.value, x.value), received), slices.Clone(x.owners)}
		for lane := range both.owners {
			if lane&bit != 0 {
				both.owners[lane] = y.owners[lane]
			}
		}
		halved = append(halved, both)
	}
	return halved
}
