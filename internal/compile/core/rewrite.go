package core

import "slices"

// Rewrite offers each op to rule, in program order but an op after those in its
// blocks, with its arguments already replaced and a builder that inserts just
// before it. The rule returns false to keep the op, after whatever it has built, or
// true and the values that take the place of the op's results. What a rule builds
// is not offered again.
func (k *Kernel) Rewrite(rule func(b *Builder, op *Op) ([]*Value, bool)) {
	r := rewriter{builder: NewBuilder(k), rule: rule}
	r.block(k.Body)
}

type rewriter struct {
	builder  *Builder
	rule     func(b *Builder, op *Op) ([]*Value, bool)
	replaced Substitution
	pending  []*Op // the original ops of the open blocks, which are refilled in place
}

func (r *rewriter) block(block *Block) {
	start := len(r.pending)
	r.pending = append(r.pending, block.Ops...)
	block.Ops = slices.Clip(block.Ops)[:0]
	for _, op := range r.pending[start:] {
		r.replaced.Apply(op.Args)
		for _, inner := range op.Blocks {
			r.block(inner)
		}
		r.builder.Block, r.builder.Pos, r.builder.Origin = block, op.Pos, op.Origin
		values, done := r.rule(r.builder, op)
		if !done {
			block.Ops = append(block.Ops, op)
			continue
		}
		for i, v := range values {
			r.replaced.Set(op.Results[i], v)
		}
	}
	r.pending = r.pending[:start]
	r.replaced.Apply(block.Yield)
}

// Substitution maps values to those that replace them. The zero value is empty.
type Substitution struct{ to []*Value }

// Set replaces old with v.
func (s *Substitution) Set(old, v *Value) {
	if old.ID >= len(s.to) {
		s.to = append(s.to, make([]*Value, old.ID+1-len(s.to))...)
	}
	s.to[old.ID] = v
}

// Get returns what replaces v, or v itself.
func (s *Substitution) Get(v *Value) *Value {
	if v.ID < len(s.to) && s.to[v.ID] != nil {
		return s.to[v.ID]
	}
	return v
}

// Apply replaces the values of a list in place.
func (s *Substitution) Apply(values []*Value) {
	if len(s.to) == 0 {
		return
	}
	for i, v := range values {
		if to := s.Get(v); to != v {
			values[i] = to
		}
	}
}

// Map returns a new list with the values replaced.
func (s *Substitution) Map(values []*Value) []*Value {
	mapped := make([]*Value, len(values))
	for i, v := range values {
		mapped[i] = s.Get(v)
	}
	return mapped
}

// Inline appends a copy of a block's ops, with args for its arguments, and returns
// what the copy yields. It reads and extends s, which maps originals to copies.
func (b *Builder) Inline(block *Block, args []*Value, s *Substitution) []*Value {
	for i, arg := range block.Args {
		s.Set(arg, args[i])
	}
	for _, op := range block.Ops {
		b.Copy(op, s)
	}
	return s.Map(block.Yield)
}

// Copy appends a copy of an op and its blocks. It reads and extends s, as Inline does.
func (b *Builder) Copy(op *Op, s *Substitution) *Op {
	clone := *op
	clone.Args, clone.Blocks = s.Map(op.Args), nil
	for _, block := range op.Blocks {
		inner := b.NewBlock(Types(block.Args)...)
		b.Fill(inner, func() []*Value { return b.Inline(block, inner.Args, s) })
		clone.Blocks = append(clone.Blocks, inner)
	}
	b.Append(&clone, Types(op.Results)...)
	clone.Pos, clone.Origin = op.Pos, op.Origin
	for i, result := range op.Results {
		s.Set(result, clone.Results[i])
	}
	return &clone
}
