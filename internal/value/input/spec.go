// Package input makes the values of arguments from their text: numbers, lists,
// generators and .npy files.
package input

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/value/npy"
)

// MaxBytes is the size of the largest buffer.
const MaxBytes = 16 << 30

// ErrNoShape says that a value leaves a dynamic size open.
var ErrNoShape = errors.New("its shape is not known")

// ErrMisfit says that a file is a NumPy array, but not of the shape or the type that is needed.
var ErrMisfit = errors.New("the array does not fit")

// misfit is an ErrMisfit in words of its own.
type misfit struct{ error }

func (misfit) Is(err error) bool { return err == ErrMisfit }

// Spec is an argument's value that has been checked against its type, and is
// not yet in memory unless it comes from a file.
type Spec struct {
	Type *value.Type
	// Bytes is the size of the buffer that Build makes.
	Bytes int64

	view *value.View // without a buffer
	fill filler      // nil for zeros or data
	data []byte      // from a file
}

// Context is what the text of a value depends on.
type Context struct {
	Dir     string      // that a relative path starts from
	Seed    uint64      // for random values; see SeedFor
	Pointee *value.Type // the element type of a pointer, or nil if unknown
	// Accessed, unless nil, is the scalar type of all the accesses through a pointer.
	Accessed *value.Type
	// Array, unless nil, is what the file of the value holds. It is copied.
	Array *npy.Array
	// MayBeWider takes a file of wider floats than the type has. The Spec then has the file's type, and must be dense.
	MayBeWider bool
	// AnyShape takes a file of any shape that has the right number of elements. Only the type's first size may be dynamic.
	AnyShape bool
}

// Parse reads the VALUE of --arg for an argument of type t:
//
//	[SHAPE:](@FILE | zeros | ones | iota | GENERATOR | LOW..HIGH | NUMBER|... | NUMBER,...)
func Parse(t *value.Type, text string, c Context) (*Spec, error) {
	return ParseContext(context.Background(), t, text, c)
}

// ParseContext is Parse that stops reading a file when ctx ends.
func ParseContext(ctx context.Context, t *value.Type, text string, c Context) (*Spec, error) {
	elem := t
	if t.Kind == value.KindPointer {
		elem = c.Pointee
	} else if t.IsBuffer() {
		elem = t.Elem
	}
	var sizes []int64
	if shape, rest, found := strings.Cut(text, ":"); found && !strings.HasPrefix(text, "@") {
		if !t.IsBuffer() {
			return nil, fmt.Errorf("only a memref takes a shape, and this is %s", t)
		}
		var err error
		if sizes, elem, err = parseShape(shape, t, elem); err != nil {
			return nil, err
		}
		if elem != nil && strings.HasSuffix(shape, "x"+elem.String()) {
			c.Accessed = nil // the type is meant
		}
		text = rest
	}
	if path, isFile := strings.CutPrefix(text, "@"); isFile {
		return parseFile(ctx, t, elem, sizes, c, path)
	}
	if elem == nil {
		return nil, errors.New("nothing says what the pointer points to: put the type in the shape, as in 1024xf32:random")
	}
	scalar, lanes := elem.Leaf()
	if !scalar.IsScalar() {
		return nil, diag.Textf("a value of type %s cannot be given%s", t, diag.Optional(" on %s", diag.CommandLine)).Err()
	}
	fill, listed, err := parseFill(elem, text, c.Seed)
	if err != nil {
		return nil, err
	}
	if elem.Kind == value.KindComplex {
		lanes = 1
	} else if wide := elem.Wide(); wide != nil {
		lanes /= int(wide.Shape[0])
	}
	if sizes == nil {
		if sizes, err = inferShape(t, listed/int64(lanes), listed > 1); err != nil {
			return nil, err
		}
	}
	spec, err := newSpec(t, elem, sizes)
	if err != nil {
		return nil, err
	}
	if want := value.Count(sizes) * int64(lanes); listed > 1 && listed != want {
		return nil, fmt.Errorf("the list has %d numbers, and %s takes %d", listed, t, want)
	}
	if spec.fill = fill; listed > 1 && mayOverlap(spec.view) {
		data := make([]byte, value.Count(sizes)*int64(elem.Size()))
		if err := fill.run(ctx, data, scalar.Size()); err != nil {
			return nil, err
		}
		return spec, spec.checkOverlap(ctx, data)
	}
	return spec, nil
}

func newSpec(t, elem *value.Type, sizes []int64) (*Spec, error) {
	if t.Kind == value.KindRanked && !shapeFits(t.Shape, sizes) {
		return nil, fmt.Errorf("shape %s does not fit %s", value.FormatShape(sizes), t)
	}
	view, bytes, err := layout(t, elem, sizes)
	return &Spec{Type: t, Bytes: bytes, view: view}, err
}

func shapeFits(declared, sizes []int64) bool {
	return slices.EqualFunc(declared, sizes, func(d, n int64) bool { return d == n || d == value.Dynamic })
}

// parseShape reads 512x768, which may end in the element type, as 1024xf32.
func parseShape(text string, t, elem *value.Type) ([]int64, *value.Type, error) {
	for _, named := range fileTypes() {
		if rest, ok := strings.CutSuffix(text, "x"+named.String()); ok {
			if t.Kind != value.KindPointer && named != elem {
				return nil, nil, fmt.Errorf("the elements of %s are not %s", t, named)
			}
			text, elem = rest, named
		}
	}
	var sizes []int64
	for size := range strings.SplitSeq(strings.NewReplacer("X", "x", ",", "x").Replace(text), "x") {
		n, err := strconv.ParseInt(size, 10, 64)
		if err != nil || n < 0 || len(sizes) == value.MaxRank {
			return nil, nil, fmt.Errorf("%q is not a shape such as 512x768", text)
		}
		sizes = append(sizes, n)
	}
	return sizes, elem, nil
}

