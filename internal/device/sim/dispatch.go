package sim

import (
	"cmp"
	"context"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/interp/spvfront"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/value"
)

// memories gives each buffer of one dispatch the interpreter's form.
type memories map[device.Buffer]*value.Buffer

func (m memories) of(b device.Buffer, name string) *value.Buffer {
	if m[b] == nil {
		m[b] = &value.Buffer{Name: name, Data: bytesOf(b)}
	}
	return m[b]
}

func (m memories) region(b device.Binding) spvfront.Region {
	return spvfront.Region{Name: b.Name, Buffer: m.of(b.Buffer, b.Name), Offset: b.Offset, Size: b.Size}
}

// dispatch interprets a dispatch, and adds what it finds to an outcome.
func (d *simDevice) dispatch(ctx context.Context, outcome *device.Outcome, s device.Dispatch) error {
	p, buffers := s.Pipeline.(*pipeline), memories{}
	k, checks := p.code.Kernel, s.Checks
	l := spvfront.Launch{Binary: p.binary, Entry: p.entry, Grid: [3]int{int(s.Grid[0]), int(s.Grid[1]), int(s.Grid[2])}, Block: cmp.Or(p.entry.Block, k.Block)}
	if l.OrderedAtomics = p.code.OrderedAtomics; p.binary.Module.OpenCL {
		for _, arg := range s.Arguments(k) {
			if l.Args = append(l.Args, spvfront.Argument{Bytes: arg.Bytes, LocalBytes: arg.LocalBytes}); arg.Buffer != nil {
				l.Args[len(l.Args)-1].Region = buffers.region(arg.Binding)
			}
		}
	} else {
		l.Push, l.Bindings = s.PushConstants(k), map[spvfront.Slot][]spvfront.Region{}
		for i, slot := range k.Slots() {
			l.Bindings[spvfront.Slot(slot)] = append(l.Bindings[spvfront.Slot(slot)], buffers.region(s.Bindings[i]))
		}
	}
	for _, b := range s.Addressed {
		number := b.(*buffer).number
		l.Addressed = append(l.Addressed, make([]*value.Buffer, max(number+1-len(l.Addressed), 0))...)
		l.Addressed[number] = buffers.of(b, "")
	}
	options := spvfront.Options{
		SubgroupSize: cmp.Or(k.SubgroupSize, checks.SubgroupSize, d.info.Target.Subgroup.Size), ExactFMA: checks.Variant == 0 || checks.FusedFMA,
		Budget: checks.Budget, Seed: checks.Seed, Only: checks.Only, MaxWork: checks.MaxWork, Variant: checks.Variant, Allowed: checks.Allowed,
		Generated: checks.Generated, Profile: checks.Profile, Reserve: memlimit.Reserve,
	}
	if w, ok := parseWorst(d.info.Selector); ok && !p.binary.Module.OpenCL {
		w.apply(&l, &options, k, checks)
	}
	result, err := spvfront.Run(ctx, l, options)
	if err != nil {
		return err
	}
	outcome.Findings, outcome.Warnings = append(outcome.Findings, result.Findings...), append(outcome.Warnings, result.Warnings...)
	outcome.OutsideDomain = outcome.OutsideDomain || result.OutsideDomain
	outcome.Sampled = outcome.Sampled || result.Checked < result.Workgroups
	outcome.Profile = result.Profile
	outcome.Open = func(b device.Buffer, at int64) bool {
		_, certainty := result.Outcome(buffers[b]).At(int(at))
		return certainty == machine.Unbounded
	}
	return nil
}
