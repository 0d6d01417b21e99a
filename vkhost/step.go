package vkhost

import (
	"errors"
	"fmt"
)

// A Step is one action of a run: an [Upload], [Download], [Copy], [Fill],
// [Dispatch] or [Timed]. Offsets and sizes are in bytes.
type Step interface {
	// plan checks the step and adds up what it needs.
	plan(*plan) error
	record(*recorder) error
}

// Upload copies Data into a buffer.
type Upload struct {
	To     *Buffer
	Offset int64
	Data   []byte
}

// Download fills Data from a buffer. Data is ready when the run returns, so a
// later Upload of the same run must not read it.
type Download struct {
	From   *Buffer
	Offset int64
	Data   []byte
}

// Copy copies between two ranges of device memory that do not overlap.
type Copy struct {
	To, From             *Buffer
	ToOffset, FromOffset int64
	Size                 int64
}

// Fill repeats a word through a range, whose Offset and Size are multiples of four.
type Fill struct {
	To           *Buffer
	Offset, Size int64
	Word         uint32
}

// Dispatch runs a pipeline over a grid of workgroups. An empty grid does nothing.
type Dispatch struct {
	Pipeline *Pipeline
	Bindings []Binding // one for each of the pipeline's slots, in their order
	Push     []byte    // push constants; zeros make up the pipeline's PushSize
	Grid     [3]uint32
	// Concurrent leaves out the barrier before it, so it may overlap the earlier steps back to the
	// last one that has a barrier. Neither it nor they may write memory that the other uses.
	Concurrent bool
}

// Binding is the part of a buffer that a shader sees. Offset is a multiple of
// [Limits.BindingAlign], or of [Limits.UniformAlign] for a uniform slot.
type Binding struct {
	Buffer *Buffer
	Offset int64
	Size   int64 // 0 for the rest of the buffer
}

func (b Binding) length() int64 {
	if b.Size == 0 {
		return padded(b.Buffer.size) - b.Offset
	}
	return b.Size
}

// Timed runs copies, fills and dispatches between two of the device's
// timestamps. The first is taken after all earlier steps have ended.
type Timed []Step

// plan is what a run needs of the queue.
type plan struct {
	device      *Device
	staged      int64 // bytes of uploads and downloads
	descriptors int
	spans       int
	timing      bool // inside a Timed
}

func (p *plan) add(steps []Step) error {
	for _, s := range steps {
		if s == nil {
			return errors.New("a step is nil")
		}
		if err := s.plan(p); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) checkRange(what string, b *Buffer, offset, size int64) error {
	switch {
	case b == nil:
		return fmt.Errorf("%s has no buffer", what)
	case b.device != p.device:
		return fmt.Errorf("%s uses a buffer of another device", what)
	case b.closed:
		return fmt.Errorf("%s uses a closed buffer", what)
	case offset < 0 || size < 0 || size > padded(b.size)-offset:
		return fmt.Errorf("%s of %d bytes at offset %d is outside its buffer of %d bytes", what, size, offset, b.size)
	}
	return nil
}

func (p *plan) transfer(what string, b *Buffer, offset int64, data []byte) error {
	if p.timing {
		return fmt.Errorf("%s cannot be timed, since the host does part of it", what)
	}
	p.staged += roundUp(int64(len(data)), stagingAlign)
	return p.checkRange(what, b, offset, int64(len(data)))
}

func (s Upload) plan(p *plan) error   { return p.transfer("an upload", s.To, s.Offset, s.Data) }
func (s Download) plan(p *plan) error { return p.transfer("a download", s.From, s.Offset, s.Data) }

func (s Copy) plan(p *plan) error {
	if err := p.checkRange("a copy", s.From, s.FromOffset, s.Size); err != nil {
		return err
	}
	if err := p.checkRange("a copy", s.To, s.ToOffset, s.Size); err != nil {
		return err
	}
	if s.To == s.From && s.ToOffset < s.FromOffset+s.Size && s.FromOffset < s.ToOffset+s.Size {
		return errors.New("a copy overlaps itself")
	}
	return nil
}

func (s Fill) plan(p *plan) error {
	if s.Offset%4 != 0 || s.Size%4 != 0 {
		return fmt.Errorf("a fill of %d bytes at offset %d is not of whole words", s.Size, s.Offset)
	}
	return p.checkRange("a fill", s.To, s.Offset, s.Size)
}

func (s Timed) plan(p *plan) error {
	if p.timing {
		return errors.New("timed steps cannot nest")
	}
	p.spans++
	p.timing = true
	defer func() { p.timing = false }()
	return p.add(s)
}

func (s Dispatch) plan(p *plan) error {
	pipeline := s.Pipeline
	switch {
	case pipeline == nil:
		return errors.New("a dispatch has no pipeline")
	case pipeline.device != p.device:
		return errors.New("a dispatch uses a pipeline of another device")
	case pipeline.closed:
		return errors.New("a dispatch uses a closed pipeline")
	case len(s.Bindings) != len(pipeline.slots):
		return fmt.Errorf("a dispatch has %d bindings for %d slots", len(s.Bindings), len(pipeline.slots))
	case len(s.Push) > pipeline.pushSize:
		return fmt.Errorf("a dispatch has %d bytes of push constants, and its pipeline %d", len(s.Push), pipeline.pushSize)
	}
	for i, b := range s.Bindings {
		if err := p.checkBinding(b, pipeline.slots[i]); err != nil {
			return fmt.Errorf("binding %d of a dispatch: %w", i, err)
		}
	}
	p.descriptors += len(s.Bindings)
	return checkGrid(s.Grid, p.device.physical.info.Limits.Grid, pipeline.splittable)
}

func (p *plan) checkBinding(b Binding, slot Slot) error {
	if err := p.checkRange("the range", b.Buffer, b.Offset, b.Size); err != nil {
		return err
	}
	limits := &p.device.physical.info.Limits
	most, align := limits.BindingBytes, limits.BindingAlign
	if slot.Uniform {
		most, align = limits.UniformBytes, limits.UniformAlign
	}
	switch {
	case b.length() == 0:
		return errors.New("the range is empty")
	case b.length() > most:
		return unsupported("%d bytes in one binding; the limit is %d", b.length(), most)
	case b.Offset%align != 0:
		return unsupported("offset %d, which is no multiple of %d", b.Offset, align)
	}
	return nil
}

// maxParts bounds the dispatches that one grid is split into.
const maxParts = 1 << 17

func checkGrid(grid, limit [3]uint32, splittable bool) error {
	parts := int64(1)
	for axis := range grid {
		parts *= roundUp(int64(grid[axis]), int64(limit[axis])) / int64(limit[axis])
	}
	if parts > 1 && !splittable || parts > maxParts {
		return unsupported("a grid of %dx%dx%d workgroups; the limit of one dispatch is %dx%dx%d",
			grid[0], grid[1], grid[2], limit[0], limit[1], limit[2])
	}
	return nil
}
