package mlir

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Dynamic stands for "?" in a shape, stride or offset, and in static_* attributes.
const Dynamic int64 = math.MinInt64

// TypeKind tells the types apart.
type TypeKind uint8

// The kinds of type, with the fields of Type that each uses.
const (
	KindInt            TypeKind = iota + 1 // Bits (1 to MaxIntBits), Sign
	KindIndex                              //
	KindFloat                              // Bits; types of one width are told apart by identity, as in t == BF16
	KindComplex                            // Elem
	KindVector                             // Shape (empty for 0-d), Elem
	KindTensor                             // Shape, Elem
	KindUnrankedTensor                     // Elem
	KindMemRef                             // Shape, Elem, Layout, Space
	KindUnrankedMemRef                     // Elem, Space
	KindFunction                           // Inputs, Results
	KindMMAMatrix                          // Shape, Elem, Operand
	KindAsyncToken                         //
	KindTaskToken                          // !async.token
	KindTaskGroup                          // !async.group
	KindCoroutine                          // !async.coro.id, handle and state
	KindFuture                             // Results (one type): !async.value
	KindPointer                            // Space
	KindArray                              // Shape (one size), Elem: !llvm.array
	KindNone                               //
)

// Sign is an integer type's spelling: i32, si32 or ui32.
type Sign uint8

// The spellings.
const (
	Signless Sign = iota
	Signed
	Unsigned
)

// Type is an MLIR type. Types are interned: equal types are the same pointer.
// Get them from the variables and constructors below, and never modify one.
type Type struct {
	Kind  TypeKind
	Bits  int
	Sign  Sign
	Elem  *Type
	Shape []int64
	// Layout is nil (row-major), a *StridedLayout or an *AffineMap; see Strides.
	Layout Attr
	// Space is the memory space as written, or nil; see MemorySpace.
	Space           Attr
	Inputs, Results []*Type
	// Operand is "AOp", "BOp" or "COp".
	Operand string

	text string
}

// The common types.
var (
	I1         = IntType(1)
	I8         = IntType(8)
	I16        = IntType(16)
	I32        = IntType(32)
	I64        = IntType(64)
	Index      = intern(Type{Kind: KindIndex, text: "index"})
	F16        = intern(Type{Kind: KindFloat, Bits: 16, text: "f16"})
	BF16       = intern(Type{Kind: KindFloat, Bits: 16, text: "bf16"})
	F32        = intern(Type{Kind: KindFloat, Bits: 32, text: "f32"})
	F64        = intern(Type{Kind: KindFloat, Bits: 64, text: "f64"})
	AsyncToken = intern(Type{Kind: KindAsyncToken, text: "!gpu.async.token"})
	None       = intern(Type{Kind: KindNone, text: "none"})
)

var interned sync.Map // from a type's text to the *Type

func intern(t Type) *Type {
	if known, ok := interned.Load(t.text); ok {
		return known.(*Type)
	}
	fresh := t
	fresh.Shape, fresh.Inputs, fresh.Results = slices.Clone(t.Shape), slices.Clone(t.Inputs), slices.Clone(t.Results)
	known, _ := interned.LoadOrStore(t.text, &fresh)
	return known.(*Type)
}

// IntType returns the signless integer type of that width.
func IntType(bits int) *Type { return SignedIntType(bits, Signless) }

// SignedIntType returns the integer type of that width and spelling.
func SignedIntType(bits int, sign Sign) *Type {
	prefix := [...]string{Signless: "i", Signed: "si", Unsigned: "ui"}[sign]
	return intern(Type{Kind: KindInt, Bits: bits, Sign: sign, text: prefix + strconv.Itoa(bits)})
}

// ComplexType returns complex<elem>.
func ComplexType(elem *Type) *Type {
	return intern(Type{Kind: KindComplex, Elem: elem, text: "complex<" + elem.text + ">"})
}

// VectorType returns vector<shape x elem>.
func VectorType(shape []int64, elem *Type) *Type {
	return intern(Type{Kind: KindVector, Shape: shape, Elem: elem, text: "vector<" + shapeText(shape) + elem.text + ">"})
}

// TensorType returns tensor<shape x elem>.
func TensorType(shape []int64, elem *Type) *Type {
	return intern(Type{Kind: KindTensor, Shape: shape, Elem: elem, text: "tensor<" + shapeText(shape) + elem.text + ">"})
}

// UnrankedTensorType returns tensor<* x elem>.
func UnrankedTensorType(elem *Type) *Type {
	return intern(Type{Kind: KindUnrankedTensor, Elem: elem, text: "tensor<*x" + elem.text + ">"})
}

// MemRefType returns memref<shape x elem, layout, space>. The last two may be nil.
func MemRefType(shape []int64, elem *Type, layout, space Attr) *Type {
	if m, ok := layout.(*AffineMap); ok && m.IsIdentity() {
		layout = nil
	}
	text := "memref<" + shapeText(shape) + elem.text
	if layout != nil {
		text += ", " + layout.String()
	}
	space, spaceText := canonicalSpace(space, ", ", "")
	return intern(Type{Kind: KindMemRef, Shape: shape, Elem: elem, Layout: layout, Space: space, text: text + spaceText + ">"})
}

