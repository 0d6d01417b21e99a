package spvfront

import (
	"slices"

	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

// function is what is worked out of an OpFunction before it is emitted, however often that is.
type function struct {
	def    *spv.Instruction
	params []*spv.Instruction
	// blocks are those that can be reached, in reverse postorder.
	blocks []*block
	// asWritten has them all, and labels the same by id.
	asWritten []*block
	labels    map[uint32]*block
	// returned stands for the place that a return jumps to.
	returned *block
	promotion
	units []*unit
	// lastUse lists the values that are not needed after an instruction.
	lastUse map[*spv.Instruction][]uint32
	// open is set while it is being emitted.
	open bool
}

type block struct {
	label      *spv.Instruction
	phis, body []*spv.Instruction
	terminator *spv.Instruction
	// order is its position in reverse postorder, from 1.
	order int
	// successors are distinct. For a switch, cases maps the selector's values to them, and the first is the default.
	successors, predecessors []*block
	cases                    map[int64]int64
	// merge is what its merge instruction names, if that can be reached. isMerge is set for such a block.
	merge               *block
	loopMerge, isMerge  bool
	dominator           *block
	dominated           []*block
	enter, leave, depth int // of a walk over the dominator tree

	// loop is the header of the innermost loop that it is in, and outer, for a header, that of the loop around.
	loop, outer *block
	// live holds the variables whose values are needed from its start.
	live map[uint32]bool
	// unit is the one that runs it.
	unit *unit
}

func (b *block) dominates(other *block) bool { return b.enter <= other.enter && other.leave <= b.leave }

// function returns an analysed function.
func (t *translator) function(id uint32) *function {
	if fn := t.functions[id]; fn != nil {
		return fn
	}
	defer t.descend()()
	defer t.restore(t.current)
	fn := &function{def: t.module.Definition(id), labels: map[uint32]*block{}, returned: &block{live: map[uint32]bool{id: true}}}
	if t.readBlocks(fn); len(fn.asWritten) == 0 {
		t.Refuse("the function %s is only declared, so it cannot be called", t.nameOf(id))
	}
	t.at(fn.def)
	t.orderBlocks(fn, fn.asWritten[0])
	t.findDominators(fn)
	t.findLoops(fn)
	t.promote(fn)
	t.findLiveVariables(fn)
	t.structure(fn)
	t.findLastUses(fn)
	t.functions[id] = fn
	return fn
}

// readBlocks cuts a function into blocks.
func (t *translator) readBlocks(fn *function) {
	var b *block
	body := t.module.Body(fn.def.Result)
	idle := loopBoundStores(t.module, body)
	for _, inst := range body {
		switch {
		case describesOnly(t.module, inst), idle[inst]:
		case inst.Op == spv.OpFunctionParameter:
			fn.params = append(fn.params, inst)
		case inst.Op == spv.OpLabel:
			b = &block{label: inst, live: map[uint32]bool{}}
			fn.labels[inst.Result], fn.asWritten = b, append(fn.asWritten, b)
		case inst.Op == spv.OpPhi:
			b.phis = append(b.phis, inst)
		default:
			b.body = append(b.body, inst)
		}
	}
}

// link takes the terminator and the merge instruction off a block's body, and finds where they lead.
func (t *translator) link(fn *function, b *block) {
	b.terminator, b.body = b.body[len(b.body)-1], b.body[:len(b.body)-1]
	if n := len(b.body) - 1; n >= 0 && (b.body[n].Op == spv.OpLoopMerge || b.body[n].Op == spv.OpSelectionMerge) {
		b.merge, b.loopMerge, b.body = fn.labels[b.body[n].Words[0]], b.body[n].Op == spv.OpLoopMerge, b.body[:n]
		b.merge.isMerge = true
	}
	positions := map[uint32]int64{}
	follow := func(label uint32) int64 {
		if _, known := positions[label]; !known {
			positions[label], b.successors = int64(len(b.successors)), append(b.successors, fn.labels[label])
		}
		return positions[label]
	}
	switch w := b.terminator.Words; b.terminator.Op {
	case spv.OpBranch:
		follow(w[0])
	case spv.OpBranchConditional:
		follow(w[1])
		follow(w[2])
	case spv.OpSwitch:
		bits := t.bitsOf(t.typeOf(w[0]))
		follow(w[1])
		b.cases = map[int64]int64{}
		for pair := range slices.Chunk(w[2:], int(bits+31)/32+1) {
			b.cases[value.SignExtend(spv.LiteralValue(pair[:len(pair)-1]), int(bits))] = follow(pair[len(pair)-1])
		}
	}
}

// orderBlocks lists the blocks that can be reached, in reverse postorder.
func (t *translator) orderBlocks(fn *function, entry *block) {
	type visit struct {
		*block
		left int
	}
	t.link(fn, entry)
	for stack := []visit{{entry, len(entry.successors)}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		if top.left == 0 {
			fn.blocks, stack = append(fn.blocks, top.block), stack[:len(stack)-1]
			continue
		}
		top.left--
		next := top.successors[top.left]
		if next.predecessors = append(next.predecessors, top.block); next.terminator == nil {
			t.link(fn, next)
			stack = append(stack, visit{next, len(next.successors)})
		}
	}
	if len(entry.predecessors) > 0 {
		t.malformed("a branch leads to the first block")
	}
	slices.Reverse(fn.blocks)
	for i, b := range fn.blocks {
		if b.order = i + 1; b.merge != nil && b.merge.terminator == nil {
			b.merge = nil
		}
	}
}

// findDominators builds the dominator tree, by the iteration of Cooper, Harvey and Kennedy.
func (t *translator) findDominators(fn *function) {
	entry := fn.blocks[0]
	common := func(a, b *block) *block {
		for ; a != b; t.Charge(1) {
			if a.order > b.order {
				a = a.dominator
			} else {
				b = b.dominator
			}
		}
		return a
	}
	for changed := true; changed; {
		changed = false
		for _, b := range fn.blocks[1:] {
			var found *block
			for _, from := range b.predecessors {
				if from == entry || from.dominator != nil {
					if found == nil {
						found = from
					}
					found = common(found, from)
				}
			}
			changed, b.dominator = changed || found != b.dominator, found
		}
	}
	sizes := make([]int, len(fn.blocks)+1)
	for _, b := range slices.Backward(fn.blocks[1:]) {
		sizes[b.dominator.order] += sizes[b.order] + 1
	}
	entry.leave = sizes[entry.order]
	for _, b := range fn.blocks[1:] {
		parent := b.dominator
		if b.enter = parent.enter + 1; len(parent.dominated) > 0 {
			b.enter = parent.dominated[len(parent.dominated)-1].leave + 1
		}
		b.leave, parent.dominated = b.enter+sizes[b.order], append(parent.dominated, b)
	}
}

// findLoops puts each block in its innermost loop. A loop that declares its merge block lasts up to that,
// so that lanes which break out in different iterations do not meet before. Any other is a natural loop.
func (t *translator) findLoops(fn *function) {
	for _, header := range fn.blocks { // outer ones first
		work := slices.DeleteFunc(slices.Clone(header.predecessors), func(from *block) bool { return !header.dominates(from) })
		if len(work) == 0 {
			continue
		}
		outer := header.loop
		header.outer, header.loop = outer, header
		for ; len(work) > 0; work = work[1:] {
			if b := work[0]; b.loop != header {
				b.loop, work = header, append(work, b.predecessors...)
			}
			t.Charge(1)
		}
		for work = append(work, header); header.loopMerge && len(work) > 0; work = work[1:] {
			t.Charge(1)
			for _, b := range work[0].dominated {
				if b != header.merge && (b.loop == outer || b.loop == header) {
					b.loop, work = header, append(work, b)
				}
			}
		}
	}
}

// within reports whether a block is in the loop of a header.
func (b *block) within(header *block) bool {
	for l := b.loop; l != nil; l = l.outer {
		if l == header {
			return true
		}
	}
	return false
}
