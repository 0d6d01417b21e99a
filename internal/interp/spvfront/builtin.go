package spvfront

import (
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spv"
)

// loadBuiltin returns a built-in variable, or a component of it.
func (t *translator) loadBuiltin(p *pointer, y *typ) []reg {
	which, ok := t.module.Decoration(p.builtin.Result, spv.DecorationBuiltIn)
	if !ok {
		t.unsupported("the input " + p.name + ", which is no built-in")
	}
	bits, components := t.bitsOf(y), t.size(t.pointeeOf(t.typeAt(p.builtin.Type)))
	component := func(i int) reg { return t.builtin(which, i, bits) }
	switch {
	case components > 4 || p.base != t.Constant(0):
		t.malformed("%s is not accessed as a built-in can be", p.name)
	case len(p.dims) == 0:
		return mapN(t.size(y), component)
	}
	if i, known := t.Known(p.dims[0].index); known && i >= 0 && i < int64(components) {
		return []reg{component(int(i))}
	}
	return []reg{t.Lookup(mapN(components, component), p.dims[0].index, "reads past the end of "+p.name)}
}

// builtin returns a component of a built-in, as an integer of so many bits.
func (t *translator) builtin(which uint32, component int, bits uint) reg {
	grid, block, axis := t.launch.Grid, t.launch.Block, min(component, 2)
	number := func(n int) reg { return t.Resize(t.Constant(int64(n)), 64, bits, true, 0) }
	global := func(axis int) reg {
		if grid[axis] == 1 {
			return t.LocalID(axis)
		}
		return t.Int(machine.AddI, bits, t.Int(machine.MulI, bits, t.WorkgroupID(axis), number(block[axis])), t.LocalID(axis))
	}
	invocations, size := block[0]*block[1]*block[2], t.SubgroupSize()
	switch which {
	case spv.BuiltInNumWorkgroups:
		return number(grid[axis])
	case spv.BuiltInWorkgroupSize, spv.BuiltInEnqueuedWorkgroupSize:
		return number(block[axis])
	case spv.BuiltInGlobalSize:
		return number(grid[axis] * block[axis])
	case spv.BuiltInWorkgroupId:
		return t.WorkgroupID(axis)
	case spv.BuiltInLocalInvocationId:
		return t.LocalID(axis)
	case spv.BuiltInGlobalInvocationId:
		return global(axis)
	case spv.BuiltInLocalInvocationIndex:
		return t.LocalIndex()
	case spv.BuiltInGlobalLinearId:
		rows := t.plus(global(1), t.scaled(global(2), int64(grid[1]*block[1])))
		return t.Resize(t.plus(global(0), t.scaled(rows, int64(grid[0]*block[0]))), 64, bits, true, 0)
	case spv.BuiltInGlobalOffset, spv.BuiltInDeviceIndex:
		return number(0)
	case spv.BuiltInWorkDim:
		return number(len(grid)) // as vkrun enqueues a kernel
	case spv.BuiltInSubgroupSize:
		if worst := t.launch.Worst; worst != nil {
			return number(worst.SubgroupSize)
		}
		if last := invocations / size; t.module.OpenCL && invocations%size != 0 { // where the last subgroup is smaller
			return t.Select(nil, t.CompareInts(machine.Equal, false, t.SubgroupID(), number(last)), number(invocations%size), number(size))
		}
		return number(size)
	case spv.BuiltInSubgroupMaxSize:
		return number(size)
	case spv.BuiltInNumSubgroups, spv.BuiltInNumEnqueuedSubgroups:
		return number((invocations + size - 1) / size)
	case spv.BuiltInSubgroupId:
		return t.SubgroupID()
	case spv.BuiltInSubgroupLocalInvocationId:
		return t.LaneID()
	}
	holds, isMask := laneMasks[which]
	if !isMask {
		t.unsupported("the built-in " + spv.BuiltInName(which))
	}
	return t.laneMask(holds, component, bits)
}

// laneMasks says how the lanes in each mask compare with the invocation's own.
var laneMasks = map[uint32]machine.Relation{
	spv.BuiltInSubgroupEqMask: machine.Equal,
	spv.BuiltInSubgroupGeMask: machine.Greater | machine.Equal, spv.BuiltInSubgroupGtMask: machine.Greater,
	spv.BuiltInSubgroupLeMask: machine.Less | machine.Equal, spv.BuiltInSubgroupLtMask: machine.Less,
}

// laneMask returns one word of the mask of the subgroup's lanes that are in some relations to the invocation's.
func (t *translator) laneMask(holds machine.Relation, word int, bits uint) reg {
	first, size := int64(word)*int64(bits), int64(t.SubgroupSize())
	if first >= size {
		return t.Constant(0)
	}
	below := func(lane int64) int64 { return 1<<max(min(lane, size)-first, 0) - 1 }
	return t.IntFunction(bits, func(x []int64) (mask int64) {
		for i, part := range [...]int64{below(x[0]), below(x[0]+1) &^ below(x[0]), below(size) &^ below(x[0]+1)} {
			if holds&[...]machine.Relation{machine.Less, machine.Equal, machine.Greater}[i] != 0 {
				mask |= part
			}
		}
		return mask
	}, t.LaneID())
}
