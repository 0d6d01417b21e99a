package bind

import (
	"bytes"
	"context"
	"hash/maphash"
	"slices"
	"time"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/value"
)

// The limits of a recording.
const (
	MaxRecordedLaunches = 10_000
	maxRecordedBytes    = 16 << 30
)

// Recording holds the launches of a run with their inputs, so that they can be
// repeated with no host in between. The zero value is empty.
type Recording struct {
	launches []recordedLaunch
	buffers  map[bufferKey]*recordedBuffer
	order    []*recordedBuffer
	bytes    int64
	seed     maphash.Seed
}

type bufferKey struct {
	host  *value.Buffer
	codec codec
}

type recordedBuffer struct {
	first   []byte // its image before the first launch that takes it
	hash    uint64 // of the host's bytes after the last
	read    bool
	restore bool // it is written after it is read, so a repeat would see other inputs
}

type recordedLaunch struct {
	plan    *Plan
	buffers []*recordedBuffer // for each memory
	changed [][]byte          // for each memory: its image, if the host has changed it since an earlier launch
}

// Record adds a launch, which run carries out.
func (r *Recording) Record(p *Plan, run func() error) error {
	if r.buffers == nil {
		r.buffers, r.seed = map[bufferKey]*recordedBuffer{}, maphash.MakeSeed()
	}
	l := recordedLaunch{plan: p, changed: make([][]byte, len(p.Memories))}
	for i, m := range p.Memories {
		key := bufferKey{m.Host, m.codec}
		b := r.buffers[key]
		if b == nil {
			b = &recordedBuffer{first: r.snapshot(m)}
			r.buffers[key], r.order = b, append(r.order, b)
		} else if maphash.Bytes(r.seed, m.Host.Data) != b.hash {
			l.changed[i] = r.snapshot(m)
			b.restore = b.restore || b.read
		}
		b.read = b.read || m.Reads
		b.restore = b.restore || b.read && m.Writes
		l.buffers = append(l.buffers, b)
	}
	if len(r.launches) == MaxRecordedLaunches || r.bytes > maxRecordedBytes {
		return diag.Errorf(diag.Pos{}, diag.Input, "a program that is timed may have %d launches and %s of inputs, and this one has more",
			MaxRecordedLaunches, diag.FormatBytes(maxRecordedBytes))
	}
	r.launches = append(r.launches, l)
	if err := run(); err != nil {
		return err
	}
	for i, m := range p.Memories {
		l.buffers[i].hash = maphash.Bytes(r.seed, m.Host.Data)
	}
	return nil
}

func (r *Recording) snapshot(m *Memory) []byte {
	r.bytes += m.Bytes
	return bytes.Clone(m.codec.encode(m.Host.Data))
}

// Replay is a recording whose buffers and pipelines are on a device.
type Replay struct {
	// Device is where it runs. It belongs to the session.
	Device device.Device
	// Bytes is the size of the buffers that the launches take.
	Bytes int64
	// Statistics has the driver's figures for the code of each launch.
	Statistics [][]device.Statistic

	restore  []device.Step
	launches []replayedLaunch
	owned    []interface{ Close() }
}

type replayedLaunch struct {
	hostWrites []device.Step
	dispatch   device.Dispatch
}

// NewReplay uploads a recording.
func (r *Recording) NewReplay(ctx context.Context, d device.Device) (*Replay, error) {
	replay := &Replay{Device: d}
	if err := replay.load(ctx, r); err != nil {
		replay.Close()
		return nil, err
	}
	return replay, nil
}

func (r *Replay) load(ctx context.Context, from *Recording) (err error) {
	buffers := map[*recordedBuffer]device.Buffer{}
	for _, b := range from.order {
		if buffers[b], err = r.upload(ctx, b.first); err != nil {
			return err
		}
		r.Bytes += int64(len(b.first))
		if b.restore {
			if r.restore, err = r.addCopy(ctx, r.restore, buffers[b], b.first); err != nil {
				return err
			}
		}
	}
	pipelines := map[*device.Code]device.Pipeline{}
	for _, recorded := range from.launches {
		var l replayedLaunch
		var bound []device.Buffer
		for i, b := range recorded.buffers {
			bound = append(bound, buffers[b])
			if image := recorded.changed[i]; image != nil {
				if l.hostWrites, err = r.addCopy(ctx, l.hostWrites, buffers[b], image); err != nil {
					return err
				}
			}
		}
		if steps := recorded.plan.addressSteps(bound); steps != nil {
			if _, err = r.Device.Run(ctx, steps...); err != nil {
				return err
			}
		}
		code := recorded.plan.Code
		if pipelines[code] == nil {
			withStatistics := *code
			withStatistics.Statistics = true
			if pipelines[code], err = r.Device.NewPipeline(ctx, &withStatistics); err != nil {
				return err
			}
			r.owned = append(r.owned, pipelines[code])
		}
		l.dispatch = recorded.plan.Dispatch(pipelines[code], bound)
		r.launches = append(r.launches, l)
		r.Statistics = append(r.Statistics, pipelines[code].Statistics())
	}
	return nil
}

