package bind

import (
	"context"
	"slices"
	"time"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
)

// Batch is launches on resident memory that make one submission, any number of times.
// It is not safe for concurrent use.
type Batch struct {
	device device.Device
	// A run resets the logs, dispatches, and downloads the logs.
	resets, dispatches, downloads []device.Step
	// unordered is the memory that the dispatches since the last barrier use.
	unordered []access
	logs      []batchLog
	// constants has the buffers of spilled scalars and constant tables, by their contents.
	constants map[string]device.Buffer
	owned     []device.Buffer
}

// batchLog takes the failed assertions of all launches of one binary.
type batchLog struct {
	plan   *Plan
	buffer device.Buffer
	data   []byte
}

// access is a range of bytes that a dispatch binds. It starts at a whole word, so two that share one overlap.
type access struct {
	buffer   device.Buffer
	from, to int64
	writes   bool
}

// hazard reports whether the order of two accesses matters.
func (a access) hazard(b access) bool {
	return (a.writes || b.writes) && a.buffer == b.buffer && a.from < b.to && b.from < a.to
}

// maxUnordered bounds the accesses that each dispatch is compared with. Past it comes a barrier.
const maxUnordered = 1024

// NewBatch returns an empty batch.
func NewBatch(d device.Device) *Batch {
	return &Batch{device: d, constants: map[string]device.Buffer{}}
}

// Batchable reports whether the launch needs nothing of the host: no memory of it, and no printing.
func (p *Plan) Batchable() bool {
	onHost := func(m *Memory) bool { return m.resident == nil && !m.internal && m.Bytes > 0 }
	log := p.Code.Kernel.Log
	return !slices.ContainsFunc(p.Memories, onHost) && (log == nil || !slices.ContainsFunc(log.Formats, func(f abi.Format) bool { return !f.Assert }))
}

// Add appends a Batchable launch, behind a barrier if it has a hazard with one since the last barrier.
func (b *Batch) Add(ctx context.Context, p *Plan, pipeline device.Pipeline) (err error) {
	buffers, accesses := make([]device.Buffer, len(p.Memories)), make([]access, len(p.Memories))
	for i, m := range p.Memories {
		a := access{to: max(m.Bytes, 1), writes: m.Writes}
		switch {
		case m.resident != nil:
			a.buffer, a.from, a.to = m.resident.Buffer, m.resident.Offset, m.resident.Offset+m.Bytes
		case m == p.log:
			a.buffer, err = b.logOf(p)
		default:
			a.buffer, err = b.constant(ctx, m.Host.Data)
		}
		if err != nil {
			return err
		}
		buffers[i], accesses[i] = a.buffer, a
	}
	d := p.Dispatch(pipeline, buffers)
	d.Concurrent = len(b.dispatches) > 0 && len(b.unordered) < maxUnordered &&
		!slices.ContainsFunc(accesses, func(a access) bool { return slices.ContainsFunc(b.unordered, a.hazard) })
	if !d.Concurrent {
		b.unordered = b.unordered[:0]
	}
	b.dispatches, b.unordered = append(b.dispatches, d), append(b.unordered, accesses...)
	return nil
}

func (b *Batch) newBuffer(size int) (device.Buffer, error) {
	buffer, err := b.device.NewBuffer(int64(size))
	if err == nil {
		b.owned = append(b.owned, buffer)
	}
	return buffer, err
}

func (b *Batch) constant(ctx context.Context, data []byte) (device.Buffer, error) {
	if buffer := b.constants[string(data)]; buffer != nil {
		return buffer, nil
	}
	buffer, err := b.newBuffer(len(data))
	if err != nil {
		return nil, err
	}
	if _, err := b.device.Run(ctx, device.Upload{To: buffer, Data: data}); err != nil {
		return nil, err
	}
	b.constants[string(data)] = buffer
	return buffer, nil
}

func (b *Batch) logOf(p *Plan) (device.Buffer, error) {
	if i := slices.IndexFunc(b.logs, func(l batchLog) bool { return l.plan.Code == p.Code }); i >= 0 {
		return b.logs[i].buffer, nil
	}
	empty := p.log.Host.Data
	buffer, err := b.newBuffer(len(empty))
	if err != nil {
		return nil, err
	}
	log := batchLog{p, buffer, make([]byte, len(empty))}
	b.logs = append(b.logs, log)
	b.resets = append(b.resets, device.Upload{To: buffer, Data: empty})
	b.downloads = append(b.downloads, device.Download{From: buffer, Data: log.data})
	return buffer, nil
}

// BatchResult is what a run of a batch did, beside changing memory.
type BatchResult struct {
	// Wait is from submission to completion.
	Wait time.Duration
	// Assertions are those that failed.
	Assertions []machine.Record
	// Findings and Warnings are a simulated device's.
	Findings, Warnings []*diag.Diagnostic
}

// Run carries all the launches out. A loop that was cut short is its error.
func (b *Batch) Run(ctx context.Context) (BatchResult, error) {
	steps := b.dispatches
	if len(b.logs) > 0 {
		steps = slices.Concat(b.resets, steps, b.downloads)
	}
	outcome, err := b.device.Run(ctx, steps...)
	result := BatchResult{Wait: outcome.Wall, Findings: outcome.Findings, Warnings: outcome.Warnings}
	if err != nil {
		return result, err
	}
	for _, log := range b.logs {
		if [4]byte(log.data) == [4]byte{} { // the count of words
			continue
		}
		records, _, err := log.plan.decodeLog(log.data)
		if err != nil {
			return result, err
		}
		failed, err := log.plan.interpret(records)
		if err != nil {
			return result, err
		}
		result.Assertions = append(result.Assertions, failed...)
	}
	return result, nil
}

// Close frees the buffers that the batch has made.
func (b *Batch) Close() {
	for _, buffer := range b.owned {
		buffer.Close()
	}
	b.owned = nil
}
