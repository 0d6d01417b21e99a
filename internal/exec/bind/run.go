package bind

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/value"
)

// pieceBytes is how much of an input is read back at a time, to see that it has
// not changed without holding a second copy.
const pieceBytes = 16 << 20

// Result is what a launch did, beside changing the host's buffers.
type Result struct {
	// Time is the dispatch alone on the device's clock; without timestamps it is Wait.
	Time time.Duration
	// Wait is from submission to completion, and Submit the host's work around that.
	Wait, Submit time.Duration
	// Clobbered has the earlier contents of each input that the device changed.
	Clobbered map[*value.Buffer][]byte
	Log       []machine.Record
	// LogCut says that the log was full, and records are missing.
	LogCut bool
	// LoopsCut says that the driver ended a loop early.
	LoopsCut bool

	// The rest is what a simulated device has found; see device.Outcome.
	Findings, Warnings     []*diag.Diagnostic
	OutsideDomain, Sampled bool
	Profile                *machine.Profile
	Open                   func(b *value.Buffer, at int) bool
}

// execution is one run of a plan.
type execution struct {
	*Plan
	ctx     context.Context
	device  device.Device
	buffers []device.Buffer
	result  Result
}

// Run carries the launch out and brings the host's buffers up to date. With
// outputs nil it trusts the ABI as to which were written. Otherwise it reads all
// back, and reports those outside outputs that changed.
func (p *Plan) Run(ctx context.Context, d device.Device, pipeline device.Pipeline, outputs map[*value.Buffer]bool) (Result, error) {
	start := time.Now()
	e := &execution{Plan: p, ctx: ctx, device: d, buffers: make([]device.Buffer, len(p.Memories))}
	defer e.free()
	steps, err := e.launchSteps(pipeline)
	if err == nil && p.log != nil {
		err = e.runLogged(pipeline, steps)
		steps = nil
	}
	if err == nil {
		err = e.readBack(steps, outputs)
	}
	e.result.Submit = time.Since(start) - e.result.Wait
	return e.result, err
}

func (e *execution) free() {
	for i, buffer := range e.buffers {
		if buffer != nil && e.Memories[i].resident == nil {
			buffer.Close()
		}
		e.buffers[i] = nil
	}
}

// launchSteps allocates the buffers, and returns their uploads and the dispatch.
func (e *execution) launchSteps(pipeline device.Pipeline) ([]device.Step, error) {
	var steps []device.Step
	for i, m := range e.Memories {
		if m.resident != nil {
			e.buffers[i] = m.resident.Buffer
			continue
		}
		if !m.codec.isRaw() {
			if err := memlimit.Reserve("converting a buffer for the device", m.Bytes); err != nil {
				return nil, err
			}
		}
		buffer, err := e.device.NewBuffer(m.Bytes)
		if err != nil {
			return nil, err
		}
		e.buffers[i] = buffer
		steps = append(steps, device.Upload{To: buffer, Data: m.codec.encode(m.Host.Data)})
	}
	return append(append(steps, e.addressSteps(e.buffers)...), device.Timed{e.Dispatch(pipeline, e.buffers)}), nil
}

func (e *execution) run(steps ...device.Step) error {
	timing, err := e.device.Run(e.ctx, steps...)
	if errors.Is(err, device.ErrLoopsCut) {
		e.result.LoopsCut, err = true, nil
	}
	if timing.Open != nil {
		e.enterChecks(timing)
	}
	e.result.Wait += timing.Wall
	if len(timing.Spans) > 0 {
		e.result.Time = timing.Spans[0]
	} else if e.result.Time == 0 {
		e.result.Time = timing.Wall
	}
	return err
}

func (e *execution) enterChecks(o device.Outcome) {
	buffers, memories := slices.Clone(e.buffers), e.Memories
	e.result.Findings, e.result.Warnings, e.result.OutsideDomain, e.result.Sampled = o.Findings, o.Warnings, o.OutsideDomain, o.Sampled
	if e.result.Profile = o.Profile; e.Checks.Variant == 0 {
		return // nothing asks, and the shadows can go
	}
	e.result.Open = func(b *value.Buffer, at int) bool {
		i := slices.IndexFunc(memories, func(m *Memory) bool { return m.Host == b })
		return i >= 0 && o.Open(buffers[i], memories[i].codec.deviceBytes(int64(at)))
	}
}

// readBack runs the steps followed by the downloads, in one submission where it can.
func (e *execution) readBack(steps []device.Step, outputs map[*value.Buffer]bool) error {
	images := make([][]byte, len(e.Memories))
	var large []int
	for i, m := range e.Memories {
		isOutput := outputs[m.Host] || outputs == nil && m.Writes
		switch {
		case e.Discard || m.internal || m.resident != nil || !isOutput && outputs == nil:
		case isOutput && m.codec.isRaw():
			steps = append(steps, device.Download{From: e.buffers[i], Data: m.Host.Data})
		case m.codec.isRaw() && m.Bytes > pieceBytes:
			large = append(large, i)
		default:
			// The image is compared with a second one, and a changed input is copied.
			if err := memlimit.Reserve("reading a buffer back", 2*m.Bytes+int64(len(m.Host.Data))); err != nil {
				return err
			}
			images[i] = make([]byte, m.Bytes)
			steps = append(steps, device.Download{From: e.buffers[i], Data: images[i]})
		}
	}
	if err := e.run(steps...); err != nil {
		return err
	}
	for i, m := range e.Memories {
		if images[i] == nil || bytes.Equal(images[i], m.codec.encode(m.Host.Data)) {
			continue
		}
		if outputs != nil && !outputs[m.Host] {
			e.clobbered(m.Host)
		}
		if m.codec.isRaw() {
			copy(m.Host.Data, images[i])
		} else {
			m.codec.decode(m.Host.Data, images[i])
		}
	}
	return e.verifyInPieces(large)
}

func (e *execution) verifyInPieces(memories []int) error {
	if len(memories) == 0 {
		return nil
	}
	scratch := make([]byte, pieceBytes)
	for _, i := range memories {
		host := e.Memories[i].Host
		offset := int64(0)
		for piece := range slices.Chunk(host.Data, pieceBytes) {
			got := scratch[:len(piece)]
			if err := e.run(device.Download{From: e.buffers[i], Offset: offset, Data: got}); err != nil {
				return err
			}
			if !bytes.Equal(got, piece) {
				e.clobbered(host)
				copy(piece, got)
			}
			offset += pieceBytes
		}
	}
	return nil
}

// clobbered keeps the contents of an input that is about to take the device's changes.
func (e *execution) clobbered(host *value.Buffer) {
	if e.result.Clobbered == nil {
		e.result.Clobbered = map[*value.Buffer][]byte{}
	}
	if e.result.Clobbered[host] == nil {
		e.result.Clobbered[host] = bytes.Clone(host.Data)
	}
}
