package engine

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/vkrun/vkrun/internal/bind"
	"github.com/vkrun/vkrun/internal/diag"
)

// A Go program that runs out of memory crashes. So a run asks before it makes a
// large allocation, and watches the sum of the small ones.

// largeBytes is the size from which an allocation is worth a thought.
const largeBytes = 16 << 20

var errOutOfMemory = errors.New("out of memory")

func heapMetric(name string) int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/" + name + ":bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// reserve returns an error unless the heap can grow by a size, with some to spare.
func reserve(what string, size int64) error {
	limit := hostMemory(heapMetric("total")) / 8 * 7
	if limit == 0 || heapMetric("heap/objects")+size <= limit {
		return nil
	}
	runtime.GC()
	held := heapMetric("heap/objects")
	if held+size <= limit {
		return nil
	}
	if size == 0 {
		return diag.Errorf(diag.Pos{}, diag.Device, "%w: %s has grown to the %s that this process may have", errOutOfMemory, what, bind.FormatBytes(limit)).
			Hint("use smaller buffers, or --check off")
	}
	return diag.Errorf(diag.Pos{}, diag.Device, "%w: %s needs %s, and this process may have %s more", errOutOfMemory,
		what, bind.FormatBytes(size), bind.FormatBytes(max(limit-held, 0))).Hint("use smaller buffers")
}

// reserveLarge is reserve, but leaves small sizes to watchMemory.
func reserveLarge(what string, size int64) error {
	if size < largeBytes {
		return nil
	}
	return reserve(what, size)
}

// watchMemory runs body with a context that ends when memory is nearly used up.
func watchMemory(ctx context.Context, body func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for tick := time.Tick(20 * time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				if err := reserve("the run", 0); err != nil {
					cancel(err)
				}
			}
		}
	}()
	err := body(ctx)
	if cause := context.Cause(ctx); errors.Is(err, context.Canceled) && errors.Is(cause, errOutOfMemory) {
		return cause
	}
	return err
}

// releaseShadows hands back to the system what the reference needed to check outputs
// of a size. The driver allocates outside Go's heap, and could not use it otherwise.
func releaseShadows(size int64) {
	if size >= largeBytes {
		debug.FreeOSMemory()
	}
}
