package scalars

import (
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
)

// IndexConst returns a number as an index, and refuses one that does not fit.
func (c *Context) IndexConst(n int64) *core.Value {
	c.CheckIndex(n)
	return c.Int(c.Index, n)
}

// ToIndex converts an integer to an index, and refuses a constant that would lose bits.
func (c *Context) ToIndex(x *core.Value, signed bool) *core.Value {
	if bits, ok := x.Const(); ok && x.Type.Bits > c.IndexBits() {
		if signed {
			return c.IndexConst(x.Type.Signed(bits))
		}
		return c.IndexConst(int64(bits))
	}
	index := c.Resize(x, c.Index, signed)
	if n, ok := SignedConst(index); ok {
		c.CheckIndex(n)
	}
	return index
}

// IndexBits returns the width that constants and sizes have to fit.
func (c *Context) IndexBits() uint8 {
	if c.Index == core.Index {
		return 32
	}
	return c.Index.Bits
}

// CheckIndex refuses a constant that does not fit in an index.
func (c *Context) CheckIndex(n int64) {
	if core.Int(int(c.IndexBits())).Signed(uint64(n)) != n {
		c.RefuseIndex("%d", n)
	}
}

// IndexWidth returns the bits of an index for an op whose result depends on them.
func (c *Context) IndexWidth() int64 {
	if c.Index == core.Index {
		Refuse(c.Errorf("%s depends on the width of an index", c.Origin))
	}
	return int64(c.Index.Bits)
}

// RefuseIndex ends lowering because the described number is too large for an index.
func (c *Context) RefuseIndex(format string, args ...any) {
	d := c.Errorf(format+" does not fit in a %d-bit index", append(args, c.IndexBits())...)
	if c.Index.Bits < 64 {
		d = d.Hint("use %s", diag.Flag("--index-bits", 64))
	}
	Refuse(d)
}

// Mixed returns the indices of a list attribute whose dynamic entries are operands.
func (c *Context) Mixed(op *mlir.Op, attr string, dynamic []*mlir.Value) []*core.Value {
	return Map(op.MixedAttr(attr, dynamic), c.MixedIndex)
}

// MixedIndex returns a constant or an operand as an index.
func (c *Context) MixedIndex(m mlir.Mixed) *core.Value {
	if m.Value != nil {
		return c.ToIndex(c.Scalar(m.Value), true)
	}
	return c.IndexConst(m.Const)
}

// SignedConst returns an integer constant's value.
func SignedConst(v *core.Value) (int64, bool) {
	n, ok := v.Const()
	return v.Type.Signed(n), ok
}

// Dot returns the sum of indices times strides.
func (c *Context) Dot(indices, strides []*core.Value) *core.Value {
	sum := c.Zero(c.Index)
	for i, index := range indices {
		sum = c.Binary(core.Add, sum, c.Binary(core.Mul, index, strides[i]))
	}
	return sum
}
