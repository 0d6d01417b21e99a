package mlir

import (
	"math"
	"slices"
)

// DynamicGEPIndex stands in llvm.getelementptr's rawConstantIndices for the next operand.
const DynamicGEPIndex = math.MinInt32

var llvmOps = []opDef{
	{
		code: LLVMGetElementPtr, name: "llvm.getelementptr", types: "base:ptr dynamicIndices*:int -> res:same(base)", traits: pure,
		attrs:  []attrDef{need("rawConstantIndices", i32Array), need("elem_type", typeAttr)},
		syntax: "$ attrs : signature , @elem_type", custom: custom{parseGEP, printGEP, []string{"rawConstantIndices"}}, verify: verifyGEP,
	},
	{
		code: LLVMLoad, name: "llvm.load", types: "addr:ptr -> res:numbers", attrs: []attrDef{alignment, may("invariant", unitAttr)},
		syntax: "$ {{ invariant @invariant }} attrs : type(addr) -> type(res)", custom: plainAccess, verify: verifyPlainAccess,
	},
	{
		code: LLVMStore, name: "llvm.store", types: "value:numbers addr:ptr", attrs: []attrDef{alignment},
		syntax: "$ attrs : type(value) , type(addr)", custom: plainAccess, verify: verifyPlainAccess,
	},
	{
		code: LLVMAddrSpaceCast, name: "llvm.addrspacecast", types: "arg:ptr -> res:ptr", syntax: "%arg attrs : type(arg) to type(res)", traits: pure,
	},
}

const notPlain = "cannot be volatile or atomic; memref.atomic_rmw is the portable way to share memory"

// plainAccess is the operands of a load or store.
var plainAccess = custom{
	parse: func(p *parser, st *opState) {
		for i := range st.operands {
			if i > 0 {
				p.expect(",")
			}
			if p.at("volatile") {
				panic(st.errorf(notPlain))
			}
			st.operands[i] = append(st.operands[i], p.operand())
		}
		if p.at("atomic") {
			panic(st.errorf(notPlain))
		}
	},
	print: func(p *printer, op *Op) { p.values(op.Operands) },
}

func verifyPlainAccess(c *checker) {
	c.require(!c.HasAttr("volatile_") && c.IntAttr("ordering") == 0, notPlain)
	c.checkAlignment()
}

func parseGEP(p *parser, st *opState) {
	// These promise that the address does not wrap. The reference checks every access anyway.
	for p.accept("inbounds") || p.accept("nuw") || p.accept("nusw") || p.accept("|") {
		continue
	}
	st.add("base", p.operand())
	p.mixedList(st, "dynamicIndices", "rawConstantIndices", "[", "]")
	indices := st.op.IntsAttr("rawConstantIndices")
	for i, n := range indices {
		if n == Dynamic {
			indices[i] = DynamicGEPIndex
		}
	}
}

// GEPIndices returns the indices of llvm.getelementptr.
func (op *Op) GEPIndices() []Mixed {
	static, dynamic := op.IntsAttr("rawConstantIndices"), op.Operands[1:]
	list := make([]Mixed, len(static))
	for i, n := range static {
		if list[i].Const = n; n == DynamicGEPIndex {
			list[i], dynamic = Mixed{dynamic[0], Dynamic}, dynamic[1:]
		}
	}
	return list
}

func printGEP(p *printer, op *Op) {
	p.value(op.Operands[0])
	p.mixedList(op.GEPIndices(), "[", "]")
}

func verifyGEP(c *checker) {
	indices := c.IntsAttr("rawConstantIndices")
	constants := slices.DeleteFunc(slices.Clone(indices), func(n int64) bool { return n == DynamicGEPIndex })
	c.count("index operand", len(c.Operands)-1, len(indices)-len(constants))
	t := c.TypeAttr("elem_type")
	c.require(t.Kind == KindArray || t.IsScalar() || t.IsVector() && t.Rank() == 1, "cannot step over %s", t)
	c.require(len(indices) > 0, "needs an index")
	for range indices[1:] {
		c.require(t.Elem != nil, "has more indices than %s has levels", c.TypeAttr("elem_type"))
		t = t.Elem
	}
}
