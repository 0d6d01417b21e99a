package mlir

import (
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
)

// dmaMaps names the maps of affine.dma_start, for its source, its destination and its tag.
var dmaMaps = []string{"src_map", "dst_map", "tag_map"}

var dmaOps = []opDef{
	{
		code: MemRefDMAStart, name: "memref.dma_start", types: "operands*:any",
		syntax: "$", custom: custom{parse: parseDMAStart}, verify: verifyDMAStart,
	},
	{
		code: MemRefDMAWait, name: "memref.dma_wait", types: "tagMemRef:memref tagIndices*:index numElements:index",
		syntax: "%tagMemRef [ %tagIndices ] , %numElements attrs : type(tagMemRef)",
		verify: func(c *checker) { c.indexes(c.in(), c.Group("tagIndices")) },
	},
	{
		code: AffineDMAStart, name: "affine.dma_start", types: "operands*:any",
		attrs:  []attrDef{need("src_map", mapAttr), need("dst_map", mapAttr), need("tag_map", mapAttr)},
		syntax: "$", custom: custom{parse: parseDMAStart}, verify: verifyDMAStart,
	},
	{
		code: AffineDMAWait, name: "affine.dma_wait", types: "tagMemRef:memref tagIndices*:index numElements:index",
		attrs:  []attrDef{need("tag_map", mapAttr)},
		syntax: "%tagMemRef $ , %numElements attrs : type(tagMemRef)",
		custom: custom{parse: func(p *parser, st *opState) { st.add("tagIndices", p.subscripts(st, "tag_map")...) }},
		verify: func(c *checker) {
			c.count("index operand", len(c.Group("tagIndices")), c.MapAttr("tag_map").NumInputs())
			c.count("subscript", len(c.MapAttr("tag_map").Results), c.in().Rank())
		},
	},
}

// DMAPlace is an element of a memref that a DMA op names.
type DMAPlace struct {
	MemRef *Value
	// Operands are the indices, or the inputs of the op's map of that name if Map is not empty.
	Operands []*Value
	Map      string
	// Strided says that the elements from here on come in chunks.
	Strided bool
}

// DMA is the operands of memref.dma_start or affine.dma_start.
type DMA struct {
	From, To, Tag DMAPlace
	Count         *Value
	// A Strided place has Chunk elements every Stride elements. Both are nil if neither place is.
	Stride, Chunk *Value
}

// DMA sorts the operands of memref.dma_start or affine.dma_start.
func (op *Op) DMA() DMA {
	d, _ := op.sortDMA()
	return d
}

// sortDMA also reports whether the operands are those of a DMA.
func (op *Op) sortDMA() (d DMA, ok bool) {
	rest := op.Operands
	indices := func(n int) (taken []*Value, ok bool) {
		if n > len(rest) || slices.ContainsFunc(rest[:n], func(v *Value) bool { return v.Type != Index }) {
			return nil, false
		}
		taken, rest = rest[:n], rest[n:]
		return taken, true
	}
	count := func() bool {
		taken, ok := indices(1)
		if ok {
			d.Count = taken[0]
		}
		return ok
	}
	place := func(p *DMAPlace, mapName string) (ok bool) {
		if len(rest) == 0 || rest[0].Type.Kind != KindMemRef {
			return false
		}
		p.MemRef, rest = rest[0], rest[1:]
		inputs, subscripts := p.MemRef.Type.Rank(), p.MemRef.Type.Rank()
		if op.Code == AffineDMAStart {
			p.Map, inputs, subscripts = mapName, op.MapAttr(mapName).NumInputs(), len(op.MapAttr(mapName).Results)
		}
		p.Operands, ok = indices(inputs)
		return ok && subscripts == p.MemRef.Type.Rank()
	}
	if ok = place(&d.From, dmaMaps[0]) && place(&d.To, dmaMaps[1]); op.Code == AffineDMAStart {
		ok = ok && place(&d.Tag, dmaMaps[2]) && count()
	} else {
		ok = ok && count() && place(&d.Tag, dmaMaps[2])
	}
	if pair, strided := indices(2); ok && strided {
		// The stride is that of the slower memory, which has the lower number.
		from, to := spaceNumber(d.From.MemRef.Type), spaceNumber(d.To.MemRef.Type)
		d.Stride, d.Chunk = pair[0], pair[1]
		d.From.Strided, d.To.Strided = 0 <= from && from < to, 0 <= to && to < from
	}
	return d, ok && len(rest) == 0
}

// spaceNumber returns a memory space that is a number, and else -1.
func spaceNumber(t *Type) int64 {
	if n, ok := t.Space.(IntAttr); ok || t.Space == nil {
		return n.Value
	}
	return -1
}

func parseDMAStart(p *parser, st *opState) {
	var memrefs []*Value
	for i, name := range dmaMaps {
		if i > 0 {
			p.expect(",")
		}
		if i == 2 && st.op.Code == MemRefDMAStart { // whose count comes before its tag
			st.add("operands", p.operand())
			p.expect(",")
		}
		memrefs = append(memrefs, p.operand())
		if st.add("operands", memrefs[i]); st.op.Code == AffineDMAStart {
			st.add("operands", p.subscripts(st, name)...)
		} else {
			st.add("operands", p.operandsIn("[", "]")...)
		}
	}
	for p.accept(",") {
		st.add("operands", p.operand())
	}
	p.attrDict(st)
	p.expect(":")
	p.typesOf(memrefs)
}

func verifyDMAStart(c *checker) {
	d, ok := c.sortDMA()
	c.require(ok, "needs a source, a destination and a tag with their indices, a count, and both or neither of a stride and the elements per stride")
	c.sameElem(d.From.MemRef.Type, d.To.MemRef.Type)
	if d.Stride != nil && !d.From.Strided && !d.To.Strided {
		panic(c.errorf("has a stride, but neither of its memory spaces is a lower number, so neither is the strided one").
			Hint("give the faster memory a higher number, as %s does", diag.ToolFlags("--affine-data-copy-generate=fast-mem-space=1")))
	}
}
