// Package npy reads and writes NumPy's .npy files of numbers.
package npy

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/memlimit"
)

const (
	magic          = "\x93NUMPY"
	maxHeaderBytes = 1 << 16
	maxRank        = 64
)

// Array is an array in C order with little-endian elements.
type Array struct {
	DType string // as NumPy writes it: "<f4", "|b1"
	Shape []int64
	Data  []byte
}

// Clone returns a copy of an array from another program, as Decode would give it from a file.
func (a *Array) Clone() (*Array, error) {
	dtype, err := parseDType(a.DType)
	if err == nil {
		err = memlimit.Reserve("copying an array", int64(len(a.Data)))
	}
	if err != nil {
		return nil, err
	}
	return &Array{DType: dtype.String(), Shape: a.Shape, Data: slices.Clone(a.Data)}, nil
}

// Decode reads a file of version 1, 2 or 3, in either byte order and either
// index order. The result may share, and Decode may change, the file's bytes.
func Decode(ctx context.Context, file []byte) (*Array, error) {
	text, data, err := split(file)
	if err != nil {
		return nil, err
	}
	h, err := parseHeader(text)
	if err != nil {
		return nil, err
	}
	dtype, err := parseDType(h.descr)
	if err != nil {
		return nil, err
	}
	want := int64(dtype.size)
	if slices.Contains(h.shape, 0) {
		want = 0
	}
	for _, size := range h.shape {
		if size > 0 && want > int64(len(data))/size {
			return nil, fmt.Errorf("the file is cut short: its %d bytes of data cannot hold shape %s", len(data), FormatShape(h.shape))
		}
		want *= size
	}
	if want != int64(len(data)) {
		return nil, fmt.Errorf("the file has %d bytes of data, and shape %s needs %d", len(data), FormatShape(h.shape), want)
	}
	if dtype.bigEndian {
		for part := range slices.Chunk(data, dtype.partSize()) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			slices.Reverse(part)
		}
	}
	if h.fortran && len(h.shape) > 1 {
		if data, err = toCOrder(ctx, data, h.shape, dtype.size); err != nil {
			return nil, err
		}
	}
	return &Array{DType: dtype.String(), Shape: h.shape, Data: data}, nil
}

func split(file []byte) (header string, data []byte, err error) {
	if bytes.HasPrefix(file, []byte("PK")) {
		return "", nil, errors.New("this is a .npz archive: save one array with numpy.save")
	}
	rest, ok := bytes.CutPrefix(file, []byte(magic))
	if !ok || len(rest) < 6 {
		return "", nil, errors.New("this is not a .npy file: write one with numpy.save")
	}
	var length uint32
	switch version := rest[0]; version {
	case 1:
		length, rest = uint32(binary.LittleEndian.Uint16(rest[2:])), rest[4:]
	case 2, 3:
		length, rest = binary.LittleEndian.Uint32(rest[2:]), rest[6:]
	default:
		return "", nil, fmt.Errorf("this .npy file has version %d, and vkrun reads versions 1 to 3", version)
	}
	if length > maxHeaderBytes || int(length) > len(rest) {
		return "", nil, errHeader
	}
	return string(rest[:length]), rest[length:], nil
}

// toCOrder reorders elements whose first index varies fastest.
func toCOrder(ctx context.Context, data []byte, shape []int64, size int) ([]byte, error) {
	if err := memlimit.Reserve("reordering an array in Fortran order", int64(len(data))); err != nil {
		return nil, err
	}
	strides := make([]int64, len(shape))
	stride := int64(size)
	for d, n := range shape {
		strides[d] = stride
		stride *= n
	}
	out := make([]byte, len(data))
	index := make([]int64, len(shape))
	var from int64
	for element := range slices.Chunk(out, size) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		copy(element, data[from:])
		for d := len(shape) - 1; d >= 0; d-- {
			index[d]++
			from += strides[d]
			if index[d] < shape[d] {
				break
			}
			from -= index[d] * strides[d]
			index[d] = 0
		}
	}
	return out, nil
}

// Encode writes a as a file of version 1.
func Encode(w io.Writer, a *Array) error {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", a.DType, FormatShape(a.Shape))
	const prefix, alignment = len(magic) + 4, 64
	header += strings.Repeat(" ", alignment-1-(prefix+len(header))%alignment) + "\n"
	start := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header)))
	if _, err := w.Write(append(start, header...)); err != nil {
		return err
	}
	_, err := w.Write(a.Data)
	return err
}

// FormatShape writes a shape as a Python tuple.
func FormatShape(shape []int64) string {
	sizes := make([]string, len(shape))
	for i, size := range shape {
		sizes[i] = strconv.FormatInt(size, 10)
	}
	if len(sizes) == 1 {
		return "(" + sizes[0] + ",)"
	}
	return "(" + strings.Join(sizes, ", ") + ")"
}
