package bind

import (
	"github.com/vkrun/vkrun/internal/array"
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

// firstTooWide returns an element of a view that would lose bits on the device.
func (c codec) firstTooWide(v *reference.View) (value int64, found bool) {
	if c.isRaw() || c.bits >= array.Width(c.scalar) {
		return 0, false
	}
	size := reference.ElemSize(c.scalar)
	data := array.Gather(v)
	for at := 0; at < len(data); at += size {
		value = array.SignExtend(array.Load(data[at:], size), array.Width(c.scalar))
		if value != array.SignExtend(uint64(value), c.bits) {
			return value, true
		}
	}
	return 0, false
}
