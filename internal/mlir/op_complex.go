package mlir

var (
	complexUnary  = unary("complex", fastmathFlags)
	complexBinary = binary("complex", fastmathFlags)
	complexToReal = opDef{
		types: "operand:complex -> result:elem(operand)", attrs: []attrDef{fastmath}, traits: pure | elementwise,
		syntax: "%operand {{ fastmath @fastmath }} attrs : type(operand)",
	}
	complexTest = opDef{
		types: "lhs:complex rhs:same(lhs) -> result:i1", traits: pure | elementwise,
		syntax: "%lhs , %rhs attrs : type(lhs)",
	}
)

var complexOps = []opDef{
	{
		code: ComplexConstant, name: "complex.constant", types: "-> result:complex", attrs: []attrDef{need("value", arrayAttr)}, traits: pure,
		syntax: "@value attrs : type(result)", verify: func(c *checker) {
			parts, elem := c.ArrayAttr("value"), c.out().Elem
			c.require(len(parts) == 2 && constantType(parts[0]) == elem && constantType(parts[1]) == elem, "needs two parts of type %s", elem)
		},
	},
	{
		code: ComplexCreate, name: "complex.create", types: "real:elem(result) imaginary:elem(result) -> result:complex", traits: pure,
		syntax: "%real , %imaginary attrs : type(result)",
	},
	row(ComplexRe, "complex.re", complexToReal),
	row(ComplexIm, "complex.im", complexToReal),
	row(ComplexAbs, "complex.abs", complexToReal),
	row(ComplexAngle, "complex.angle", complexToReal),
	row(ComplexAdd, "complex.add", complexBinary),
	row(ComplexSub, "complex.sub", complexBinary),
	row(ComplexMul, "complex.mul", complexBinary),
	row(ComplexDiv, "complex.div", complexBinary),
	row(ComplexAtan2, "complex.atan2", complexBinary),
	row(ComplexPow, "complex.pow", complexBinary),
	row(ComplexNeg, "complex.neg", complexUnary),
	row(ComplexConj, "complex.conj", complexUnary),
	row(ComplexSign, "complex.sign", complexUnary),
	row(ComplexSqrt, "complex.sqrt", complexUnary),
	row(ComplexRsqrt, "complex.rsqrt", complexUnary),
	row(ComplexExp, "complex.exp", complexUnary),
	row(ComplexExpm1, "complex.expm1", complexUnary),
	row(ComplexLog, "complex.log", complexUnary),
	row(ComplexLog1p, "complex.log1p", complexUnary),
	row(ComplexSin, "complex.sin", complexUnary),
	row(ComplexCos, "complex.cos", complexUnary),
	row(ComplexTan, "complex.tan", complexUnary),
	row(ComplexTanh, "complex.tanh", complexUnary),
	row(ComplexEq, "complex.eq", complexTest),
	row(ComplexNeq, "complex.neq", complexTest),
	{
		code: ComplexPowI, name: "complex.powi", types: "lhs:complex rhs:int -> result:same(lhs)", attrs: []attrDef{optionalFastmath}, traits: pure | elementwise,
		syntax: "%lhs , %rhs {{ fastmath @fastmath }} attrs : type(lhs) , type(rhs)",
	},
	{
		code: ComplexBitcast, name: "complex.bitcast", types: "operand:any -> result:any", traits: pure,
		syntax: "%operand attrs : type(operand) to type(result)", verify: func(c *checker) {
			pair, whole := c.in(), c.out()
			if whole.Kind == KindComplex {
				pair, whole = whole, pair
			}
			c.require(pair.Kind == KindComplex && (pair == whole || whole.IsScalar() && whole.Bits == 2*pair.Elem.Bits),
				"needs a complex number and an integer or float of the same width")
		},
	},
}
