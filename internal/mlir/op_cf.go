package mlir

import (
	"slices"
	"strconv"
)

var cfOps = []opDef{
	{
		code: CFBr, name: "cf.br", types: "destOperands*:any", successors: 1, traits: terminator,
		syntax: "^destOperands attrs", verify: verifyBranch,
	},
	{
		code: CFCondBr, name: "cf.cond_br", successors: 2, traits: terminator | segmented, attrs: []attrDef{may("branch_weights", i32Array)},
		types: "condition:i1 trueDestOperands*:any falseDestOperands*:any", verify: verifyBranch,
		syntax: "%condition {{ weights ( @branch_weights ) }} , ^trueDestOperands , ^falseDestOperands attrs",
	},
	{
		code: CFSwitch, name: "cf.switch", successors: variadic, traits: terminator | segmented,
		types:  "flag:int defaultOperands*:any caseOperands*:any",
		attrs:  []attrDef{may("case_values", denseAttr), need("case_operand_segments", i32Array)},
		syntax: "%flag : type(flag) , $ attrs", verify: verifySwitch,
		custom: custom{parseSwitchCases, printSwitchCases, []string{"case_values", "case_operand_segments"}},
	},
	{
		code: CFAssert, name: "cf.assert", types: "arg:i1", attrs: []attrDef{need("msg", stringAttr)}, syntax: "%arg , @msg attrs",
	},
}

func verifyBranch(c *checker) {
	for i, successor := range c.Successors {
		c.sameTypes("the values for a successor", c.SuccessorOperands(i), TypesOf(successor.Args))
	}
}

func parseSwitchCases(p *parser, st *opState) {
	flag := st.operands[0][0].Type
	if !flag.IsIntOrIndex() {
		panic(st.errorf("needs an integer flag, but it is %s", flag))
	}
	p.expect("[")
	p.expect("default")
	p.expect(":")
	st.add("defaultOperands", p.successor(st)...)
	var values []uint64
	sizes := DenseArrayAttr{Elem: I32}
	for p.accept(",") {
		values = append(values, p.bits(p.numberToken(), flag))
		p.expect(":")
		operands := p.successor(st)
		st.add("caseOperands", operands...)
		sizes.Values = append(sizes.Values, int64(len(operands)))
	}
	p.expect("]")
	if len(values) > MaxVectorElements {
		panic(st.errorf("has more than the limit of %d cases", MaxVectorElements))
	}
	if len(values) > 0 {
		st.set("case_values", &DenseAttr{VectorType([]int64{int64(len(values))}, flag), values})
	}
	st.set("case_operand_segments", sizes)
}

func printSwitchCases(p *printer, op *Op) {
	p.word("[")
	p.indent++
	p.newline()
	p.word("default:")
	p.successor(op, 0)
	for i, value := range op.IntsAttr("case_values") {
		p.attach(",")
		p.newline()
		p.word(strconv.FormatInt(value, 10) + ":")
		p.successor(op, i+1)
	}
	p.indent--
	p.newline()
	p.attach("]")
}

func verifySwitch(c *checker) {
	values, sizes := c.IntsAttr("case_values"), c.IntsAttr("case_operand_segments")
	c.count("successor", len(c.Successors), len(values)+1)
	c.count("case operand segment", len(sizes), len(values))
	if t := constantType(c.Attr("case_values")); t != nil {
		c.require(t.Elem == c.in() && t.Rank() == 1 && len(values) > 0, "needs a list of case values of type %s", c.in())
	}
	total := int64(0)
	for _, n := range sizes {
		c.require(n >= 0, "has a negative case operand segment")
		total += n
	}
	c.count("case operand", len(c.Segment(2)), int(total))
	c.distinctCases(values)
	verifyBranch(c)
}

func (c *checker) distinctCases(values []int64) {
	sorted := slices.Sorted(slices.Values(values))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			panic(c.errorf("has the case %d twice", sorted[i]))
		}
	}
}
