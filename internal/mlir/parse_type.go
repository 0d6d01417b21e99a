package mlir

import (
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
)

var namedTypes = map[string]*Type{
	"i1": I1, "i8": I8, "i16": I16, "i32": I32, "i64": I64, "index": Index,
	"f16": F16, "bf16": BF16, "f32": F32, "f64": F64, "none": None,
}

var typeKeywords = strings.Fields("i1 i8 i16 i32 i64 index f16 bf16 f32 f64 complex vector tensor memref")

// types reads one or more types, separated by commas.
func (p *parser) types() []*Type {
	types := []*Type{p.typ()}
	for p.accept(",") {
		types = append(types, p.typ())
	}
	return types
}

func (p *parser) parenTypes() (types []*Type) {
	p.list("(", ")", func() { types = append(types, p.typ()) })
	return types
}

// resultTypes reads what follows "->".
func (p *parser) resultTypes() []*Type {
	if p.at("(") {
		return p.parenTypes()
	}
	return []*Type{p.typ()}
}

// arrowTypes reads "-> types" if it is there.
func (p *parser) arrowTypes() []*Type {
	if p.accept("->") {
		return p.resultTypes()
	}
	return nil
}

func (p *parser) typ() *Type {
	word := p.peekWord()
	if t := namedTypes[word]; t != nil {
		p.moveTo(p.off + len(word))
		return t
	}
	// Most types recur, so they are cached by their text up to the first ">".
	rest := p.text[p.off:min(p.off+128, len(p.text))]
	spelling := rest[:strings.IndexByte(rest, '>')+1]
	if t := p.seenTypes[spelling]; t != nil {
		p.moveTo(p.off + len(spelling))
		return t
	}
	p.enter()
	t := p.compoundType(word)
	p.leave()
	if t.Kind != KindFunction && t.text == spelling {
		p.seenTypes[spelling] = t
	}
	return t
}

func (p *parser) compoundType(word string) *Type {
	pos := p.pos()
	switch {
	case p.at("("):
		inputs := p.parenTypes()
		p.expect("->")
		return FunctionType(inputs, p.resultTypes())
	case p.at("!"):
		return p.dialectType()
	case p.accept("vector"):
		return p.vectorType(pos)
	case p.accept("memref"):
		return p.memrefType(pos)
	case p.accept("tensor"):
		return p.tensorType()
	case p.accept("complex"):
		p.expect("<")
		elem := p.typ()
		p.expect(">")
		if !elem.IsFloat() || elem.IsSmallFloat() {
			panic(inputError(pos, "the parts of a complex number must be floats of 16, 32 or 64 bits, not %s", elem))
		}
		return ComplexType(elem)
	}
	return p.integerType(word)
}

func (p *parser) integerType(word string) *Type {
	for sign, prefix := range [...]string{Signless: "i", Signed: "si", Unsigned: "ui"} {
		digits, found := strings.CutPrefix(word, prefix)
		bits, err := strconv.Atoi(digits)
		if !found || err != nil {
			continue
		}
		if bits < 1 || bits > MaxIntBits {
			panic(inputError(p.pos(), "type %s is not supported: integers have 1 to %d bits", word, MaxIntBits))
		}
		p.moveTo(p.off + len(word))
		return SignedIntType(bits, Sign(sign))
	}
	if word == "f80" || word == "f128" || len(word) > 3 && word[0] == 'f' && word[2] == 'E' {
		panic(inputError(p.pos(), "type %s is not supported: the floats are those of MLIR 22 that have at most 64 bits", word).
			Hint("docs/reference/ops.md lists them"))
	}
	panic(suggest(p.mismatch("a type"), "", word, typeKeywords))
}

// shape reads "4x?x8x", which may be empty.
func (p *parser) shape(maxElements int64) (shape []int64) {
	start, elements := p.pos(), int64(1)
	for {
		switch c := p.peek(); {
		case c == '[':
			panic(inputError(p.pos(), "scalable vectors are not supported").Hint("use a vector of fixed length"))
		case c == '?':
			p.expect("?")
			shape = append(shape, Dynamic)
		case isDigit(c):
			size, err := strconv.ParseInt(p.take(p.span(p.off, isDigit)), 10, 64)
			if err != nil || size > maxElements/elements {
				panic(inputError(start, "this shape has more than the limit of %d elements", maxElements))
			}
			elements *= max(size, 1)
			shape = append(shape, size)
		default:
			return shape
		}
		if len(shape) > MaxRank {
			panic(inputError(start, "this shape has more than the limit of %d dimensions", MaxRank))
		}
		p.times()
	}
}

// times reads the x after a size.
func (p *parser) times() {
	if p.peek() != 'x' {
		p.unexpected(`"x"`)
	}
	p.moveTo(p.off + 1)
}

// elementType reads a scalar type, or one of the other kinds given.
func (p *parser) elementType(container string, others ...TypeKind) *Type {
	pos, elem := p.pos(), p.typ()
	allowed := elem.IsScalar()
	for _, kind := range others {
		allowed = allowed || elem.Kind == kind
	}
	if !allowed {
		panic(inputError(pos, "a %s of %s is not supported", container, elem))
	}
	return elem
}

