package reduce

import (
	"slices"

	"github.com/vkrun/vkrun/internal/mlir"
)

// The edits of this file take control flow apart.

// tail returns the last n values, or nil if there are fewer.
func tail(values []*mlir.Value, n int) []*mlir.Value {
	if len(values) < n {
		return nil
	}
	return values[len(values)-n:]
}

// splice puts the ops of a block in op's place, with args for the block's arguments.
func splice(t *Test, op *mlir.Op, block *mlir.Block, args []*mlir.Value) {
	if len(args) != len(block.Args) || len(block.Terminator().Operands) < len(op.Results) {
		return
	}
	at := slices.Index(op.Block.Ops, op)
	op.Block.Ops = slices.Insert(op.Block.Ops, at, block.Ops[:len(block.Ops)-1]...)
	results := slices.Clone(tail(block.Terminator().Operands, len(op.Results)))
	for i, v := range results {
		if k := slices.Index(block.Args, v); k >= 0 {
			results[i] = args[k]
		}
	}
	deleteOps([]*mlir.Op{op})
	replaceUses(t.Module.Op, slices.Concat(block.Args, op.Results), slices.Concat(args, results))
}

func isForLoop(op *mlir.Op) bool { return op.Code == mlir.SCFFor || op.Code == mlir.AffineFor }

// hoistRegion replaces an op with one run of its n-th region.
func hoistRegion(t *Test, op *mlir.Op, n int) bool {
	if n >= len(op.Regions) || isDeclaration(op) {
		return false
	}
	if blocks := op.Regions[n].Blocks; len(blocks) == 1 {
		args := tail(op.Operands, len(blocks[0].Args))
		switch op.Code {
		case mlir.SCFFor:
			args = slices.Concat(op.Operands[:1], tail(op.Operands, len(op.Results)))
		case mlir.AffineFor:
			args = slices.Concat([]*mlir.Value{constantBefore(op, mlir.Index, "0")}, tail(op.Operands, len(op.Results)))
		}
		splice(t, op, blocks[0], args)
	}
	return true
}

func inlineCall(t *Test, op *mlir.Op, n int) bool {
	if n > 0 || op.Code != mlir.FuncCall || len(op.Target().Regions[0].Blocks) != 1 {
		return false
	}
	splice(t, op, mlir.NewCloner().Op(op.Target()).Body(), op.Operands)
	return true
}

// takeBranch always goes to the n-th successor.
func takeBranch(_ *Test, op *mlir.Op, n int) bool {
	if len(op.Successors) < 2 || n >= len(op.Successors) {
		return false
	}
	op.Operands, op.Successors = op.SuccessorOperands(n), op.Successors[n:n+1]
	op.Code, op.Attrs = mlir.CFBr, nil
	return true
}

func without[T any](items []T, i int) []T { return slices.Delete(slices.Clone(items), i, i+1) }

// dropResult removes the n-th result of an op whose regions yield it. A loop then keeps the initial value.
func dropResult(t *Test, op *mlir.Op, n int) bool {
	if len(op.Regions) == 0 || n >= len(op.Results) || op.Code == mlir.SCFWhile {
		return false
	}
	if isForLoop(op) {
		initial, body := len(op.Operands)-len(op.Results)+n, op.Body()
		replaceUses(t.Module.Op, []*mlir.Value{body.Args[n+1], op.Results[n]}, []*mlir.Value{op.Operands[initial], op.Operands[initial]})
		op.Operands, body.Args = without(op.Operands, initial), without(body.Args, n+1)
		if op.Code == mlir.AffineFor {
			shrink(op, "operandSegmentSizes", 2)
		}
	}
	op.Results = without(op.Results, n)
	for _, region := range op.Regions {
		for _, block := range region.Blocks {
			if end := block.Terminator(); len(end.Successors) == 0 && n < len(end.Operands) {
				end.Operands = without(end.Operands, n)
			}
		}
	}
	return true
}

// dropWhileValue removes the n-th of the values that a while loop carries in, and then of those that it carries out.
func dropWhileValue(t *Test, op *mlir.Op, n int) bool {
	if op.Code != mlir.SCFWhile || n >= len(op.Operands)+len(op.Results) {
		return false
	}
	before, after := op.Regions[0].Entry(), op.Regions[1].Entry()
	if n < len(op.Operands) {
		replaceUses(t.Module.Op, before.Args[n:n+1], op.Operands[n:n+1])
		op.Operands, before.Args = without(op.Operands, n), without(before.Args, n)
		after.Terminator().Operands = without(after.Terminator().Operands, n)
		return true
	}
	n -= len(op.Operands)
	op.Results, after.Args = without(op.Results, n), without(after.Args, n)
	before.Terminator().Operands = without(before.Terminator().Operands, n+1)
	return true
}

// shrink takes one from an entry of a list of sizes.
func shrink(op *mlir.Op, attr string, i int) {
	sizes := slices.Clone(op.IntsAttr(attr))
	sizes[i]--
	op.Attrs = op.Attrs.With(attr, mlir.DenseArrayAttr{Elem: mlir.I32, Values: sizes})
}

// dropBlockArgument removes the n-th argument of the block that op ends, and uses zero in its place.
func dropBlockArgument(t *Test, op *mlir.Op, n int) bool {
	block := op.Block
	if !op.Code.IsTerminator() || block.Index == 0 || n >= len(block.Args) {
		return false
	}
	if zero := constantBefore(block.Ops[0], block.Args[n].Type, "0"); zero != nil {
		replaceUses(t.Module.Op, block.Args[n:n+1], []*mlir.Value{zero})
	}
	block.Args = without(block.Args, n)
	for _, from := range block.Region.Blocks {
		branch := from.Terminator()
		end := len(branch.Operands)
		for i, successor := range slices.Backward(branch.Successors) {
			if end -= len(branch.SuccessorOperands(i)); successor != block {
				continue
			}
			branch.Operands = without(branch.Operands, end+n)
			if branch.Code != mlir.CFBr {
				shrink(branch, "operandSegmentSizes", min(i+1, 2))
			}
			if branch.Code == mlir.CFSwitch && i > 0 {
				shrink(branch, "case_operand_segments", i-1)
			}
		}
	}
	return true
}
