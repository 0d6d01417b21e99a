package mlirfront

import (
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
)

// The elements of a result are computed on all cores. One core runs a reduction to a single element, a region that
// stores, calls or prints, and an op whose outputs overlap an input or keep different loops.

func init() {
	for code := mlir.LinalgGeneric; code.IsStructured(); code++ {
		define(evalStructured, code)
	}
	define(func(t *translator, op *mlir.Op) { t.result(t.loopIndices[op.IntAttr("dim")]) }, mlir.LinalgIndex)
	define(evalSoftmax, mlir.LinalgSoftmax)
}

// structuredOp is a structured op of linalg, while it is translated.
type structuredOp struct {
	mlir.Structure
	// refs has each operand that is a tensor or a memref; for an output that is a tensor, its result.
	refs []machine.Ref
	// places has where each operand is among those of the nest. It is -1 for a scalar, and for
	// an operand whose map or layout is not linear, which the body loads and stores itself.
	places []int
}

func isShaped(v *mlir.Value) bool { return v.Type.IsTensor() || v.Type.IsMemRef() }

func evalStructured(t *translator, op *mlir.Op) {
	s := &structuredOp{Structure: op.Structure(), refs: make([]machine.Ref, len(op.Operands)), places: slices.Repeat([]int{-1}, len(op.Operands))}
	n, unmade := machine.Nest{Sizes: t.loopSizes(s.Structure)}, op.Results
	t.warnOfParallelSums(s.Structure, n.Sizes)
	var used []*mlir.Value
	var results []machine.Reg
	for i, v := range op.Operands {
		if !isShaped(v) {
			used = append(used, v)
			continue
		}
		output := i >= len(s.Inputs)
		if s.refs[i] = t.memref(v); output && v.Type.IsTensor() {
			s.refs[i], unmade = t.writable(unmade[0], i), unmade[1:]
			results = append(results, s.refs[i].Flat()...)
		}
		indices, linear := linearIndices(s.Maps[i])
		if !linear || v.Type.LayoutMap() != nil {
			used, n.Indexed, n.Serial = append(used, v), true, n.Serial || output
			continue
		}
		s.places[i] = len(n.Operands)
		n.Operands = append(n.Operands, machine.Operand{
			Name: valueName(v), Ref: s.refs[i], Elem: mlirvalue.Type(v.Type.Elem), Indices: indices, Reads: t.used[op.Body().Args[i].ID], Output: output,
		})
	}
	t.nest(n, used, func(indices []machine.Reg, elements [][]machine.Reg) []machine.Yield {
		return s.body(t, indices, elements)
	})
	t.result(results...)
}

// warnOfParallelSums emits a warning for each loop that is called parallel, although all its iterations update one element of an output.
func (t *translator) warnOfParallelSums(s mlir.Structure, sizes []machine.Reg) {
	op := t.op
	for _, loop := range op.ParallelLoops() {
		for i, out := range s.Outputs {
			if at := len(s.Inputs) + i; !t.used[op.Body().Args[at].ID] || s.Maps[at].Uses(loop) {
				continue
			}
			t.OnHost(func(h machine.Host) error {
				if n := h.Words(sizes); n[loop] > 1 && !slices.Contains(n, 0) {
					d := diag.Errorf(op.Pos, diag.DataRace, "d%d of this %s is parallel, but all its iterations update the same element of %s", loop, op.Name(), valueName(out))
					d.Subject = valueName(out)
					h.Warn(d.Hint(`make its iterator type "reduction"`))
				}
				return nil
			})
		}
	}
}

// loopSizes returns the size of each loop, and emits the promise that the operands agree on it.
func (t *translator) loopSizes(s mlir.Structure) []machine.Reg {
	sizes, first := make([]machine.Reg, s.Loops), make([]*mlir.Value, s.Loops)
	for i, v := range t.op.Operands {
		for dim, loop := range s.Maps[i].Dims() {
			switch size := t.memref(v).Sizes[dim]; {
			case loop < 0:
			case first[loop] == nil:
				sizes[loop], first[loop] = size, v
			default:
				t.expectLoopSize(first[loop], sizes[loop], v, dim, size)
			}
		}
	}
	return sizes
}

