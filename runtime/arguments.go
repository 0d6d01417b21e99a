package runtime

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/value/input"
)

type shaped struct {
	data  any
	sizes []int
}

// Shaped gives a slice or a *Buffer a shape, as an argument of [Kernel.Run].
func Shaped(data any, sizes ...int) any { return shaped{data, slices.Clone(sizes)} }

// hostMemory turns the arguments of one run into the engine's values.
type hostMemory struct {
	device  *Device
	buffers []bufferArgument
	slices  []*value.View
	fetched []*region
}

// values leaves the views of Buffers without memory, until bind or fetch is called.
func (m *hostMemory) values(ctx context.Context, k *engine.Kernel, args []any) ([]value.Value, error) {
	kernel := k.Op
	params := kernel.Params()
	if len(args) != len(params) {
		return nil, fmt.Errorf("@%s takes %d arguments, and got %d", kernel.SymName(), len(params), len(args))
	}
	values := make([]value.Value, len(args))
	for i, param := range params {
		var err error
		if mlirvalue.Type(param.Type).IsBuffer() {
			values[i].Type = mlirvalue.Type(param.Type)
			values[i].View, err = m.view(ctx, param, k.Pointees[i], args[i])
		} else {
			values[i], err = scalars(mlirvalue.Type(param.Type), args[i])
		}
		if err != nil {
			return nil, fmt.Errorf("argument %d of @%s is %s: %w", i, kernel.SymName(), param.Type, public(err))
		}
	}
	joinOverlapping(m.slices)
	return values, nil
}

// scalars reads a number, a bool or a slice of them as --arg would read its text.
func scalars(t *value.Type, arg any) (value.Value, error) {
	items := []reflect.Value{reflect.ValueOf(arg)}
	if list := items[0]; list.Kind() == reflect.Slice && t.Kind == value.KindVector {
		items = nil
		for i := range list.Len() {
			items = append(items, list.Index(i))
		}
		if len(items) == 1 && t.Wide() == nil && value.Count(t.Shape) > 1 { // which a flag would repeat
			return value.Value{}, fmt.Errorf("it takes %d numbers, and the slice has 1", value.Count(t.Shape))
		}
	}
	texts := make([]string, len(items))
	for i, item := range items {
		switch {
		case item.CanInt():
			texts[i] = fmt.Sprint(item.Int())
		case item.CanUint():
			texts[i] = fmt.Sprint(item.Uint())
		case item.CanFloat() && !t.Scalar().IsFloat() && item.Float() == math.Trunc(item.Float()):
			texts[i] = strconv.FormatFloat(item.Float(), 'f', 0, 64)
		case item.CanFloat():
			texts[i] = input.FormatFloat(item.Float())
		case item.CanComplex():
			texts[i] = input.FormatComplex(item.Complex())
		case item.Kind() == reflect.Bool:
			texts[i] = fmt.Sprint(item.Bool())
		default:
			return value.Value{}, fmt.Errorf("it cannot take %T", arg)
		}
	}
	spec, err := input.Parse(t, strings.Join(texts, ","), input.Context{})
	if err != nil {
		return value.Value{}, err
	}
	return spec.Build(""), nil
}

