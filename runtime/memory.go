package runtime

import (
	"cmp"
	"context"
	"slices"

	"github.com/vkrun/vkrun/internal/exec/bind"
	"github.com/vkrun/vkrun/internal/value"
)

// bufferArgument is an argument that is a Buffer.
type bufferArgument struct {
	*Buffer
	position int
	view     *value.View
}

// region is a range of an allocation that is one memory to a run.
type region struct {
	Buffer
	// lead is how far into value the range starts, so that both are aligned alike.
	lead  int64
	value *value.Buffer
	args  []bufferArgument
}

// hostAlign is the alignment that the interpreter sees a slice to have or lack, as the ABI has it for a binding.
const hostAlign = 16

// regions points the views of Buffers into memories that start at multiples of align.
// Buffers that overlap share one, and for bindings so do those whose memories would.
func (m *hostMemory) regions(align int64, bindings bool) (regions []*region) {
	slices.SortStableFunc(m.buffers, func(a, b bufferArgument) int { return cmp.Compare(a.offset, b.offset) })
	last := map[*allocation]*region{}
	for _, arg := range m.buffers {
		if arg.size == 0 {
			continue // its view has an empty memory of the host
		}
		r, start, lead := last[arg.allocation], arg.offset, arg.offset%align
		if bindings {
			start -= lead
		}
		if r == nil || start >= r.offset+r.size {
			r = &region{Buffer: Buffer{allocation: arg.allocation, offset: arg.offset}, lead: lead, value: arg.view.Buffer}
			last[arg.allocation], regions = r, append(regions, r)
		}
		r.size, r.args = max(r.size, arg.offset+arg.size-r.offset), append(r.args, arg)
		arg.view.Buffer, arg.view.ByteShift = r.value, r.lead+arg.offset-r.offset
	}
	return regions
}

// bind leaves the Buffers where they are, and returns those on a device.
func (m *hostMemory) bind() map[*value.Buffer]bind.Resident {
	if m.device.memory == nil {
		for _, r := range m.regions(hostAlign, false) {
			r.value.Data = slices.Clip(r.host[r.offset-r.lead : r.offset+r.size])
		}
		return nil
	}
	resident := map[*value.Buffer]bind.Resident{}
	for _, r := range m.regions(bind.ResidentAlign(m.device.info), true) {
		ends := map[int64]int64{}
		for _, arg := range r.args {
			start := arg.view.ByteShift
			ends[start] = max(ends[start], start+arg.size)
		}
		resident[r.value] = bind.Resident{Buffer: r.memory, Offset: r.offset - r.lead, Bytes: r.lead + r.size, Ends: ends}
	}
	return resident
}

// fetch brings the Buffers to the host, where the interpreter can see them.
func (m *hostMemory) fetch(ctx context.Context) error {
	m.fetched = m.regions(hostAlign, false)
	for _, r := range m.fetched {
		r.value.Data = make([]byte, r.lead+r.size)
		if err := r.read(ctx, r.value.Data[r.lead:]); err != nil {
			return err
		}
	}
	return nil
}

// writeBack returns the Buffers that were fetched to the device.
func (m *hostMemory) writeBack(ctx context.Context) error {
	for _, r := range m.fetched {
		if err := r.write(ctx, r.value.Data[r.lead:]); err != nil {
			return err
		}
	}
	return nil
}