// linearIndices returns the results of a map, if all are linear.
func linearIndices(m *mlir.AffineMap) ([]machine.Linear, bool) {
	indices := make([]machine.Linear, len(m.Results))
	for i, e := range m.Results {
		factors, constant, ok := e.Linear(m.NumDims)
		if !ok {
			return nil, false
		}
		indices[i] = machine.Linear{Factors: factors, Constant: constant}
	}
	return indices, true
}

// address returns the element of an operand at a point of the loops.
func (s *structuredOp) address(t *translator, operand int, point []machine.Reg) machine.Address {
	var indices []machine.Reg
	for _, e := range s.Maps[operand].Results {
		indices = append(indices, t.expression(e, point, s.Loops))
	}
	if v := t.op.Operands[operand]; v.Type.IsMemRef() {
		return t.element(v, indices)
	}
	return elementOf(t.op.Operands[operand], s.refs[operand], indices)
}

// body translates one iteration.
func (s *structuredOp) body(t *translator, point []machine.Reg, elements [][]machine.Reg) (yielded []machine.Yield) {
	op, block := t.op, t.op.Body()
	for i, v := range op.Operands {
		var element []machine.Reg
		switch {
		case s.places[i] >= 0:
			element = elements[s.places[i]]
		case !isShaped(v):
			element = t.regsOf(v)
		default:
			element = t.tempsFor(v.Type.Elem)
			t.Transfer(machine.Load, s.address(t, i, point), element)
		}
		t.bind(block.Args[i:i+1], element...)
	}
	outer, reductions := t.loopIndices, findReductions(op, s.Structure)
	t.loopIndices = point
	terms := reductions.translate(t, block)
	t.loopIndices = outer
	for k, v := range block.Terminator().Operands {
		switch i := len(s.Inputs) + k; {
		case s.places[i] < 0:
			t.Transfer(machine.Store, s.address(t, i, point), t.regsOf(v))
		case terms[v] != nil:
			yielded = append(yielded, terms[v]...)
		default:
			yielded = append(yielded, yields(t.regsOf(v)...)...)
		}
	}
	return yielded
}

// evalSoftmax takes the steps of upstream's decomposition: the greatest of each row, the exponentials of the distances from it, their sum, and their shares.
func evalSoftmax(t *translator, op *mlir.Op) {
	v, typ := op.Operands[0], scalarOf(op.Operands[0].Type)
	t.expectSameShape(v, op.Operands[1])
	input, dim := t.memref(v), int(op.IntAttr("dimension"))
	var others []int
	for i := range input.Sizes {
		if i != dim {
			others = append(others, i)
		}
	}
	each := func(body func(x [][]machine.Reg) machine.Yield, operands ...machine.Operand) {
		operands[len(operands)-1].Output = true
		t.Nest(machine.Nest{Sizes: input.Sizes, Operands: operands}, func(_ []machine.Reg, x [][]machine.Reg) []machine.Yield { return []machine.Yield{body(x)} })
	}
	apply := func(o *machine.FloatOp, args ...machine.Reg) machine.Yield {
		return machine.Yield{Value: t.Float(o, machine.FastMath{}, typ, args...)}
	}
	perRow := func(start float64) machine.Operand {
		m := t.newTensor(v, pick(input.Sizes, others))
		t.fill(v, m, t.Constant(int64(typ.FromNumber(start))))
		return operandAt(v, m, len(input.Sizes), others)
	}
	greatest, total, powers := perRow(math.Inf(-1)), perRow(0), t.newTensor(v, input.Sizes)
	each(func(x [][]machine.Reg) machine.Yield { return apply(machine.MaxNumF, x[0][0], x[1][0]) }, wholeInput(v, input), greatest)
	each(func(x [][]machine.Reg) machine.Yield {
		return apply(machine.Exp, apply(machine.SubF, x[0][0], x[1][0]).Value)
	}, wholeInput(v, input), greatest, wholeOutput(v, powers))
	each(func(x [][]machine.Reg) machine.Yield {
		return machine.Yield{Term: &machine.Term{Type: typ, Factors: x[0]}}
	}, wholeInput(v, powers), total)
	output := t.memref(op.Operands[1])
	if len(op.Results) > 0 {
		output = t.newTensor(op.Result(), input.Sizes)
		t.memrefResult(output)
	}
	each(func(x [][]machine.Reg) machine.Yield { return apply(machine.DivF, x[0][0], x[1][0]) }, wholeInput(v, powers), total, wholeOutput(op.Operands[1], output))
}
