package entry

import (
	"slices"

	"github.com/vkrun/vkrun/internal/interp/mlirfront"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
	"github.com/vkrun/vkrun/internal/value"
)

func (f function) Pointee(param int) *value.Type {
	return mlirvalue.Type(pointee(f.op, f.op.Params()[param], map[*mlir.Value]bool{}, 0))
}

// pointee returns the type that a function first loads or stores through a pointer, or nil.
func pointee(fn *mlir.Op, pointer *mlir.Value, derived map[*mlir.Value]bool, depth int) *mlir.Type {
	derived[pointer] = true
	for _, op := range slices.Collect(fn.Walk()) { // so that the walk's own stack is gone before a call is followed
		for i, operand := range op.Operands {
			switch {
			case !derived[operand]:
			case op.Code == mlir.LLVMLoad:
				return op.Result().Type.Scalar()
			case op.Code == mlir.LLVMStore:
				return op.Operands[0].Type.Scalar()
			case op.Code == mlir.FuncCall && depth < mlirfront.MaxCallDepth && op.Target().Body() != nil && !derived[op.Target().Params()[i]]:
				if t := pointee(op.Target(), op.Target().Params()[i], derived, depth+1); t != nil {
					return t
				}
			case len(op.Results) == 1 && op.Result().Type.Kind == mlir.KindPointer:
				derived[op.Result()] = true
			}
		}
	}
	return nil
}

// OnlyPointee returns the one scalar type of all the accesses through a parameter of value.KindPointer. It is nil
// if data of any type may be meant: if there are no accesses, if they have several types, or if they take raw bytes.
func (e *Entry) OnlyPointee(param int) *value.Type {
	if e.Op() == nil {
		return nil
	}
	users, seen := pointerUsers(e.Op()), map[*mlir.Value]bool{}
	var only *value.Type
	for pending := []*mlir.Value{e.Op().Params()[param]}; len(pending) > 0; pending = pending[1:] {
		v := pending[0]
		if seen[v] || v.Type.Kind != mlir.KindPointer {
			continue
		}
		seen[v] = true
		for _, op := range users[v] {
			if t := accessedType(op); t == nil {
				next, known := flowsTo(op, v)
				if pending = append(pending, next...); !known {
					return nil
				}
			} else if only == nil {
				only = t
			} else if t != only {
				return nil
			}
		}
	}
	if only != nil && only.IsInt() && only.Bits == 8 {
		return nil
	}
	return only
}

// pointerUsers returns the ops that take each pointer, in a function and in all that it calls or launches.
func pointerUsers(fn *mlir.Op) map[*mlir.Value][]*mlir.Op {
	users, seen := map[*mlir.Value][]*mlir.Op{}, map[*mlir.Op]bool{fn: true}
	for pending := []*mlir.Op{fn}; len(pending) > 0; pending = pending[1:] {
		for op := range pending[0].Walk() {
			for _, v := range op.Operands {
				if v.Type.Kind == mlir.KindPointer {
					users[v] = append(users[v], op)
				}
			}
			if callee := calleeOf(op); callee != nil && !seen[callee] {
				seen[callee], pending = true, append(pending, callee)
			}
		}
	}
	return users
}

// accessedType returns the scalar type that an op loads or stores through a pointer, or nil for any other op.
func accessedType(op *mlir.Op) *value.Type {
	switch op.Code {
	case mlir.LLVMLoad:
		return mlirvalue.Type(op.Result().Type).Scalar()
	case mlir.LLVMStore:
		return mlirvalue.Type(op.Operands[0].Type).Scalar()
	}
	return nil
}

// calleeOf returns the function that an op calls or launches, if it has a body.
func calleeOf(op *mlir.Op) *mlir.Op {
	if (op.Code == mlir.FuncCall || op.Code == mlir.GPULaunchFunc) && op.Target().Body() != nil {
		return op.Target()
	}
	return nil
}

// flowsTo returns the values that an op may derive from an operand, a pointer, and whether those are all that it does with it.
func flowsTo(op *mlir.Op, pointer *mlir.Value) (next []*mlir.Value, known bool) {
	// pass pairs the last values of two lists, which is how ops hand values on.
	pass := func(from, to []*mlir.Value) {
		for back := 1; back <= min(len(from), len(to)); back++ {
			if from[len(from)-back] == pointer {
				next = append(next, to[len(to)-back])
			}
		}
	}
	switch callee := calleeOf(op); {
	case op.Code == mlir.LLVMGetElementPtr || op.Code == mlir.LLVMAddrSpaceCast || op.Code == mlir.ArithSelect:
		return op.Results, true
	case op.Code == mlir.FuncReturn: // the call has led to its results
	case callee != nil && op.Code == mlir.GPULaunchFunc:
		pass(op.Launch().Args, callee.Params())
	case callee != nil:
		pass(op.Operands, callee.Params())
		next = append(next, op.Results...)
	case len(op.Successors) > 0:
		for i, block := range op.Successors {
			pass(op.SuccessorOperands(i), block.Args)
		}
	case op.Code == mlir.SCFFor || op.Code == mlir.SCFWhile || op.Code == mlir.AffineFor || op.Code == mlir.SCFYield || op.Code == mlir.SCFCondition || op.Code == mlir.AffineYield:
		owner := op
		if op.Code.IsTerminator() {
			owner = op.Parent()
		}
		pass(op.Operands, owner.Results)
		for _, region := range owner.Regions {
			if len(region.Blocks) > 0 {
				pass(op.Operands, region.Blocks[0].Args)
			}
		}
	default:
		return nil, false
	}
	return next, true
}
