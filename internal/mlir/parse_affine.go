package mlir

// affineParser reads expressions; input reads a dimension or symbol.
type affineParser struct {
	*parser
	input func() *AffineExpr
	nodes int
}

// namedInputs reads "(d0, d1)[s0]".
func (p *parser) namedInputs() (a *affineParser, dims, symbols int) {
	names := map[string]*AffineExpr{}
	declare := func(kind ExprKind, count *int) func() {
		return func() {
			pos, name := p.pos(), p.word("a name")
			if names[name] != nil {
				panic(inputError(pos, "%q is declared twice", name))
			}
			names[name] = &AffineExpr{Kind: kind, Value: int64(*count)}
			*count++
		}
	}
	p.list("(", ")", declare(ExprDim, &dims))
	if p.at("[") {
		p.list("[", "]", declare(ExprSymbol, &symbols))
	}
	return &affineParser{parser: p, input: func() *AffineExpr {
		pos, name := p.pos(), p.word("an affine expression")
		if names[name] == nil {
			panic(inputError(pos, "%q is not a dimension or symbol of this map", name))
		}
		return names[name]
	}}, dims, symbols
}

func (p *parser) affineMap() *AffineMap {
	p.expect("<")
	m := p.bareAffineMap()
	p.expect(">")
	return m
}

func (p *parser) bareAffineMap() *AffineMap {
	a, dims, symbols := p.namedInputs()
	m := &AffineMap{NumDims: dims, NumSymbols: symbols}
	p.expect("->")
	p.list("(", ")", func() { m.Results = append(m.Results, a.expr()) })
	return m
}

func (p *parser) integerSet() *IntegerSet {
	p.expect("<")
	a, dims, symbols := p.namedInputs()
	set := &IntegerSet{NumDims: dims, NumSymbols: symbols}
	p.expect(":")
	p.list("(", ")", func() {
		lhs := a.expr()
		equal, reversed := p.at("=="), p.at("<=")
		if !p.accept("==") && !p.accept("<=") && !p.accept(">=") {
			p.unexpected(`">=", "<=" or "=="`)
		}
		rhs := a.expr()
		if reversed {
			lhs, rhs = rhs, lhs
		}
		if rhs.size() != 0 {
			lhs = binaryExpr(ExprAdd, lhs, negated(rhs))
		}
		set.Constraints = append(set.Constraints, AffineConstraint{lhs, equal})
	})
	p.expect(">")
	return set
}

// valueMap collects expressions over values, as in %m[%i + symbol(%n)].
type valueMap struct {
	affineParser
	dims, symbols []*Value
	results       []*AffineExpr
}

func (p *parser) newValueMap() *valueMap {
	m := &valueMap{}
	seen := map[*Value]*AffineExpr{}
	m.affineParser = affineParser{parser: p, input: func() *AffineExpr {
		kind, list := ExprDim, &m.dims
		if p.accept("symbol") {
			kind, list = ExprSymbol, &m.symbols
			p.expect("(")
		}
		v := p.operand()
		if kind == ExprSymbol {
			p.expect(")")
		}
		if seen[v] == nil || seen[v].Kind != kind {
			seen[v] = &AffineExpr{Kind: kind, Value: int64(len(*list))}
			*list = append(*list, v)
		}
		return seen[v]
	}}
	return m
}

func (m *valueMap) result() { m.results = append(m.results, m.expr()) }

func (m *valueMap) finish() (*AffineMap, []*Value) {
	return &AffineMap{len(m.dims), len(m.symbols), m.results}, append(m.dims, m.symbols...)
}

func constExpr(n int64) *AffineExpr { return &AffineExpr{Kind: ExprConst, Value: n} }

func negated(e *AffineExpr) *AffineExpr { return binaryExpr(ExprMul, e, constExpr(-1)) }

// binaryExpr folds sums and products of constants.
func binaryExpr(kind ExprKind, lhs, rhs *AffineExpr) *AffineExpr {
	if lhs.Kind == ExprConst && rhs.Kind == ExprConst {
		switch kind {
		case ExprAdd:
			return constExpr(lhs.Value + rhs.Value)
		case ExprMul:
			return constExpr(lhs.Value * rhs.Value)
		}
	}
	return &AffineExpr{Kind: kind, LHS: lhs, RHS: rhs}
}

func (a *affineParser) expr() *AffineExpr {
	a.nodes = 0
	return a.sum()
}

func (a *affineParser) sum() *AffineExpr {
	e := a.product()
	for {
		switch {
		case a.accept("+"):
			e = binaryExpr(ExprAdd, e, a.product())
		case a.accept("-"):
			e = binaryExpr(ExprAdd, e, negated(a.product()))
		default:
			return e
		}
	}
}

func (a *affineParser) product() *AffineExpr {
	e := a.factor()
	for {
		pos, kind := a.pos(), ExprMul
		switch {
		case a.accept("*"):
		case a.accept("mod"):
			kind = ExprMod
		case a.accept("floordiv"):
			kind = ExprFloorDiv
		case a.accept("ceildiv"):
			kind = ExprCeilDiv
		default:
			return e
		}
		rhs := a.factor()
		if rhs.usesDims() && (kind != ExprMul || e.usesDims()) {
			panic(inputError(pos, "this is not affine: the factor or divisor must be a constant or a symbol"))
		}
		e = binaryExpr(kind, e, rhs)
	}
}

func (a *affineParser) factor() *AffineExpr {
	if a.nodes++; a.nodes > MaxNesting {
		panic(inputError(a.pos(), "this affine expression has more than the limit of %d terms", MaxNesting))
	}
	switch c := a.peek(); {
	case isDigit(c) || c == '-' && isDigit(a.charAt(a.off+1)):
		return constExpr(a.integer())
	case a.accept("-"):
		return negated(a.factor())
	case a.accept("("):
		e := a.sum()
		a.expect(")")
		return e
	}
	return a.input()
}
