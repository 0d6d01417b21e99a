package bind

import (
	"slices"

	"github.com/vkrun/vkrun/internal/array"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/reference"
)

// codec converts integers between host memory and a device's element width. The
// zero codec stands for bytes that are the same on both sides.
type codec struct {
	scalar *mlir.Type
	bits   int // from one scalar to the next on the device
}

func newCodec(elem *mlir.Type, bits int) codec {
	scalar, _ := array.Leaf(elem)
	hostBits := 8 * reference.ElemSize(scalar)
	sameExtension := array.Width(scalar) == hostBits || scalar.Bits == 1 || scalar.Sign == mlir.Unsigned
	if scalar.IsFloat() || bits == hostBits && sameExtension {
		return codec{}
	}
	return codec{scalar, bits}
}

func (c codec) isRaw() bool { return c.scalar == nil }

// deviceBytes returns the size on the device of so many bytes of the host.
func (c codec) deviceBytes(host int64) int64 {
	if c.isRaw() {
		return host
	}
	return (host/int64(reference.ElemSize(c.scalar))*int64(c.bits) + 7) / 8
}

// width is how many bits of a scalar reach the device.
func (c codec) width() int { return min(array.Width(c.scalar), c.bits) }

func (c codec) encode(host []byte) []byte {
	if c.isRaw() {
		return host
	}
	size := reference.ElemSize(c.scalar)
	image := make([]byte, c.deviceBytes(int64(len(host))))
	for i := range len(host) / size {
		value := array.ZeroExtend(array.Load(host[i*size:], size), c.width())
		if at := i * c.bits; c.bits < 8 {
			image[at/8] |= byte(value << (at % 8))
		} else {
			array.Store(image[at/8:], c.bits/8, value)
		}
	}
	return image
}

// decode brings host up to date with an image. It leaves alone the scalars that
// did not change, whose bytes another view may read as another type.
func (c codec) decode(host, image []byte) {
	size := reference.ElemSize(c.scalar)
	for i := range len(host) / size {
		at := i * c.bits
		value := array.ZeroExtend(array.Load(image[at/8:], max(c.bits/8, 1))>>(at%8), c.width())
		if value != array.ZeroExtend(array.Load(host[i*size:], size), c.width()) {
			array.Store(host[i*size:], size, array.Normalize(c.scalar, uint64(array.SignExtend(value, c.width()))))
		}
	}
}

// CheckWidth refuses a view with an integer that does not fit in so many bits.
func CheckWidth(pos diag.Pos, v *reference.View, bits int) error {
	scalar, _ := array.Leaf(v.Elem)
	if !scalar.IsIntOrIndex() || bits >= array.Width(scalar) || !array.InBounds(v) {
		return nil
	}
	for part := range slices.Chunk(array.Gather(v), reference.ElemSize(scalar)) {
		value := array.SignExtend(array.Load(part, len(part)), array.Width(scalar))
		if value == array.SignExtend(uint64(value), bits) {
			continue
		}
		d := diag.Errorf(pos, diag.Input, "%s holds %d, which does not fit in the %d bits that %s has in the kernel", v.Buffer.Name, value, bits, scalar)
		if scalar == mlir.Index {
			return d.Hint("add --index-bits 64")
		}
		return d
	}
	return nil
}