// UnrankedMemRefType returns memref<* x elem, space>.
func UnrankedMemRefType(elem *Type, space Attr) *Type {
	space, spaceText := canonicalSpace(space, ", ", "")
	return intern(Type{Kind: KindUnrankedMemRef, Elem: elem, Space: space, text: "memref<*x" + elem.text + spaceText + ">"})
}

// PointerType returns !llvm.ptr<space>.
func PointerType(space Attr) *Type {
	space, spaceText := canonicalSpace(space, "<", ">")
	return intern(Type{Kind: KindPointer, Space: space, text: "!llvm.ptr" + spaceText})
}

// ArrayType returns !llvm.array<n x elem>.
func ArrayType(n int64, elem *Type) *Type {
	text := "!llvm.array<" + strconv.FormatInt(n, 10) + " x " + elem.text + ">"
	return intern(Type{Kind: KindArray, Shape: []int64{n}, Elem: elem, text: text})
}

// FunctionType returns (inputs) -> results.
func FunctionType(inputs, results []*Type) *Type {
	text := "(" + typeList(inputs) + ") -> " + resultList(results)
	return intern(Type{Kind: KindFunction, Inputs: inputs, Results: results, text: text})
}

// MMAMatrixType returns !gpu.mma_matrix<shape x elem, operand>.
func MMAMatrixType(shape []int64, elem *Type, operand string) *Type {
	text := "!gpu.mma_matrix<" + shapeText(shape) + elem.text + `, "` + operand + `">`
	return intern(Type{Kind: KindMMAMatrix, Shape: shape, Elem: elem, Operand: operand, text: text})
}

// canonicalSpace drops the default space 0 and returns the space's text between open and end.
func canonicalSpace(space Attr, open, end string) (Attr, string) {
	if n, ok := space.(IntAttr); ok {
		if n.Value == 0 {
			return nil, ""
		}
		return IntAttr{I64, n.Value}, open + strconv.FormatInt(n.Value, 10) + end
	}
	if space == nil {
		return nil, ""
	}
	return space, open + space.String() + end
}

func sizeText(n int64) string {
	if n == Dynamic {
		return "?"
	}
	return strconv.FormatInt(n, 10)
}

func shapeText(shape []int64) string {
	var b strings.Builder
	for _, n := range shape {
		b.WriteString(sizeText(n))
		b.WriteByte('x')
	}
	return b.String()
}

// joinWith formats each item and separates them with commas.
func joinWith[T any](items []T, format func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = format(item)
	}
	return strings.Join(parts, ", ")
}

func typeList(types []*Type) string { return joinWith(types, (*Type).String) }

func resultList(types []*Type) string {
	if len(types) == 1 && types[0].Kind != KindFunction {
		return types[0].text
	}
	return "(" + typeList(types) + ")"
}

// String returns the type in MLIR's syntax.
func (t *Type) String() string { return t.text }

// IsInt reports whether t is an integer type other than index.
func (t *Type) IsInt() bool { return t.Kind == KindInt }

// IsIntOrIndex reports whether t is an integer type or index.
func (t *Type) IsIntOrIndex() bool { return t.Kind == KindInt || t.Kind == KindIndex }

// IsFloat reports whether t is a float of any format.
func (t *Type) IsFloat() bool { return t.Kind == KindFloat }

// IsScalar reports whether t is an integer, index or float.
func (t *Type) IsScalar() bool { return t.IsIntOrIndex() || t.IsFloat() }

// IsVector reports whether t is a vector.
func (t *Type) IsVector() bool { return t.Kind == KindVector }

// IsMemRef reports whether t is a memref, ranked or not.
func (t *Type) IsMemRef() bool { return t.Kind == KindMemRef || t.Kind == KindUnrankedMemRef }

// IsTensor reports whether t is a tensor, ranked or not.
func (t *Type) IsTensor() bool { return t.Kind == KindTensor || t.Kind == KindUnrankedTensor }

// IsUnranked reports whether t is a tensor or a memref whose rank is only known when the program runs.
func (t *Type) IsUnranked() bool { return t.Kind == KindUnrankedTensor || t.Kind == KindUnrankedMemRef }

// Rank returns the number of dimensions.
func (t *Type) Rank() int { return len(t.Shape) }

// Scalar returns the element type of a vector or tensor, and any other type itself.
func (t *Type) Scalar() *Type {
	if t.Kind == KindVector || t.IsTensor() {
		return t.Elem
	}
	return t
}

// WithScalar returns t with Scalar replaced by elem.
func (t *Type) WithScalar(elem *Type) *Type {
	switch {
	case t.Scalar() == elem:
		return t
	case t.Kind == KindVector:
		return VectorType(t.Shape, elem)
	case t.Kind == KindTensor:
		return TensorType(t.Shape, elem)
	case t.Kind == KindUnrankedTensor:
		return UnrankedTensorType(elem)
	}
	return elem
}

// HasStaticShape reports whether t has a rank and no "?" in its shape.
func (t *Type) HasStaticShape() bool {
	return !t.IsUnranked() && !slices.Contains(t.Shape, Dynamic)
}

// NumElements returns the product of the shape: 1 for a scalar, Dynamic if a
// size is unknown. The parser refuses shapes whose product overflows.
func (t *Type) NumElements() int64 {
	if !t.HasStaticShape() {
		return Dynamic
	}
	n := int64(1)
	for _, size := range t.Shape {
		n *= size
	}
	return n
}
