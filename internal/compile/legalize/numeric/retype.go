package numeric

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/diag"
)

// An emulation holds each value of some types in one or more values of another.
type emulation interface {
	// holder returns the type and the number of the parts that hold a value of
	// type t, the lowest first, or no parts if t stays as it is.
	holder(t core.Type) (part core.Type, n int)
	// compute does on parts what an op does, given those of each argument, and
	// returns those of all its results. The op keeps its original types.
	compute(b *core.Builder, op *core.Op, args [][]value) (results []value, ok bool)
}

// retype applies an emulation to a kernel. It deals with constants, control
// flow and the ops that only pass values on; the emulation sees the others.
func retype(k *core.Kernel, e emulation) error {
	r := retyper{emulation: e, b: core.NewBuilder(k)}
	if !slices.ContainsFunc(k.ValueTypes(), r.changes) {
		return nil
	}
	r.parts = make([][]value, k.NumValues())
	r.block(k.Body)
	return r.err
}

type retyper struct {
	emulation
	b     *core.Builder
	parts [][]value // by the ID of an original value; nil if it stays
	err   error
}

func (r *retyper) changes(t core.Type) bool {
	_, n := r.holder(t)
	return n > 0
}

// get returns the values that hold v.
func (r *retyper) get(v *core.Value) []value {
	if bits, ok := v.Const(); ok {
		if part, n := r.holder(v.Type); n > 0 {
			parts := make([]value, n)
			for i := range parts {
				parts[i] = value{r.b.Kernel.Const(part, bits>>(i*int(part.Bits))), r.b}
			}
			return parts
		}
	} else if r.parts[v.ID] != nil {
		return r.parts[v.ID]
	}
	return []value{{v, r.b}}
}

// uses replaces a list of used values with those that hold them.
func (r *retyper) uses(values []*core.Value) []*core.Value {
	first := 0
	for first < len(values) && !r.changes(values[first].Type) && (values[first].IsConst() || r.parts[values[first].ID] == nil) {
		first++
	}
	flat := values[:first:first]
	for _, v := range values[first:] {
		flat = append(flat, unwrap(r.get(v)...)...)
	}
	return flat
}

// definitions replaces a block's arguments or an op's results with their parts.
func (r *retyper) definitions(values []*core.Value) []*core.Value {
	var flat []*core.Value
	for _, v := range values {
		part, n := r.holder(v.Type)
		for range n {
			fresh := r.b.Kernel.NewValue(part)
			fresh.Def = v.Def
			r.parts[v.ID] = append(r.parts[v.ID], value{fresh, r.b})
			flat = append(flat, fresh)
		}
		if n == 0 {
			flat = append(flat, v)
		}
	}
	return flat
}

func (r *retyper) block(block *core.Block) {
	ops := block.Ops
	block.Args, block.Ops = r.definitions(block.Args), make([]*core.Op, 0, len(ops))
	for _, op := range ops {
		for _, inner := range op.Blocks {
			r.block(inner)
		}
		r.b.Block, r.b.Pos, r.b.Origin = block, op.Pos, op.Origin
		t, changes := findType(op, r.changes)
		if changes && op.Code != core.If && op.Code != core.Loop {
			if r.replace(op) {
				continue
			}
			if r.err == nil {
				r.err = diag.Errorf(op.Pos, diag.Device, "%s needs the type %s, which the target lacks and which cannot be emulated here", op.Origin, t).
					Hint("use a 32-bit type for this op")
			}
		}
		if changes {
			op.Results = r.definitions(op.Results)
		}
		op.Args = r.uses(op.Args)
		block.Ops = append(block.Ops, op)
	}
	block.Yield = r.uses(block.Yield)
}

// replace computes an op's results from the parts of its arguments.
func (r *retyper) replace(op *core.Op) bool {
	args := make([][]value, len(op.Args))
	for i, arg := range op.Args {
		args[i] = r.get(arg)
	}
	var results []value
	switch op.Code {
	case core.Select:
		for i, then := range args[1] {
			results = append(results, args[0][0].choose(then, args[2][i]))
		}
	case core.Shuffle, core.ShuffleXor:
		for _, part := range args[0] {
			results = append(results, reissue(r.b, op, []value{part, args[1][0]}, part.Type)...)
		}
	default:
		var ok bool
		if results, ok = r.compute(r.b, op, args); !ok {
			return false
		}
	}
	for _, v := range op.Results {
		_, n := r.holder(v.Type)
		n = max(n, 1)
		r.parts[v.ID], results = results[:n], results[n:]
	}
	return true
}

// reissue adds a copy of op with other arguments and result types.
func reissue(b *core.Builder, op *core.Op, args []value, results ...core.Type) []value {
	clone := *op
	clone.Args = unwrap(args...)
	return wrap(b, b.Append(&clone, results...).Results)
}

// lowParts returns the first part of each argument.
func lowParts(args [][]value) []value {
	low := make([]value, len(args))
	for i, parts := range args {
		low[i] = parts[0]
	}
	return low
}