// WithCode returns a replay on the same buffers in which each launch has another binary of the
// same ABI, or its own for a nil. Close it before r.
func (r *Replay) WithCode(ctx context.Context, codes []*device.Code) (_ *Replay, err error) {
	other := &Replay{Device: r.Device, Bytes: r.Bytes, restore: r.restore, launches: slices.Clone(r.launches)}
	pipelines := map[*device.Code]device.Pipeline{}
	for i, code := range codes {
		if code == nil {
			continue
		}
		if pipelines[code] == nil {
			if pipelines[code], err = r.Device.NewPipeline(ctx, code); err != nil {
				other.Close()
				return nil, err
			}
			other.owned = append(other.owned, pipelines[code])
		}
		other.launches[i].dispatch.Pipeline = pipelines[code]
	}
	return other, nil
}

func (r *Replay) upload(ctx context.Context, data []byte) (device.Buffer, error) {
	buffer, err := r.Device.NewBuffer(int64(len(data)))
	if err != nil {
		return nil, err
	}
	r.owned = append(r.owned, buffer)
	_, err = r.Device.Run(ctx, device.Upload{To: buffer, Data: data})
	return buffer, err
}

// addCopy adds a step that puts data into a buffer from a copy on the device.
func (r *Replay) addCopy(ctx context.Context, steps []device.Step, to device.Buffer, data []byte) ([]device.Step, error) {
	from, err := r.upload(ctx, data)
	return append(steps, device.Copy{To: to, From: from, Size: int64(len(data))}), err
}

// Repeat says how to run a replay.
type Repeat struct {
	// Count is how many times to run all the launches, in one submission.
	Count int
	// EachLaunch times every dispatch on its own. Otherwise one span holds them
	// all, and a copy for each buffer that the host changed between two of them.
	EachLaunch bool
	// Before runs ahead of each repeat, once the inputs are restored, and is not timed.
	Before []device.Step
	// NoLaunches leaves the launches out, which shows what the rest of a repeat costs.
	NoLaunches bool
}

// RestoredBytes returns how much a repeat begins by copying.
func (r *Replay) RestoredBytes() (size int64) {
	for _, step := range r.restore {
		size += step.(device.Copy).Size
	}
	return size
}

// Run returns the spans of each repeat, one or one for each launch, and the
// time from submission to completion. A device without timestamps has no spans.
func (r *Replay) Run(ctx context.Context, repeat Repeat) (spans [][]time.Duration, wall time.Duration, err error) {
	once := append(append([]device.Step{}, r.restore...), repeat.Before...)
	var whole device.Timed
	for _, l := range r.launches {
		if repeat.NoLaunches {
			break
		}
		if repeat.EachLaunch {
			once = append(append(once, l.hostWrites...), device.Timed{l.dispatch})
		} else {
			whole = append(append(whole, l.hostWrites...), l.dispatch)
		}
	}
	if !repeat.EachLaunch || repeat.NoLaunches {
		once = append(once, whole)
	}
	var steps []device.Step
	for range repeat.Count {
		steps = append(steps, once...)
	}
	timing, err := r.Device.Run(ctx, steps...)
	if err != nil || len(timing.Spans) == 0 {
		return nil, timing.Wall, err
	}
	each := len(timing.Spans) / repeat.Count
	for i := range repeat.Count {
		spans = append(spans, timing.Spans[i*each:][:each])
	}
	return spans, timing.Wall, nil
}

// Close frees the replay's buffers and pipelines.
func (r *Replay) Close() {
	for _, object := range r.owned {
		object.Close()
	}
	r.owned = nil
}
