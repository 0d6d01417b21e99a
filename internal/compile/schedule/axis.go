package schedule

import (
	"math/bits"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// The axes of a plan. Workgroups take tiles of the first three, and go along the last in slices.
const (
	across = iota
	down
	batch
	depth
	numAxes
)

// An axis numbers the points of some dims, and says how a tile of them is dealt out: each of
// its invocations takes so many points, in runs of adjacent ones.
type axis struct {
	dims                   []dim // innermost first
	extents                []int64
	size                   int64
	invocations, each, run int64
}

func (s *space) axisOf(dims ...dim) axis {
	a := axis{dims: dims, size: s.size(setOf(dims...)), invocations: 1, each: 1, run: 1}
	for _, d := range dims {
		a.extents = append(a.extents, s.extents[d])
	}
	return a
}

func (a *axis) deal(invocations, each, run int64) {
	a.invocations, a.each, a.run = invocations, each, run
}

func (a *axis) tile() int64 { return a.invocations * a.each }

func (a *axis) tiles() int64 { return ceilDiv(a.size, a.tile()) }

// ragged reports whether the last tile reaches past the end.
func (a *axis) ragged() bool { return a.size%a.tile() != 0 }

// offset returns how far an invocation's i-th point is from its first.
func (a *axis) offset(i int64) int64 { return i/a.run*a.run*a.invocations + i%a.run }

// box returns the most points, dividing run, that form a box wherever they start at a multiple of their number.
func (a *axis) box(run int64) int64 {
	box := int64(1)
	for _, extent := range a.extents {
		part := gcd(run/box, extent)
		if box *= part; part < extent {
			break
		}
	}
	return box
}

// A position on an axis is base + offset, where run divides the base.
type position struct {
	base        *core.Value
	offset, run int64
	// clamped says that it may be past the end, and then stands for a point before it.
	clamped bool
}

// A coordinate is a value plus a constant. Neighbours share the value, so that their accesses can be joined.
type coordinate struct {
	value  *core.Value
	offset int64
}

// locate sets the coordinates of the axis's dims.
func (a *axis) locate(b *core.Builder, p position, coordinates map[dim]coordinate) {
	box := a.box(p.run)
	within := p.offset % box
	rest := b.BinaryInt(core.Add, p.base, p.offset-within)
	if p.clamped && a.ragged() {
		// Every length of run gives the same point, so what is staged for it agrees with what is not.
		grain, low := a.box(a.tile()), b.Int(core.I32, 0)
		if grain != box {
			low = b.BinaryInt(core.URem, rest, grain)
		}
		rest = b.Binary(core.Add, b.BinaryInt(core.UMin, b.Binary(core.Sub, rest, low), a.size-grain), low)
	}
	for i, d := range a.dims {
		extent := a.extents[i]
		c := coordinate{rest, within % extent}
		switch {
		case i == len(a.dims)-1:
		case box%extent == 0:
			c.value, box = b.Int(core.I32, 0), box/extent
		default:
			c.value, box = b.BinaryInt(core.URem, rest, extent), 1
		}
		if coordinates[d] = c; i < len(a.dims)-1 {
			rest, within = b.BinaryInt(core.UDiv, rest, extent), within/extent
		}
	}
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return abs(a)
}

// floorPower and ceilPower round to a power of two, and give at least 1.
func floorPower(n int64) int64 { return 1 << (bits.Len64(uint64(max(n, 1))) - 1) }
func ceilPower(n int64) int64  { return floorPower(2*n - 1) }

func clamp(n, least, most int64) int64 { return min(max(n, least), most) }