func (p *parser) vectorType(pos diag.Pos) *Type {
	p.expect("<")
	shape := p.shape(MaxVectorElements)
	t := VectorType(shape, p.elementType("vector"))
	p.expect(">")
	if t.NumElements() <= 0 {
		panic(inputError(pos, "the sizes of a vector must be constant and positive"))
	}
	return t
}

func (p *parser) tensorType() (t *Type) {
	if p.expect("<"); p.accept("*") {
		p.times()
		t = UnrankedTensorType(p.elementType("tensor", KindComplex, KindVector))
	} else {
		shape := p.shape(MaxElements)
		t = TensorType(shape, p.elementType("tensor", KindComplex, KindVector))
	}
	if t.Kind == KindTensor && p.accept(",") { // an encoding, on which the values do not depend
		if pos, encoding := p.pos(), p.attr(); strings.HasPrefix(encoding.String(), "#sparse_tensor") {
			panic(inputError(pos, "a sparse tensor is not supported").Hint("leave out the encoding, or give vkrun the dense form of the program"))
		}
	}
	p.expect(">")
	return t
}

func (p *parser) memrefType(pos diag.Pos) *Type {
	p.expect("<")
	unranked := p.accept("*")
	var shape []int64
	if unranked {
		p.times()
	} else {
		shape = p.shape(MaxElements)
	}
	elem := p.elementType("memref", KindComplex, KindVector)
	var layout, space Attr
	for space == nil && p.accept(",") {
		pos, a := p.pos(), p.attr()
		if isLayout(a) && layout == nil && !unranked {
			layout = checkLayout(pos, a, len(shape))
		} else if space = a; isLayout(a) || p.at(",") {
			panic(inputError(pos, "the layout %.80s is not supported here", a).Hint("a ranked memref takes one affine map or strided<...>"))
		}
	}
	p.expect(">")
	if unranked {
		return UnrankedMemRefType(elem, space)
	}
	t := MemRefType(shape, elem, layout, space)
	if t.HasStaticShape() && t.NumElements() > MaxElements/elem.NumElements()/int64(elem.Scalar().Words()) {
		panic(inputError(pos, "this memref has more than the limit of %d elements", int64(MaxElements)))
	}
	checkLayoutMap(pos, t)
	return t
}

func isLayout(a Attr) bool { return only[*AffineMap](a) != nil || only[*StridedLayout](a) != nil }

func checkLayout(pos diag.Pos, layout Attr, rank int) Attr {
	strided, _ := layout.(*StridedLayout)
	if m, isMap := layout.(*AffineMap); isMap {
		strided, _ = m.strided()
	}
	if len(strided.Strides) != rank {
		panic(inputError(pos, "the layout has %d dimensions, but the memref has %d", len(strided.Strides), rank))
	}
	return layout
}

func (p *parser) dialectType() *Type {
	pos, name := p.pos(), p.sigilName('!', "a type")
	switch name {
	case "gpu.async.token":
		return AsyncToken
	case "async.token":
		return TaskToken
	case "async.group":
		return TaskGroup
	case "async.coro.id":
		return coroutineID
	case "async.coro.handle":
		return coroutineHandle
	case "async.coro.state":
		return coroutineState
	case "async.value":
		return p.futureType()
	case "gpu.mma_matrix":
		return p.mmaType(pos)
	case "llvm.ptr":
		var space Attr
		if p.accept("<") {
			space = IntAttr{I64, p.integer()}
			p.expect(">")
		}
		return PointerType(space)
	case "llvm.array":
		return p.arrayType(pos)
	}
	if strings.Contains(name, ".") {
		panic(inputError(pos, "type !%s is not supported", name))
	}
	return p.useAlias(pos, "!", name).(*Type)
}

func (p *parser) mmaType(pos diag.Pos) *Type {
	p.expect("<")
	shape := p.shape(MaxVectorElements)
	elem := p.elementType("matrix")
	p.expect(",")
	operands := []string{"AOp", "BOp", "COp"}
	t := MMAMatrixType(shape, elem, operands[p.oneOf(operands)])
	p.expect(">")
	if elem.IsSmallFloat() || elem.IsWide() {
		panic(inputError(pos, "a !gpu.mma_matrix of %s is not supported", elem).Hint("convert the elements to f16 or i32 first"))
	}
	if len(shape) != 2 || t.NumElements() <= 0 || elem == Index || elem.Bits < 8 {
		panic(inputError(pos, "a !gpu.mma_matrix needs two constant sizes, and floats or integers of at least 8 bits"))
	}
	return t
}

func (p *parser) arrayType(pos diag.Pos) *Type {
	p.enter()
	defer p.leave()
	p.expect("<")
	shape := p.shape(MaxElements)
	var elem *Type
	if p.accept("array") {
		elem = p.arrayType(pos)
	} else {
		elem = p.elementType("array", KindVector, KindArray)
	}
	p.expect(">")
	elements := int64(1)
	for t := elem; t != nil; t = t.Elem {
		elements *= t.NumElements()
	}
	if len(shape) != 1 || shape[0] < 0 || shape[0] > MaxElements/max(elements, 1) {
		panic(inputError(pos, "an !llvm.array needs one constant size, and at most %d elements", int64(MaxElements)))
	}
	return ArrayType(shape[0], elem)
}
