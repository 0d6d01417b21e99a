package machine

import (
	"unsafe"

	"github.com/vkrun/vkrun/internal/diag"
)

// The interpreter must end in an error where Go would crash: when memory runs
// out, and when the stack, which nests as the program's calls and regions do, overflows.

// A Reserver returns an error if there is no room for something of a size in
// bytes. All workers call it, and often.
type Reserver func(what string, size int64) error

// need aborts unless there is room. A nil Reserver has room for everything.
func (reserve Reserver) need(what string, size int64) {
	if reserve != nil {
		if err := reserve(what, size); err != nil {
			panic(abort{err})
		}
	}
}

func (reserve Reserver) bytes(what string, size int64) []byte {
	reserve.need(what, size)
	return make([]byte, size)
}

// forShadows is what messages call the checker's own memory.
const forShadows = "the checker's shadow memory"

// shadowOf returns the shadows of so many cells.
func shadowOf[T any](reserve Reserver, cells int64) []T {
	reserve.need(forShadows, cells*sizeOf[T]())
	return make([]T, cells)
}

// appended is append for a list whose length the program decides.
func appended[T any](reserve Reserver, what string, list []T, item T) []T {
	if len(list) == cap(list) {
		reserve.need(what, 2*int64(len(list))*sizeOf[T]())
	}
	return append(list, item)
}

func sizeOf[T any]() int64 {
	var item T
	return int64(unsafe.Sizeof(item))
}

// account reserves small allocations in batches, so that workers seldom contend for the Reserver.
func (w *worker) account(size int) {
	const batch = 64 << 10
	if w.unreserved += size; w.unreserved >= batch {
		w.reserve.need(forShadows, int64(w.unreserved))
		w.unreserved = 0
	}
}

// mapEntryBytes is about what an entry of a small type adds to a map.
const mapEntryBytes = 64

// shallow is the depth up to which the stack is too small to reserve.
const shallow = 64

// stackDepth counts the calls and regions that a goroutine is inside.
type stackDepth struct{ levels, reserved int }

// descend goes some levels deeper at a site. The caller takes them off again.
func (d *stackDepth) descend(site *Site, levels int, p *program) {
	if d.levels += levels; d.levels > max(d.reserved, shallow) {
		d.grow(site, p)
	}
}

// descend enters a call that lies so many levels deep in its function.
func (w *worker) descend(site *Site, levels int) {
	if w.depth.levels+levels > max(w.depth.reserved, shallow) {
		// Each level borrows lists of lanes. The depth grows by up to a quarter before this is asked again.
		w.reserve.need(forStack, int64(w.depth.levels+levels)*int64(w.width)*sizeOf[uint16]())
	}
	w.depth.descend(site, levels, w.program)
}

const forStack = "the stack of nested calls"

func (d *stackDepth) grow(site *Site, p *program) {
	if d.levels > maxLevels {
		panic(abort{diag.Errorf(site.Pos, diag.Input, "calls and the regions around them are nested more than %d deep", maxLevels).
			Hint("%s", p.hints.Recursion)})
	}
	// Go moves a stack to one of twice the size.
	const bytesPerLevel = 2 << 10
	d.reserved = min(d.levels+d.levels/4, maxLevels)
	p.reserve.need(forStack, int64(d.reserved)*bytesPerLevel)
}

// poll holds a build to its time and memory, now and then as the program grows.
func (b *Builder) poll() {
	const stepBytes, scalarBytes, batch = 256, 16, 256 << 10
	size := b.steps*stepBytes + b.scalars*scalarBytes
	if size < b.reserved+batch {
		return
	}
	if err := b.ctx.Err(); err != nil {
		panic(abort{diag.Stopped(b.site.Pos, err, "the reference was still preparing this code").Hint("raise %s", diag.Flag("--timeout"))})
	}
	b.reserve.need(forCode, int64(size-b.reserved))
	b.reserved = size
}

// forCode is what messages call a built program.
const forCode = "the reference's form of the code"
