package mlir

import (
	"slices"
	"strconv"
)

var scfOps = []opDef{
	{
		code: SCFFor, name: "scf.for", regions: 1, yields: SCFYield, attrs: []attrDef{may("unsignedCmp", unitAttr)},
		types:  "lowerBound:int upperBound:same(lowerBound) step:same(lowerBound) initArgs*:any -> results*:any",
		syntax: "{{ unsigned @unsignedCmp }} $ attrs", custom: custom{parse: parseFor, print: printFor},
		verify: func(c *checker) { c.checkLoop(c.in(), c.Operands[3:]) },
	},
	{
		code: SCFWhile, name: "scf.while", types: "inits*:any -> results*:any", regions: 2, yields: SCFYield,
		syntax: "$ attributes", custom: custom{parse: parseWhile, print: printWhile}, verify: func(c *checker) {
			c.entry(0, TypesOf(c.Operands)...)
			c.entry(1, TypesOf(c.Results)...)
		},
	},
	{
		code: SCFCondition, name: "scf.condition", types: "condition:i1 args*:any", traits: terminator,
		syntax: "( %condition ) attrs {{ %args : type(args) }}",
		verify: func(c *checker) { c.sameTypes("its values", c.Operands[1:], TypesOf(c.Parent().Results)) },
	},
	{
		code: SCFIf, name: "scf.if", types: "condition:i1 -> results*:any", regions: 2, yields: SCFYield,
		syntax: "%condition $ attrs", custom: custom{parse: parseThenElse, print: printThenElse}, verify: verifyThenElse,
	},
	{
		code: SCFIndexSwitch, name: "scf.index_switch", types: "arg:index -> results*:any", regions: variadic, yields: SCFYield,
		attrs:  []attrDef{need("cases", i64Array)},
		syntax: "%arg attrs $", custom: custom{parseIndexSwitch, printIndexSwitch, []string{"cases"}},
		verify: func(c *checker) {
			c.count("region", len(c.Regions), len(c.IntsAttr("cases"))+1)
			c.distinctCases(c.IntsAttr("cases"))
			for i := range c.Regions {
				c.entry(i)
			}
		},
	},
	{
		code: SCFExecuteRegion, name: "scf.execute_region", types: "-> results*:any", regions: 1, yields: SCFYield, traits: multiBlock,
		attrs:  []attrDef{may("no_inline", unitAttr)},
		syntax: "$ {{ no_inline @no_inline }} region attrs", custom: arrowResults, verify: func(c *checker) { c.entry(0) },
	},
	row(SCFYield, "scf.yield", returning(verifySCFYield)),
}

// arrowResults is an optional "-> types".
var arrowResults = custom{
	parse: func(p *parser, st *opState) { st.setResults(p.arrowTypes()...) },
	print: func(p *printer, op *Op) { p.arrowTypes(TypesOf(op.Results)) },
}

func verifySCFYield(c *checker) {
	if parent := c.Parent(); parent.Code == SCFWhile {
		c.sameTypes("its operands", c.Operands, TypesOf(parent.Operands))
	} else {
		verifyYield(c)
	}
}

func parseFor(p *parser, st *opState) {
	counter := p.declaration(Index)
	for i, before := range []string{"=", "to", "step"} {
		p.expect(before)
		st.operands[i] = append(st.operands[i], p.operand())
	}
	args := p.iterArgs(st, "initArgs")
	if p.accept(":") {
		counter.typ = p.typ()
	}
	if bound := st.operands[0][0]; bound.Type != nil && bound.Type != counter.typ {
		panic(st.errorf("counts in %s, but its lower bound is %s", counter.typ, bound.Type).
			Hint("name the type before the body, as in `step %%s : %s {`", bound.Type))
	}
	p.terminatedRegion(st, append([]declaration{counter}, args...))
}

func printFor(p *printer, op *Op) {
	counter := op.Body().Args[0]
	p.value(counter)
	for i, before := range []string{"=", "to", "step"} {
		p.word(before)
		p.value(op.Operands[i])
	}
	p.iterArgs(op, op.Operands[3:])
	if counter.Type != Index {
		p.colonTypes(counter)
	}
	p.region(op.Regions[0], false)
}

func (c *checker) checkLoop(counter *Type, inits []*Value) {
	carried := TypesOf(inits)
	c.sameTypes("its results", c.Results, carried)
	c.entry(0, append([]*Type{counter}, carried...)...)
}

func parseWhile(p *parser, st *opState) {
	var args []declaration
	if p.at("(") {
		args, st.operands[0] = p.assignments()
	}
	p.expect(":")
	st.setResults(p.functionOf(st.operands[0])...)
	for i := range args {
		args[i].typ = st.operands[0][i].Type
	}
	p.region(st, args)
	p.expect("do")
	p.region(st, nil)
}

func printWhile(p *printer, op *Op) {
	if len(op.Operands) > 0 {
		p.assignments(op.Body().Args, op.Operands)
	}
	p.word(":")
	p.signature(op)
	p.region(op.Regions[0], false)
	p.word("do")
	p.region(op.Regions[1], true)
}

func parseThenElse(p *parser, st *opState) {
	st.setResults(p.arrowTypes()...)
	p.terminatedRegion(st, nil)
	if p.accept("else") {
		p.terminatedRegion(st, nil)
	} else {
		st.op.Regions = append(st.op.Regions, &Region{})
	}
}

func printThenElse(p *printer, op *Op) {
	p.arrowTypes(TypesOf(op.Results))
	p.region(op.Regions[0], false)
	if op.Regions[1].Entry() != nil {
		p.word("else")
		p.region(op.Regions[1], false)
	}
}

func verifyThenElse(c *checker) {
	c.entry(0)
	if c.Regions[1].Entry() != nil {
		c.entry(1)
	} else {
		c.require(len(c.Results) == 0, "has results and so needs an else region")
	}
}

func parseIndexSwitch(p *parser, st *opState) {
	if p.accept("->") {
		st.setResults(p.types()...)
	}
	cases := DenseArrayAttr{Elem: I64}
	for p.accept("case") {
		cases.Values = append(cases.Values, p.integer())
		p.terminatedRegion(st, nil)
	}
	st.set("cases", cases)
	p.expect("default")
	p.terminatedRegion(st, nil)
	// The default is written last and stored first.
	regions := st.op.Regions
	st.op.Regions = slices.Concat(regions[len(regions)-1:], regions[:len(regions)-1])
}

func printIndexSwitch(p *printer, op *Op) {
	if len(op.Results) > 0 {
		p.word("-> " + typeList(TypesOf(op.Results)))
	}
	for i, value := range op.IntsAttr("cases") {
		p.newline()
		p.word("case " + strconv.FormatInt(value, 10))
		p.region(op.Regions[i+1], false)
	}
	p.newline()
	p.word("default")
	p.region(op.Regions[0], false)
}
