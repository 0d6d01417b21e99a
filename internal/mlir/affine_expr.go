package mlir

import (
	"strconv"
)

// ExprKind tells affine expressions apart.
type ExprKind uint8

// The kinds of expression. As in MLIR, a - b is a + b * -1.
const (
	ExprConst  ExprKind = iota // Value
	ExprDim                    // dimension number Value
	ExprSymbol                 // symbol number Value
	ExprAdd
	ExprMul
	ExprMod // never negative for a positive RHS
	ExprFloorDiv
	ExprCeilDiv
)

// AffineExpr is a node of an affine expression.
type AffineExpr struct {
	Kind     ExprKind
	Value    int64
	LHS, RHS *AffineExpr
}

// AffineMap is affine_map<(dims)[symbols] -> (results)>. An op passes it the
// dimensions' operands first, then the symbols'.
type AffineMap struct {
	NumDims, NumSymbols int
	Results             []*AffineExpr
}

// IntegerSet is affine_set<(dims)[symbols] : (constraints)>.
type IntegerSet struct {
	NumDims, NumSymbols int
	Constraints         []AffineConstraint
}

// AffineConstraint is Expr == 0 if Equal, and Expr >= 0 otherwise.
type AffineConstraint struct {
	Expr  *AffineExpr
	Equal bool
}

// NumInputs returns how many operands the map takes.
func (m *AffineMap) NumInputs() int { return m.NumDims + m.NumSymbols }

// IsIdentity reports whether m is (d0, d1, ...) -> (d0, d1, ...).
func (m *AffineMap) IsIdentity() bool {
	for i, e := range m.Results {
		if e.Kind != ExprDim || e.Value != int64(i) {
			return false
		}
	}
	return len(m.Results) == m.NumDims
}

// Dims returns, for a permutation_map or one of vector.contract's
// indexing_maps, the dimension that each result names, or -1 for a broadcast.
func (m *AffineMap) Dims() []int {
	dims := make([]int, len(m.Results))
	for i, e := range m.Results {
		dims[i] = -1
		if e.Kind == ExprDim {
			dims[i] = int(e.Value)
		}
	}
	return dims
}

func (e *AffineExpr) usesDims() bool {
	if e.LHS == nil {
		return e.Kind == ExprDim
	}
	return e.LHS.usesDims() || e.RHS.usesDims()
}

func (m *AffineMap) String() string {
	return "affine_map<" + inputsText(m.NumDims, m.NumSymbols) + " -> (" + joinWith(m.Results, (*AffineExpr).String) + ")>"
}

func (s *IntegerSet) String() string {
	constraints := joinWith(s.Constraints, func(c AffineConstraint) string {
		if c.Equal {
			return c.Expr.String() + " == 0"
		}
		return c.Expr.String() + " >= 0"
	})
	return "affine_set<" + inputsText(s.NumDims, s.NumSymbols) + " : (" + constraints + ")>"
}

func inputsText(dims, symbols int) string {
	names := func(prefix string, n int) string {
		list := make([]int, n)
		for i := range list {
			list[i] = i
		}
		return joinWith(list, func(i int) string { return prefix + strconv.Itoa(i) })
	}
	text := "(" + names("d", dims) + ")"
	if symbols > 0 {
		text += "[" + names("s", symbols) + "]"
	}
	return text
}

func (e *AffineExpr) String() string {
	return e.format(func(input *AffineExpr) string {
		if input.Kind == ExprDim {
			return "d" + strconv.FormatInt(input.Value, 10)
		}
		return "s" + strconv.FormatInt(input.Value, 10)
	})
}

var exprOperators = [...]string{ExprAdd: " + ", ExprMul: " * ", ExprMod: " mod ", ExprFloorDiv: " floordiv ", ExprCeilDiv: " ceildiv "}

// format writes e with name giving the text of each dimension and symbol.
func (e *AffineExpr) format(name func(*AffineExpr) string) string {
	switch e.Kind {
	case ExprConst:
		return strconv.FormatInt(e.Value, 10)
	case ExprDim, ExprSymbol:
		return name(e)
	}
	lhs, rhs := e.LHS.format(name), e.RHS.format(name)
	if e.Kind != ExprAdd && e.LHS.LHS != nil {
		lhs = "(" + lhs + ")"
	}
	if e.RHS.Kind == ExprAdd || e.Kind != ExprAdd && e.RHS.LHS != nil {
		rhs = "(" + rhs + ")"
	}
	return lhs + exprOperators[e.Kind] + rhs
}
