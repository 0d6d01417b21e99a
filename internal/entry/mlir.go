package entry

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/vkrun/vkrun/internal/interp/mlirfront"
	"github.com/vkrun/vkrun/internal/interp/mlirfront/hostlib"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
)

// function is the body of an MLIR function.
type function struct{ op *mlir.Op }

// Of describes an MLIR function.
func Of(op *mlir.Op) *Entry {
	e := &Entry{Name: op.SymName(), QualifiedName: op.QualifiedName(), Title: "@" + op.SymName(), Pos: op.Pos, Host: !op.IsKernel(), Body: function{op}}
	for i, v := range op.Params() {
		position := strconv.Itoa(i)
		p := &Param{Name: fmt.Sprintf("argument %d", i), Label: position, Names: []string{position}, Number: i, Pos: v.Pos, Type: mlirvalue.Type(v.Type)}
		if p.NeedsValue = p.Type.Scalar().IsIntOrIndex(); v.Name != "" {
			p.Name, p.Names = "%"+v.Name, append(p.Names, "%"+v.Name)
		}
		if _, err := strconv.Atoi(v.Name); v.Name != "" && err != nil {
			p.Label, p.Names = v.Name, append(p.Names, v.Name)
		}
		e.Params = append(e.Params, p)
	}
	for i, t := range op.FuncType().Results {
		name := fmt.Sprintf("result%d", i)
		e.Results = append(e.Results, &Param{Name: name, Label: name, Names: []string{name}, Number: -1, Pos: op.Pos, Type: mlirvalue.Type(t)})
	}
	return e
}

// GenerateIntegers lets a host function's integers go without a value, if it only computes with them: none becomes an index, bounds a loop or is passed on.
func (e *Entry) GenerateIntegers() {
	if !e.Host {
		return
	}
	users := map[*mlir.Value][]*mlir.Op{}
	for op := range e.Op().Walk() {
		for _, v := range op.Operands {
			users[v] = append(users[v], op)
		}
	}
	for i, p := range e.Params {
		p.NeedsValue = p.NeedsValue && mayBeSize(e.Op().Params()[i], users)
	}
}

// sizeUsers may take an integer for a count.
var sizeUsers = []mlir.Code{mlir.SCFCondition, mlir.FuncCall, mlir.FuncCallIndirect, mlir.AsyncCall, mlir.GPULaunchFunc, mlir.LLVMGetElementPtr}

// mayBeSize reports whether a value, or one that is computed from it, is an index, bounds a loop or goes to one of sizeUsers.
func mayBeSize(v *mlir.Value, users map[*mlir.Value][]*mlir.Op) bool {
	seen := map[*mlir.Op]bool{}
	for stack := []*mlir.Value{v}; len(stack) > 0; {
		if v, stack = stack[len(stack)-1], stack[:len(stack)-1]; v.Type.Scalar() == mlir.Index {
			return true
		}
		for _, op := range users[v] {
			if slices.Contains(sizeUsers, op.Code) || op.Code == mlir.SCFFor && slices.Contains(op.Operands[:3], v) {
				return true
			}
			if !seen[op] {
				seen[op], stack = true, append(stack, dependents(op)...)
			}
		}
	}
	return false
}

// dependents returns the values that an op's operands may flow to, other than the indices that its regions are given.
func dependents(op *mlir.Op) []*mlir.Value {
	values := slices.Clone(op.Results)
	for _, block := range op.Successors {
		values = append(values, block.Args...)
	}
	for _, region := range op.Regions {
		for _, block := range region.Blocks {
			values = append(values, slices.DeleteFunc(slices.Clone(block.Args), func(v *mlir.Value) bool { return v.Type == mlir.Index })...)
		}
	}
	if op.Code.IsTerminator() && len(op.Successors) == 0 && !op.Parent().Code.IsFunction() {
		values = append(values, dependents(op.Parent())...)
	}
	return values
}

// Op returns the entry's MLIR function, or nil if it is in another language.
func (e *Entry) Op() *mlir.Op {
	f, _ := e.Body.(function)
	return f.op
}

func (f function) Reads() []bool  { return mlirfront.Reads(f.op) }
func (f function) Writes() []bool { return mlirfront.WritesGiven(f.op, hostlib.Effect) }

// module returns the outermost op around the function.
func (f function) module() *mlir.Op {
	op := f.op
	for op.Parent() != nil {
		op = op.Parent()
	}
	return op
}

func (f function) NarrowestFloat() int {
	bits := 64
	for op := range f.module().Walk() {
		for _, v := range slices.Concat(op.Operands, op.Results) {
			for t := v.Type; t != nil; t = t.Elem {
				if t.IsFloat() {
					bits = min(bits, t.Bits)
				}
			}
		}
	}
	return bits
}

func (f function) UsesMatrices() bool {
	seen := map[*mlir.Op]bool{f.op: true}
	for pending := []*mlir.Op{f.op}; len(pending) > 0; pending = pending[1:] {
		for op := range pending[0].Walk() {
			if op.Code == mlir.GPUSubgroupMMACompute {
				return true
			}
			if op.Code == mlir.FuncCall && !seen[op.Target()] {
				seen[op.Target()], pending = true, append(pending, op.Target())
			}
		}
	}
	return false
}
