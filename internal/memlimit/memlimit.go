// Package memlimit refuses an allocation that the process has no room for.
//
// A Go program that runs out of memory crashes, and cannot recover. So whatever
// allocates as much or as often as its input says calls Reserve first. Nothing
// is ever given back: Reserve measures the heap, and sizes need only be rough.
package memlimit

import (
	"errors"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/vkrun/vkrun/internal/diag"
)

// ErrOutOfMemory is what the errors of Reserve wrap.
var ErrOutOfMemory = errors.New("out of memory")

const (
	// firstCredit spares a small run every measurement.
	firstCredit = 8 << 20
	// A measurement is good for 1/32 of the room that it finds, within these bounds.
	leastCredit, mostCredit = 1 << 20, 32 << 20
	// arenaBytes is the step in which Go's heap takes address space.
	arenaBytes = 64 << 20
	// unlimited stands for a limit that is absent or not known.
	unlimited = math.MaxInt64 / 16
)

var (
	// spent is what has been reserved, less the credit that measurements gave.
	spent     atomic.Int64
	measuring sync.Mutex
	ownsHeap  atomic.Bool
)

// PaceCollector lets Reserve set the garbage collector's pace, so that garbage
// stays within the limit too. It is for a command, which has its process to itself.
func PaceCollector() { ownsHeap.Store(true) }

// Reserve returns a diagnostic unless the heap can grow by size bytes. The
// message calls them what. It is safe for concurrent use, and mostly one atomic add.
func Reserve(what string, size int64) error { return ReserveFor(what, size) }

// ReserveFor is Reserve for a name that may be a setting, or have one in it.
func ReserveFor[Name string | diag.Setting | diag.Text](what Name, size int64) error {
	if size <= mostCredit && spent.Add(size) <= firstCredit {
		return nil
	}
	measuring.Lock()
	defer measuring.Unlock()
	h := measure()
	h.pace(size)
	// Address space is never returned, so a large block should reuse that of garbage.
	reuse := h.unmapped < unlimited && size >= arenaBytes
	room := h.room()
	if size > room || reuse {
		runtime.GC()
		// Without some to spare, every call from here on would collect again.
		h = measure()
		room = h.room() - h.capacity/64
	}
	if size > room {
		spent.Store(firstCredit)
		return h.refusal(what, size, max(room, 0))
	}
	spent.Store(firstCredit - min(max((room-size)/32, leastCredit), mostCredit))
	return nil
}

// Grow makes room in a slice for n more elements, if Reserve allows it.
func Grow[T any](what string, s []T, n int) ([]T, error) {
	if len(s)+n <= cap(s) {
		return s, nil
	}
	var element T
	// A large slice grows by a quarter.
	if err := Reserve(what, int64(len(s)+n)*int64(unsafe.Sizeof(element))/4*5); err != nil {
		return s, err
	}
	return slices.Grow(s, n), nil
}

// heap is a measurement of Go's memory, in bytes.
type heap struct {
	// held is in use or garbage, and free is mapped but neither.
	held, free int64
	// unmapped is the address space that the heap may still take.
	unmapped int64
	// capacity is the most that held and free can come to.
	capacity int64
}

func measure() heap {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	total := int64(samples[0].Value.Uint64())
	free := int64(samples[1].Value.Uint64() + samples[2].Value.Uint64())
	h := heap{held: total - free, free: free, unmapped: addressSpace()}
	h.capacity = max(min(physicalMemory(), total+h.unmapped), 0)
	return h
}

// room returns the largest block that can be had. An eighth of the capacity is
// left for garbage, and for what is too small to be reserved.
func (h heap) room() int64 {
	// Free memory may be in pieces, so it only counts where little can lie between them.
	block := h.unmapped
	if h.held <= h.free/16 {
		block = max(block, h.free/2)
	}
	return min(h.capacity/8*7-h.held, block)
}

// pace keeps garbage from taking the room of what is reserved.
func (h heap) pace(size int64) {
	if !ownsHeap.Load() || h.held+size < h.capacity/8 {
		return
	}
	debug.SetMemoryLimit(min(h.capacity/16*15, debug.SetMemoryLimit(-1)))
	if h.unmapped < unlimited {
		debug.SetGCPercent(25)
	}
}

func (h heap) refusal(what any, size, room int64) error {
	const hint = "use smaller buffers or a smaller program, or raise the limit on memory"
	if size < mostCredit/2 {
		return diag.Errorf(diag.Pos{}, diag.Device, "%w: the run has grown to the %s that this process may have, and has no room for %s",
			ErrOutOfMemory, diag.FormatBytes(h.held+room), what).Hint(hint)
	}
	return diag.Errorf(diag.Pos{}, diag.Device, "%w: %s needs %s, and this process may have %s more",
		ErrOutOfMemory, what, diag.FormatBytes(size), diag.FormatBytes(room)).Hint(hint)
}
