package input

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/value/npy"
)

// fileTypes are the element types that a pointer can be given by name or by a
// file. Where two have one dtype, the first is meant.
func fileTypes() []*value.Type {
	return append([]*value.Type{
		value.I1, value.I8, value.I16, value.I32, value.I64, value.Index, value.F16, value.BF16, value.F32, value.F64,
		value.Complex(value.F32), value.Complex(value.F64),
	}, value.SmallFloats...)
}

// ReadRegular reads a file of at most limit bytes. It refuses a device or a
// pipe, which a source file could otherwise name to make the run wait for ever.
func ReadRegular(ctx context.Context, path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case os.IsNotExist(err):
		return nil, fmt.Errorf("there is no file %s", path)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file: save the data in one, and name that", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	if err := memlimit.Reserve("reading "+path, info.Size()); err != nil {
		return nil, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	const pieceBytes = 16 << 20
	data := make([]byte, info.Size())
	for piece := range slices.Chunk(data, pieceBytes) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if _, err := io.ReadFull(f, piece); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path, err)
		}
	}
	return data, nil
}

// readArray returns an array that the caller may change.
func readArray(ctx context.Context, c Context, path string) (*npy.Array, error) {
	if c.Array != nil {
		return c.Array.Clone()
	}
	contents, err := ReadRegular(ctx, path, MaxBytes)
	if err != nil {
		return nil, err
	}
	file, err := npy.Decode(ctx, contents)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

func parseFile(ctx context.Context, t, elem *value.Type, sizes []int64, c Context, path string) (*Spec, error) {
	verb := "save"
	if c.Array != nil {
		path, verb = "the array", "pass"
	} else if c.Dir != "" && !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, path)
	}
	file, err := readArray(ctx, c, path)
	if err != nil {
		return nil, err
	}
	has := fmt.Sprintf("%s holds %s of shape %s", path, npy.TypeName(file.DType), npy.FormatShape(file.Shape))
	if t.Kind == value.KindPointer && c.Accessed != nil && !suits(c.Accessed, file.DType) {
		dtype, _ := npy.DTypeOf(c.Accessed)
		return nil, misfit{fmt.Errorf("%s, and every access through the pointer is of %s: %s, or %s raw bytes, as in a.view(numpy.uint8)",
			has, c.Accessed, conversion(c.Accessed, dtype, verb), verb)}
	}
	if t.Kind == value.KindPointer && (elem == nil || sizes == nil && !npy.Accepts(elem, file.DType)) {
		types := fileTypes()
		i := slices.IndexFunc(types, func(named *value.Type) bool { return npy.Accepts(named, file.DType) })
		if i < 0 {
			return nil, fmt.Errorf("%s, which is no type of MLIR", has)
		}
		elem = types[i]
	}
	if scalar, _ := elem.Leaf(); !scalar.IsScalar() {
		return nil, fmt.Errorf("a value of type %s cannot be given in a file", t)
	}
	if wider := widerThan(elem, file.DType); c.MayBeWider && wider != nil {
		if elem = wider; t.IsBuffer() {
			t = value.Dense(t.Shape, elem)
		} else {
			t = elem
		}
	}
	dtype, inner := npy.DTypeOf(elem)
	if !npy.Accepts(elem, file.DType) {
		return nil, misfit{fmt.Errorf("%s, and %s needs %s: %s", has, t, npy.TypeName(dtype), conversion(elem, dtype, verb))}
	}
	want := sizes
	if sizes == nil && t.Kind == value.KindRanked {
		want = t.Shape
	} else if sizes == nil && t.IsBuffer() {
		want = slices.Repeat([]int64{value.Dynamic}, max(len(file.Shape)-len(inner), 0))
	}
	if want = slices.Concat(want, inner); c.AnyShape {
		file.Shape = reshaped(file.Shape, want)
	}
	if !shapeFits(want, file.Shape) {
		return nil, misfit{fmt.Errorf("%s, which does not fit %s: %s an array of shape %s", has, t, verb, openShape(want))}
	}
	if err := normalizeAll(ctx, elem, file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	spec, err := newSpec(t, elem, file.Shape[:len(file.Shape)-len(inner)])
	if err != nil {
		return nil, err
	}
	spec.data = file.Data
	return spec, spec.checkOverlap(ctx, file.Data)
}

// suits reports whether data of a dtype may stand behind a pointer that is accessed as a scalar type: it has
// numbers of that type, or complex ones of it, or the bits of a float narrower than f32, or raw bytes.
func suits(accessed *value.Type, dtype string) bool {
	switch dtype {
	case "|i1", "|u1", "|V1":
		return true
	case "<c8":
		return accessed == value.F32
	case "<c16":
		return accessed == value.F64
	}
	return npy.Accepts(accessed, dtype) || accessed == value.F16 && dtype == "<u2"
}

// reshaped returns the wanted shape if it can have as many elements as a file's, and else the file's.
func reshaped(shape, want []int64) []int64 {
	want = slices.Clone(want)
	if len(want) > 0 && want[0] == value.Dynamic {
		want[0] = value.Count(shape) / max(value.Count(want[1:]), 1)
	}
	if value.Count(want) != value.Count(shape) {
		return shape
	}
	return want
}

// widerThan returns the element type with wider floats that a file has, or nil.
func widerThan(elem *value.Type, dtype string) *value.Type {
	for _, wide := range []*value.Type{value.F32, value.F64} {
		if narrow := elem.Scalar(); !narrow.IsFloat() || narrow.Bits >= wide.Bits {
			continue
		}
		switch elem.Kind {
		case value.KindComplex:
			wide = value.Complex(wide)
		case value.KindVector:
			wide = value.Vector(elem.Shape, wide)
		}
		if npy.Accepts(wide, dtype) {
			return wide
		}
	}
	return nil
}

func conversion(elem *value.Type, dtype, verb string) string {
	if scalar, _ := elem.Leaf(); scalar == value.BF16 {
		return verb + " its bits, as in (a.astype(numpy.float32).view(numpy.uint32) >> 16).astype(numpy.uint16)"
	} else if scalar.Small != nil {
		return fmt.Sprintf("%s its bits, as in a.view(numpy.%s) for an array of ml_dtypes", verb, npy.TypeName(dtype))
	}
	return fmt.Sprintf("convert it with a.astype(numpy.%s)", npy.TypeName(dtype))
}

// openShape writes a shape as NumPy does, with n for a dynamic size.
func openShape(shape []int64) string {
	return strings.ReplaceAll(npy.FormatShape(shape), strconv.FormatInt(value.Dynamic, 10), "n")
}

// isPadded reports whether a scalar has fewer bits than its bytes.
func isPadded(scalar *value.Type) bool { return scalar.Width() != 8*scalar.Size() }

// normalizeAll checks that a file's numbers fit a type such as i4, and extends the sign of integers.
func normalizeAll(ctx context.Context, elem *value.Type, file *npy.Array) error {
	if wide := elem.Wide(); wide != nil {
		return normalizeWide(wide, file.Data)
	}
	scalar, _ := elem.Leaf()
	if !isPadded(scalar) {
		return nil
	}
	size := scalar.Size()
	for part := range slices.Chunk(file.Data, size) {
		if err := ctx.Err(); err != nil {
			return err
		}
		stored := value.Load(part, size)
		normal := scalar.Normalize(stored)
		if stored != value.ZeroExtend(stored, scalar.Bits) && stored != value.ZeroExtend(normal, 8*size) {
			return fmt.Errorf("%d does not fit in %s", value.SignExtend(stored, 8*size), scalar)
		}
		value.Store(part, size, normal)
	}
	return nil
}
