package machine

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// runBatches runs the batches at(0) to at(count-1) on all workers. They are
// handed out in order, in chunks so that workers keep to their own pages.
func (r *launchRun) runBatches(count int64, at func(i int64) int64) {
	if r.interleaved && count > 0 {
		r.fail(catch(func() { r.interleave(count, at) }))
		return
	}
	chunk := int64(1)
	if !r.communicates && len(r.workers) > 0 {
		chunk = max(min(count/int64(32*len(r.workers)), 64), 1)
	}
	var next atomic.Int64
	work := func(i int) {
		defer r.current[i].Store(math.MaxInt64)
		defer r.workers[i].turns.close()
		r.fail(catch(func() {
			for first := next.Add(chunk) - chunk; first < count; first = next.Add(chunk) - chunk {
				var groups int64
				for j := first; j < min(first+chunk, count); j++ {
					r.current[i].Store(at(j))
					groups += r.workers[i].runBatch(at(j))
				}
				r.progress(groups)
			}
		}))
	}
	var wait sync.WaitGroup
	for i := 1; i < len(r.workers); i++ {
		wait.Go(func() { work(i) })
	}
	if len(r.workers) > 0 {
		work(0)
	}
	wait.Wait()
}

// fail ends the run with the first error.
func (r *launchRun) fail(err error) {
	if err == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	// Where a worker was waiting or just starting says less than where one was looping.
	first, _ := errors.AsType[*TimeoutError](r.failure)
	if r.failure == nil || first != nil && first.Pos == r.entry.Pos {
		r.failure = err
	}
	r.interrupted.Store(true)
}

func (r *launchRun) progress(groups int64) {
	r.checked.Add(groups)
	if r.options.Progress == nil || !r.mutex.TryLock() {
		return
	}
	defer r.mutex.Unlock()
	if time.Since(r.reported) >= 100*time.Millisecond {
		r.reported = time.Now()
		r.options.Progress(r.checked.Load(), r.planned)
	}
}

// runBatch runs one batch, and returns how many workgroups it has.
func (w *worker) runBatch(batch int64) int64 {
	r := w.launch
	w.poll(r.entry)
	groups := r.groupsIn(batch)
	w.batch, w.all = batch, w.all[:groups*int64(r.invocations)]
	w.setWorkgroupIDs(groups)
	w.traced = -1
	if r.options.Trace != nil && batch == r.tracedBatch() {
		w.traced = r.tracedLane()
	}
	if w.anyStopped {
		clear(w.stopped)
	}
	w.anyStopped, w.anyFreed, w.atomicsAllowed = false, false, false
	clear(w.tangles)
	w.order.reset()
	w.spin = spin{}
	for _, s := range w.scratch {
		if s != nil {
			s.reset(w.all)
			w.work += s.count
		}
	}
	w.runLanes()
	w.maxIterations = max(w.maxIterations, w.commonIterations+slices.Max(w.iterations))
	w.commonIterations = 0
	clear(w.iterations)
	return groups
}

// awaitEarlierBatches delays a batch's first atomic on device memory until all batches
// before it have ended. Atomics then take effect in one order however many
// cores there are, and a workgroup that waits for an earlier one never spins.
func (w *worker) awaitEarlierBatches() {
	for i := 0; i < len(w.launch.current) && !w.atomicsAllowed; i++ {
		for spins := 0; w.launch.current[i].Load() < w.batch; spins++ {
			w.poll(w.entry)
			if spins < 200 {
				runtime.Gosched()
			} else {
				time.Sleep(20 * time.Microsecond)
			}
		}
	}
	w.atomicsAllowed = true
}
