package mlir

import (
	"slices"
	"strings"
)

// Relaxed is vkrun's own attribute of a memref.atomic_rmw that orders no other access, which MLIR cannot say.
// A compiler that ignores it only orders more.
const Relaxed = "vkrun.relaxed"

var (
	alignment   = may("alignment", i64Attr)
	accessAttrs = []attrDef{may("nontemporal", boolAttr), alignment}
	atomicKind  = numbered(I64, atomicKinds)
	allocation  = opDef{
		types: "dynamicSizes*:index symbolOperands*:index -> memref:memref", attrs: []attrDef{alignment}, traits: segmented,
		syntax: "( %dynamicSizes ) {{ [ %symbolOperands ] }} attrs : type(memref)", verify: verifyAllocation,
	}
)

var prefetchAttrs = []attrDef{need("isWrite", choice("read", "write")), need("localityHint", i32Attr), need("isDataCache", choice("instr", "data"))}

var memrefOps = []opDef{
	row(MemRefAlloc, "memref.alloc", allocation),
	row(MemRefAlloca, "memref.alloca", allocation),
	{
		code: MemRefAllocaScope, name: "memref.alloca_scope", types: "-> results*:any", regions: 1, yields: MemRefAllocaScopeReturn,
		syntax: "$ attrs", verify: func(c *checker) { c.entry(0) }, custom: sequence(arrowResults, custom{
			parse: func(p *parser, st *opState) { p.terminatedRegion(st, nil) },
			print: func(p *printer, op *Op) { p.region(op.Regions[0], false) },
		}),
	},
	row(MemRefAllocaScopeReturn, "memref.alloca_scope.return", returning(verifyYield)),
	{
		code: MemRefDealloc, name: "memref.dealloc", types: "memref:anymemref", syntax: "%memref attrs : type(memref)",
	},
	{
		code: MemRefGlobal, name: "memref.global",
		attrs: []attrDef{
			need("sym_name", symbolName), may("sym_visibility", stringAttr), need("type", typeAttr),
			may("initial_value", anyAttr), may("constant", unitAttr), alignment,
		},
		syntax: "{{ @sym_visibility }} {{ constant @constant }} @sym_name : @type $ attrs",
		custom: custom{parseInitialValue, printInitialValue, []string{"initial_value"}}, verify: verifyGlobal,
	},
	{
		code: MemRefGetGlobal, name: "memref.get_global", types: "-> result:memref", attrs: []attrDef{need("name", symbolAttr)}, traits: pure,
		syntax: "@name : type(result) attrs",
		verify: func(c *checker) { c.sameType("its result", c.out(), c.target("global", MemRefGlobal).TypeAttr("type")) },
	},
	{
		code: MemRefLoad, name: "memref.load", types: "memref:memref indices*:index -> result:elem(memref)",
		attrs:  append([]attrDef{may("invariant", boolAttr)}, accessAttrs...),
		syntax: "%memref [ %indices ] attrs : type(memref)", verify: verifyIndices,
	},
	{
		code: MemRefStore, name: "memref.store", types: "value:elem(memref) memref:memref indices*:index", attrs: accessAttrs,
		syntax: "%value , %memref [ %indices ] attrs : type(memref)", verify: verifyIndices,
	},
	{
		code: MemRefCopy, name: "memref.copy", types: "source:anymemref target:anymemref",
		syntax: "%source , %target attrs : type(source) to type(target)", verify: func(c *checker) { c.checkCopy(c.in(), c.Operands[1].Type) },
	},
	{
		code: MemRefDim, name: "memref.dim", types: "source:anymemref index:index -> result:index", traits: pure,
		syntax: "attrs %source , %index : type(source)",
		verify: func(c *checker) {
			c.require(c.in().Kind != KindMemRef || c.in().Rank() > 0, "needs a memref that has dimensions")
		},
	},
	{
		code: MemRefRank, name: "memref.rank", types: "memref:anymemref -> result:index", syntax: "%memref attrs : type(memref)", traits: pure,
	},
	{
		code: MemRefExtractAlignedPointerAsIndex, name: "memref.extract_aligned_pointer_as_index", types: "source:anymemref -> aligned_pointer:index",
		syntax: "%source : type(source) -> type(aligned_pointer) attrs", traits: pure,
	},
	{
		code: MemRefAssumeAlignment, name: "memref.assume_alignment", types: "memref:memref -> result:same(memref)", attrs: []attrDef{need("alignment", i32Attr)},
		syntax: "%memref , @alignment attrs : type(memref)", verify: (*checker).checkAlignment,
	},
	{
		code: MemRefDistinctObjects, name: "memref.distinct_objects", types: "operands*:memref -> results*:memref", traits: pure,
		syntax:   "%operands attrs : type(operands)",
		complete: func(st *opState) { st.setResults(TypesOf(st.operands[0])...) },
		verify: func(c *checker) {
			c.require(len(c.Operands) > 0, "needs an operand")
			c.sameTypes("result", c.Results, TypesOf(c.Operands))
		},
	},
	{
		code: MemRefPrefetch, name: "memref.prefetch", types: "memref:memref indices*:index",
		attrs:  prefetchAttrs,
		syntax: "%memref [ %indices ] , @isWrite , locality < @localityHint > , @isDataCache attrs : type(memref)", verify: verifyIndices,
	},
	{
		code: MemRefAtomicRMW, name: "memref.atomic_rmw", types: "value:scalar memref:memref indices*:index -> result:same(value)",
		attrs:  []attrDef{need("kind", atomicKind), may(Relaxed, unitAttr)},
		syntax: "@kind %value , %memref [ %indices ] attrs : ( type(value) , type(memref) ) -> type(result)",
		verify: func(c *checker) {
			verifyIndices(c)
			c.sameType("its value", c.in(), c.typeOf("memref").Elem)
			c.checkAtomicKind(c.Enum("kind"), c.in())
		},
	},
	{
		code: MemRefGenericAtomicRMW, name: "memref.generic_atomic_rmw", types: "memref:memref indices*:index -> result:elem(memref)", regions: 1, yields: MemRefAtomicYield,
		syntax: "%memref [ %indices ] : type(memref) region attrs", verify: verifyGenericAtomic,
	},
	{
		code: MemRefAtomicYield, name: "memref.atomic_yield", types: "result:any", traits: terminator,
		syntax: "%result attrs : type(result)", verify: verifyYield,
	},
}

