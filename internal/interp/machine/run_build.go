package machine

import (
	"context"

	"github.com/vkrun/vkrun/internal/diag"
)

// packedLanes is the size of a batch of small workgroups that do not cooperate.
const packedLanes = 256

func (r *launchRun) build(ctx context.Context, source Program) *program {
	b := newBuilder(ctx, source, r, uint(r.options.IndexBits), r.options.Reserve)
	r.measure(b)
	if model := r.options.Profile; model != nil {
		if b.profile = new(profilePlan{MemoryModel: *model}); r.subgroup > maxProfiledLanes {
			b.Refuse("a profile takes subgroups of up to %d lanes", maxProfiledLanes)
		}
	}
	b.run = b.collect(func() { source.Build(b) })
	b.site = r.entry

	var private, shared int64
	for _, m := range b.memories {
		for _, s := range b.memOps {
			if s.memory == m || s.memory == nil && m.untyped {
				m.shift = min(m.shift, sizeShift(s.size))
			}
			if s.memory == m || s.memory == nil {
				m.use.add(s)
			}
		}
		r.allowRaces(m)
		switch m.class {
		case workgroupMemory:
			shared += m.footprint()
		case privateMemory:
			private, m.inRegisters = private+m.footprint(), m.fitsRegisters(b.memOps)
		case hostMemory, deviceMemory:
		}
	}
	size := int64(r.invocations)
	if bytes := shared + private*size; bytes > maxScratchBytes {
		b.Refuse("a workgroup needs %d bytes of workgroup and private memory; the reference holds %d MiB", bytes, maxScratchBytes>>20)
	}
	if words := int64(b.registers) * size; words > maxLaneWords {
		b.Refuse("a workgroup holds %d scalars at once; the reference takes %d", words, maxLaneWords)
	}
	r.groupsPerBatch = 1
	if !r.cooperative {
		const cacheBytes = 1 << 22
		room := min(packedLanes, cacheBytes/(8*int64(b.registers)+private+1))
		r.groupsPerBatch = max(min(room/size, r.groups), 1)
	}
	r.batches = (r.groups + r.groupsPerBatch - 1) / r.groupsPerBatch
	b.width = int(r.groupsPerBatch * size)
	// All the workers together hold no more than one may.
	r.room = int(max(maxLaneWords/(int64(b.registers*b.width)+(shared+private*int64(b.width))/8+1), 1))
	return b.program
}

// allowRaces prepares a memory for data races, if the caller allows them. Whatever is read from
// it may then depend on the schedule; certainty drops that taint if nothing did race.
func (r *launchRun) allowRaces(m *memory) {
	shared := m.class == workgroupMemory || m.class == deviceMemory && m.written
	if !shared || !m.use.plain || r.options.Allowed == nil || !r.options.Allowed(diag.DataRace, m.name) {
		return
	}
	m.racy, r.racy, r.observes, r.cooperative = true, true, true, true
	if r.options.Variant == 0 {
		m.raceTaint = atomicOrder
	}
}
