package opt

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// Simplify folds constants and branches, puts index arithmetic into the form
// base + constant, and eliminates common subexpressions (CSE). It introduces no
// type and no float op that the kernel did not have, so it may follow legalization.
func Simplify(k *core.Kernel) {
	s := simplifier{Builder: core.NewBuilder(k), facts: core.Analyze(k), readOnly: readOnly(k)}
	s.block(k.Body)
}

type simplifier struct {
	*core.Builder
	facts    *core.Facts
	readOnly map[*core.Memory]bool
	replaced core.Substitution
	seen     expressions
	pending  []*core.Op // the original ops of the open blocks, which are refilled in place
	depth    int        // of the recursion through emit
	epoch    int32      // the version of memory, which any op that may write increments
}

// block simplifies a block in place, and then any others that see its values.
func (s *simplifier) block(blocks ...*core.Block) {
	outer, mark := s.Block, len(s.seen.entries)
	for _, b := range blocks {
		start := len(s.pending)
		s.pending = append(s.pending, b.Ops...)
		s.Block, b.Ops = b, slices.Clip(b.Ops)[:0]
		s.ops(s.pending[start:])
		s.pending = s.pending[:start]
		s.replaced.Apply(b.Yield)
	}
	s.seen.forget(mark)
	s.Block = outer
}

func (s *simplifier) ops(ops []*core.Op) {
	for _, op := range ops {
		s.replaced.Apply(op.Args)
		s.Pos, s.Origin = op.Pos, op.Origin
		for i, v := range s.op(op) {
			if v != op.Results[i] {
				s.replaced.Set(op.Results[i], v)
			}
		}
	}
}

// op appends op or something simpler, and returns the values of its results.
func (s *simplifier) op(op *core.Op) []*core.Value {
	switch {
	case op.Code == core.If:
		return s.branch(op)
	case op.Code == core.Loop:
		return s.loop(op)
	case op.Code == core.ExitIf && op.Args[0].Is(0):
		return nil
	case op.Code.IsPure():
		if values := s.fold(op); values != nil {
			return values
		}
		return s.cse(op)
	case op.Code == core.Load && op.Mem.Space == core.Constant:
		if v := s.constantLoad(op); v != nil {
			return []*core.Value{v}
		}
		return s.cse(op)
	case op.Mem != nil && op.Mem.Space == core.Private:
		// Promote deals with these.
	case op.Code == core.Load || op.Code == core.MatrixLoad:
		return s.cse(op)
	case hasEffect(op) || op.Code == core.WorkgroupReduce:
		s.epoch++
	}
	for _, inner := range op.Blocks {
		// Legalization copies such a block elsewhere, so CSE must not make it use outer values.
		seen := s.seen
		s.seen = expressions{}
		s.block(inner)
		s.seen = seen
	}
	s.Block.Ops = append(s.Block.Ops, op)
	return op.Results
}

// cse appends op, unless an earlier op computes the same values.
func (s *simplifier) cse(op *core.Op) []*core.Value {
	key := expression{
		mem: op.Mem, imm: op.Imm, result: op.Result().Type,
		flags: op.Flags, code: op.Code, results: uint8(len(op.Results)),
	}
	if op.Mem != nil && !s.readOnly[op.Mem] {
		key.epoch = s.epoch
	}
	if len(op.Args) <= len(key.args) {
		for i, v := range op.Args {
			key.args[i] = int32(v.ID + 1)
		}
		if op.Code.Commutes() && key.args[0] > key.args[1] {
			key.args[0], key.args[1] = key.args[1], key.args[0]
		}
		if earlier := s.seen.intern(key, op); earlier != op {
			return earlier.Results
		}
	}
	s.Block.Ops = append(s.Block.Ops, op)
	return op.Results
}

// emit is Builder.Emit for rules: what it adds is simplified too.
func (s *simplifier) emit(code core.Code, result core.Type, args ...*core.Value) *core.Value {
	op := &core.Op{Code: code, Args: args, Results: []*core.Value{s.Kernel.NewValue(result)}, Pos: s.Pos, Origin: s.Origin}
	op.Result().Def = op
	// Bound the recursion, or a long chain of ops that each trigger a rule would take quadratic time.
	const maxDepth = 8
	if s.depth == maxDepth {
		return s.cse(op)[0]
	}
	s.depth++
	v := s.op(op)[0]
	s.depth--
	return v
}

func (s *simplifier) branch(op *core.Op) []*core.Value {
	cond := op.Args[0]
	if truth, ok := cond.Const(); ok {
		taken := op.Blocks[1-truth]
		s.ops(taken.Ops)
		return s.replaced.Map(taken.Yield)
	}
	then, otherwise := op.Blocks[0], op.Blocks[1]
	s.block(then)
	s.block(otherwise)
	s.Pos, s.Origin = op.Pos, op.Origin
	empty := len(then.Ops)+len(otherwise.Ops) == 0 &&
		!slices.ContainsFunc(op.Results, func(v *core.Value) bool { return v.Type.IsMatrix() })
	if !empty {
		s.Block.Ops = append(s.Block.Ops, op)
	}
	values := slices.Clone(op.Results)
	for i, v := range then.Yield {
		if empty || v == otherwise.Yield[i] {
			values[i] = s.emit(core.Select, v.Type, cond, v, otherwise.Yield[i])
		}
	}
	return values
}

func (s *simplifier) loop(op *core.Op) []*core.Value {
	test, body := op.Blocks[0], op.Blocks[1]
	for i, arg := range test.Args {
		if next := s.replaced.Get(body.Yield[i]); next == arg || next == op.Args[i] {
			s.replaced.Set(arg, op.Args[i])
		}
	}
	s.epoch++ // the body's stores come before the next iteration's loads
	s.block(test, body)
	s.Block.Ops = append(s.Block.Ops, op)
	values := slices.Clone(op.Results)
	for i, v := range test.Yield[1:] {
		if v.IsConst() {
			values[i] = v
		}
	}
	return values
}
