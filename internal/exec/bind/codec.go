package bind

import (
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/value"
)

// codec converts integers and 4-bit floats between host memory and a device's element width. The
// zero codec stands for bytes that are the same on both sides.
type codec struct {
	scalar *value.Type
	bits   int // from one scalar to the next on the device
}

func newCodec(elem *value.Type, bits int) codec {
	scalar, _ := elem.Leaf()
	hostBits := 8 * scalar.Size()
	sameExtension := scalar.Width() == hostBits || scalar.Bits == 1 || scalar.Sign == value.Unsigned
	if scalar.IsFloat() && scalar.Bits != 4 || bits == hostBits && sameExtension {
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
	return (host/int64(c.scalar.Size())*int64(c.bits) + 7) / 8
}

// width is how many bits of a scalar reach the device.
func (c codec) width() int { return min(c.scalar.Width(), c.bits) }

func (c codec) encode(host []byte) []byte {
	if c.isRaw() {
		return host
	}
	size := c.scalar.Size()
	image := make([]byte, c.deviceBytes(int64(len(host))))
	for i := range len(host) / size {
		word := value.ZeroExtend(value.Load(host[i*size:], size), c.width())
		if at := i * c.bits; c.bits < 8 {
			image[at/8] |= byte(word << (at % 8))
		} else {
			value.Store(image[at/8:], c.bits/8, word)
		}
	}
	return image
}

// decode brings host up to date with an image. It leaves alone the scalars that
// did not change, whose bytes another view may read as another type.
func (c codec) decode(host, image []byte) {
	size := c.scalar.Size()
	for i := range len(host) / size {
		at := i * c.bits
		word := value.ZeroExtend(value.Load(image[at/8:], max(c.bits/8, 1))>>(at%8), c.width())
		if word != value.ZeroExtend(value.Load(host[i*size:], size), c.width()) {
			value.Store(host[i*size:], size, c.scalar.Normalize(uint64(value.SignExtend(word, c.width()))))
		}
	}
}

// CheckWidth refuses a view with an integer that does not fit in so many bits.
func CheckWidth(pos diag.Pos, v *value.View, bits int) error {
	scalar, _ := v.Elem.Leaf()
	if !scalar.IsIntOrIndex() || bits >= scalar.Width() || !value.InBounds(v) {
		return nil
	}
	for part := range slices.Chunk(value.Gather(v), scalar.Size()) {
		word := value.SignExtend(value.Load(part, len(part)), scalar.Width())
		if word == value.SignExtend(uint64(word), bits) {
			continue
		}
		d := diag.Errorf(pos, diag.Input, "%s holds %d, which does not fit in the %d bits that %s has in the kernel", v.Buffer.Name, word, bits, scalar)
		if scalar == value.Index {
			return d.Hint("add %s", diag.Flag("--index-bits", 64))
		}
		return d
	}
	return nil
}