// choice is a boolean attribute that is written as one of two keywords.
func choice(no, yes string) *attrKind {
	kind := numbered(I1, []string{no, yes})
	kind.description = boolAttr.description
	return kind
}

func verifyIndices(c *checker) {
	c.indexes(c.typeOf("memref"), c.Group("indices"))
	c.checkAlignment()
}

func (c *checker) checkAlignment() {
	n := c.IntAttr("alignment")
	c.require(n >= 0 && n&(n-1) == 0, "needs an alignment that is a power of two")
}

func verifyAllocation(c *checker) {
	t, symbols := c.out(), 0
	c.checkSizes(c.Group("dynamicSizes"))
	switch layout := t.Layout.(type) {
	case *AffineMap:
		symbols = layout.NumSymbols
	case *StridedLayout:
		symbols = countDynamic(layout.Strides) + countDynamic([]int64{layout.Offset})
	}
	c.count("layout symbol", len(c.Group("symbolOperands")), symbols)
	c.checkAlignment()
}

func parseInitialValue(p *parser, st *opState) {
	if !p.accept("=") {
		return
	}
	t := st.op.TypeAttr("type")
	switch {
	case p.accept("uninitialized"):
		st.set("initial_value", UnitAttr{})
	case !p.atDense():
		st.set("initial_value", p.attr())
	case t == nil || t.Kind != KindMemRef || !t.HasStaticShape() || t.Elem.IsVector():
		panic(st.errorf("can give elements only to a memref of scalars or complex numbers with a static shape"))
	default:
		st.set("initial_value", p.denseAttr(p.denseLiteral(), TensorType(t.Shape, t.Elem)))
	}
}

func printInitialValue(p *printer, op *Op) {
	switch value := op.Attr("initial_value").(type) {
	case UnitAttr:
		p.word("= uninitialized")
	case *DenseAttr:
		p.word("= " + value.literal())
	}
}

func verifyGlobal(c *checker) {
	t := c.TypeAttr("type")
	c.require(t.Kind == KindMemRef && t.HasStaticShape(), "needs a memref with a static shape, but has %s", t)
	if strides, offset := t.Strides(); slices.Contains(strides, Dynamic) || offset == Dynamic {
		panic(c.errorf("needs a static layout, but has %s", t))
	}
	switch value := c.Attr("initial_value").(type) {
	case nil, UnitAttr:
	case *DenseAttr:
		c.require(t.LayoutMap() == nil, "cannot have both an initial value and a layout that is not strided")
		c.sameType("its initial value", value.Type, TensorType(t.Shape, t.Elem))
	default:
		panic(c.errorf("needs dense elements or `uninitialized` as its initial value"))
	}
	c.checkAlignment()
}

// agree reports whether two sizes could be equal when the program runs.
func agree(a, b int64) bool { return a == b || a == Dynamic || b == Dynamic }

func (c *checker) checkCopy(source, target *Type) {
	c.sameElem(source, target)
	c.require(source.Kind != KindMemRef || target.Kind != KindMemRef || slices.EqualFunc(source.Shape, target.Shape, agree),
		"needs %s and %s to have the same shape", source, target)
}

func (c *checker) checkAtomicKind(kind string, t *Type) {
	c.require(kind == "assign" || strings.HasSuffix(kind, "f") == t.IsFloat(), "cannot apply %s to %s", kind, t)
}

func verifyGenericAtomic(c *checker) {
	verifyIndices(c)
	c.require(c.out().IsScalar(), "needs a memref of integers or floats")
	c.entry(0, c.out())
	for op := range c.Walk() {
		if op != c.Op && !op.Code.IsPure() && !op.Code.IsTerminator() && (len(op.Regions) == 0 || !isControlFlow(op.Code)) {
			panic(opError(op, "has effects and cannot stand in %s, whose body may run many times", c.Name()))
		}
	}
}

func isControlFlow(code Code) bool {
	return defs[code].yields == SCFYield || defs[code].yields == AffineYield
}