// view returns the memory of a memref, or of a pointer, which has a pointee unless data of any type will do.
func (m *hostMemory) view(ctx context.Context, param *mlir.Value, pointee *value.Type, arg any) (*value.View, error) {
	var sizes []int64
	if s, ok := arg.(shaped); ok {
		arg, sizes = s.data, []int64{}
		for _, n := range s.sizes {
			sizes = append(sizes, int64(n))
		}
	}
	data, kind, isSlice := bytesOf(arg)
	memory, size := &value.Buffer{Name: "%" + param.Name, Data: data}, int64(len(data))
	b, _ := arg.(*Buffer)
	if b != nil && b.allocation != nil {
		switch {
		case b.isClosed():
			return nil, errClosed
		case b.device != m.device:
			return nil, errors.New("the buffer belongs to another device")
		}
		kind, size = b.kind, b.size
	} else if !isSlice {
		return nil, fmt.Errorf("it takes a slice of numbers or a *Buffer, not %T", arg)
	}
	elem := cmp.Or(mlirvalue.Type(param.Type.Elem), typeOf(kind))
	if !stores(kind, elem) {
		return nil, fmt.Errorf("its elements cannot be %s", kind)
	}
	if pointee != nil && elem.Scalar() != pointee && elem != value.I8 && !stores(kind, pointee) {
		return nil, fmt.Errorf("every access through it is of %s, so its elements cannot be %s; to reinterpret them, pass their bytes", pointee, kind)
	}
	view, err := input.Over(mlirvalue.Type(param.Type), elem, sizes, size)
	if errors.Is(err, input.ErrNoShape) {
		return nil, fmt.Errorf("%w: wrap it in Shaped", err)
	} else if err != nil {
		return nil, err
	}
	if _, end := value.Extent(view); end < size && size == value.Count(view.Sizes)*int64(elem.Size()) {
		if !isSlice {
			data = make([]byte, size)
			err = b.read(ctx, data)
		}
		if err = cmp.Or(err, checkOverlap(*view, data)); err != nil {
			return nil, err
		}
	}
	if view.Buffer = memory; isSlice {
		m.slices = append(m.slices, view)
	} else {
		m.buffers = append(m.buffers, bufferArgument{b, param.Index, view})
	}
	return view, nil
}

// checkOverlap is for data that has as many elements as a view whose elements overlap, and so is longer than the
// memory that the view addresses. It refuses the data unless the kernel would see all of it.
func checkOverlap(view value.View, data []byte) error {
	if view.Buffer = (&value.Buffer{Data: data}); bytes.Equal(value.Gather(&view), data) {
		return nil
	}
	_, end := value.Extent(&view)
	return fmt.Errorf("its layout puts several elements at one address, so the kernel would see only the first %d of these %d: pass just those",
		end/int64(view.Elem.Scalar().Size()), len(data)/view.Elem.Scalar().Size())
}

// typeOf returns the type that a kind of Go number stands for behind a pointer.
func typeOf(kind reflect.Kind) *value.Type {
	switch kind {
	case reflect.Bool:
		return value.I1
	case reflect.Float32:
		return value.F32
	case reflect.Float64:
		return value.F64
	case reflect.Complex64:
		return value.Complex(value.F32)
	case reflect.Complex128:
		return value.Complex(value.F64)
	}
	return value.Int(8*sizeOf(kind), value.Signless)
}

// stores reports whether a slice of a kind can hold the elements of a memref.
func stores(kind reflect.Kind, elem *value.Type) bool {
	have := typeOf(kind)
	scalar, _ := elem.Leaf()
	switch {
	case have == elem || have == scalar:
		return true
	case scalar.IsFloat():
		return scalar.Bits < 32 && kind == map[int]reflect.Kind{1: reflect.Uint8, 2: reflect.Uint16, 4: reflect.Uint32}[scalar.Size()]
	}
	return have.IsInt() && have != value.I1 && scalar.Bits != 1 && sizeOf(kind) == scalar.Size()
}

// joinOverlapping makes the views of slices that overlap share one buffer.
func joinOverlapping(views []*value.View) {
	address := func(b *value.Buffer) int64 { return int64(uintptr(unsafe.Pointer(unsafe.SliceData(b.Data)))) }
	slices.SortStableFunc(views, func(a, b *value.View) int { return cmp.Compare(address(a.Buffer), address(b.Buffer)) })
	for i := 1; i < len(views); i++ {
		joined, view := views[i-1].Buffer, views[i]
		shift := address(view.Buffer) - address(joined)
		if shift >= int64(len(joined.Data)) {
			continue
		}
		// Both lie in one allocation, since they overlap.
		length := max(int64(len(joined.Data)), shift+int64(len(view.Buffer.Data)))
		joined.Data = unsafe.Slice(unsafe.SliceData(joined.Data), length)
		view.Buffer, view.ByteShift = joined, shift
	}
}