// inferShape returns the type's own shape. A list's length determines one dynamic size.
func inferShape(t *value.Type, elements int64, isList bool) ([]int64, error) {
	if !t.IsBuffer() {
		return nil, nil
	}
	sizes := []int64{value.Dynamic}
	if t.Kind == value.KindRanked {
		sizes = slices.Clone(t.Shape)
	}
	open := slices.Index(sizes, value.Dynamic)
	if open < 0 {
		return sizes, nil
	}
	sizes[open] = 1
	if !isList || slices.Contains(sizes, value.Dynamic) {
		return nil, ErrNoShape
	}
	sizes[open] = elements / max(value.Count(sizes), 1)
	return sizes, nil
}

// ExampleShape returns a shape that fits t, for a hint.
func ExampleShape(t *value.Type) string {
	if t.Kind != value.KindRanked {
		return "1024"
	}
	sizes := slices.Clone(t.Shape)
	for d, size := range sizes {
		if size == value.Dynamic {
			sizes[d] = max(int64(1024)>>(2*(len(sizes)-1)), 4)
		}
	}
	return value.FormatShape(sizes)
}

// Build makes the value, once. The name is the buffer's, for messages.
func (s *Spec) Build(name string) value.Value {
	v, _ := s.BuildContext(context.Background(), name) // which never ends
	return v
}

// BuildBytes returns how much Build allocates.
func (s *Spec) BuildBytes() (bytes int64) {
	dense := value.Count(s.view.Sizes) * int64(s.view.Elem.Size())
	if s.data == nil {
		bytes = dense
	}
	if s.Type.IsBuffer() && !s.isDense(dense) {
		bytes += s.Bytes
	}
	return bytes
}

// BuildContext is Build that gives up, with the context's error, when ctx ends.
func (s *Spec) BuildContext(ctx context.Context, name string) (value.Value, error) {
	view := *s.view
	data := s.data
	if data == nil {
		data = make([]byte, value.Count(view.Sizes)*int64(view.Elem.Size()))
		if err := s.fill.run(ctx, data, view.Elem.Scalar().Size()); err != nil {
			return value.Value{}, err
		}
	}
	if !s.Type.IsBuffer() {
		scalar, _ := s.Type.Leaf()
		v := value.Value{Type: s.Type}
		for part := range slices.Chunk(data, s.Type.Scalar().Size()) {
			v.Bits = append(v.Bits, scalar.ValueBits(value.Load(part, len(part))))
		}
		return v, nil
	}
	view.Buffer = &value.Buffer{Name: name, Data: data}
	if !s.isDense(int64(len(data))) {
		view.Buffer.Data = make([]byte, s.Bytes)
		size := view.Elem.Size()
		for at := range value.OffsetsUntil(ctx, &view) {
			data = data[copy(view.Buffer.Data[at:], data[:size]):]
		}
		if len(data) > 0 {
			return value.Value{}, ctx.Err()
		}
	}
	return value.Value{Type: s.Type, View: &view}, nil
}

// IsDense reports whether the elements fill the buffer in row-major order.
func (s *Spec) IsDense() bool {
	return s.isDense(value.Count(s.view.Sizes) * int64(s.view.Elem.Size()))
}

func (s *Spec) isDense(bytes int64) bool {
	return s.Bytes == bytes && slices.Equal(s.view.Strides, value.NewView(nil, s.view.Elem, s.view.Sizes).Strides)
}

// DenseType returns the type of the value with its shape filled in and no layout.
func (s *Spec) DenseType() *value.Type {
	if !s.Type.IsBuffer() {
		return s.Type
	}
	return value.Dense(s.view.Sizes, s.view.Elem)
}

// Shape returns the sizes of a buffer.
func (s *Spec) Shape() []int64 { return s.view.Sizes }

// Scalar returns the type of the value's numbers.
func (s *Spec) Scalar() *value.Type {
	scalar, _ := s.view.Elem.Leaf()
	return scalar
}

// KeepsWidth reports whether the value is sure to take Bytes on a device too.
func (s *Spec) KeepsWidth() bool {
	scalar, _ := s.view.Elem.Leaf()
	return scalar != value.Index && !isPadded(scalar)
}

// Over returns the view, still without its buffer, that an argument of type t has
// of so many bytes. Without sizes, the number of bytes determines one dynamic size.
func Over(t, elem *value.Type, sizes []int64, bytes int64) (*value.View, error) {
	elements := bytes / int64(max(elem.Size(), 1))
	var err error
	if sizes == nil {
		sizes, err = inferShape(t, elements, t.Layout == nil)
	} else if slices.ContainsFunc(sizes, func(n int64) bool { return n < 0 }) {
		err = fmt.Errorf("shape %s has a negative size", value.FormatShape(sizes))
	}
	if err != nil {
		return nil, err
	}
	spec, err := newSpec(t, elem, sizes)
	if err != nil {
		return nil, err
	}
	if spec.Bytes > bytes || spec.Bytes < bytes && t.Layout == nil {
		return nil, fmt.Errorf("shape %s takes %d bytes, and the data has %d", value.FormatShape(sizes), spec.Bytes, bytes)
	}
	return spec.view, nil
}
