package spirv

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/spv"
)

func (f *function) startBlock(label id) {
	f.code.add(spv.OpLabel, label)
	f.label = label
	f.moveTo(f.line)
}

// startSelection ends the current block with a branch that joins at merge.
func (f *function) startSelection(cond, then, otherwise, merge id) {
	if !f.openCL {
		f.code.add(spv.OpSelectionMerge, merge, 0)
	}
	f.code.add(spv.OpBranchConditional, cond, then, otherwise)
}

// selection writes one block or the other, and returns what it yields.
func (f *function) selection(cond *core.Value, blocks []*core.Block) []id {
	merge := f.newID()
	starts := [2]id{f.newID(), merge}
	if len(blocks[1].Ops)+len(blocks[1].Yield) > 0 {
		starts[1] = f.newID()
	}
	f.startSelection(f.value(cond), starts[0], starts[1], merge)
	var yields [2][]id
	var ends [2]id
	for i, start := range starts {
		if start != merge {
			f.startBlock(start)
			f.block(blocks[i])
			yields[i], ends[i] = f.valueList(blocks[i].Yield), f.label
			f.code.add(spv.OpBranch, merge)
		}
	}
	f.startBlock(merge)
	results := make([]id, len(yields[0]))
	for i, v := range blocks[0].Yield {
		results[i] = f.emit(spv.OpPhi, f.typ(v.Type), yields[0][i], ends[0], yields[1][i], ends[1])
	}
	return results
}

func (f *function) branch(op *core.Op) {
	f.defineAll(op.Results, f.selection(op.Args[0], op.Blocks))
}

// choose writes a Select. OpSelect does not take matrices.
func (f *function) choose(op *core.Op) id {
	t := op.Result().Type
	if t.IsMatrix() {
		return f.selection(op.Args[0], []*core.Block{{Yield: op.Args[1:2]}, {Yield: op.Args[2:3]}})[0]
	}
	return f.emit(spv.OpSelect, f.typ(t), f.valueList(op.Args)...)
}

func (f *function) exit(op *core.Op) {
	leave, stay := f.newID(), f.newID()
	f.startSelection(f.value(op.Args[0]), leave, stay, stay)
	f.startBlock(leave)
	f.code.add(spv.OpReturn)
	f.startBlock(stay)
}

func (f *function) loop(op *core.Op) {
	test, body, packs := op.Blocks[0], op.Blocks[1], f.packing.packs[op]
	// The loop carries its scalars, except those that only packs need, and then its packs.
	var scalars []int
	var types []id
	for i, v := range test.Args {
		if !f.packing.skips(v) {
			scalars, types = append(scalars, i), append(types, f.typ(v.Type))
		}
	}
	for _, pack := range packs {
		types = append(types, f.tupleType(pack))
	}
	incoming := func(values []*core.Value, edge int) (ids []id) {
		for _, i := range scalars {
			ids = append(ids, f.value(values[i]))
		}
		for _, pack := range packs {
			ids = append(ids, f.vectorOf(f.packing.operands(pack)[edge]))
		}
		return ids
	}
	control := uint32(spv.LoopControlNone)
	if op.Imm == core.KeepRolled {
		control = spv.LoopControlDontUnroll
	}
	f.repeat(types, incoming(op.Args, 0), control,
		func(carried []id) id {
			for place, i := range scalars {
				f.define(test.Args[i], carried[place])
			}
			for i, pack := range packs {
				f.definePack(pack, carried[len(scalars)+i])
			}
			f.block(test)
			f.defineAll(op.Results, f.valueList(test.Yield[1:]))
			return f.value(test.Yield[0])
		},
		func([]id) []id {
			f.block(body)
			return incoming(body.Yield, 1)
		})
}

// repeat writes a loop in the shape that glslang gives one: header, test, body
// and continue block. The test dominates what follows the loop.
func (f *function) repeat(types, first []id, control uint32, test func(carried []id) id, body func(carried []id) []id) {
	header, testStart, bodyStart, latch, merge := f.newID(), f.newID(), f.newID(), f.newID(), f.newID()
	before := f.label
	f.code.add(spv.OpBranch, header)
	f.startBlock(header)
	carried, holes := make([]id, len(types)), make([]int, len(types))
	for i, typ := range types {
		carried[i] = f.emit(spv.OpPhi, typ, first[i], before, 0, latch)
		holes[i] = len(f.code) - 2
	}
	if !f.openCL {
		f.code.add(spv.OpLoopMerge, merge, latch, control)
	}
	f.code.add(spv.OpBranch, testStart)

	f.startBlock(testStart)
	cond := test(carried)
	f.code.add(spv.OpBranchConditional, cond, bodyStart, merge)

	f.startBlock(bodyStart)
	for i, next := range body(carried) {
		f.code[holes[i]] = next
	}
	f.code.add(spv.OpBranch, latch)
	f.startBlock(latch)
	f.code.add(spv.OpBranch, header)
	f.startBlock(merge)
}
