package machine

import (
	"math/bits"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
)

// A profile counts what subgroups (warps) do. Its steps are emitted only if Options.Profile
// asks for them, so no other run pays for it. docs/guides/profile.md states the rules.

// MemoryModel is what a profile assumes of a device's memory. Both are powers of two.
type MemoryModel struct{ SectorBytes, Banks int }

// InstructionClass names the unit that an instruction keeps busy.
type InstructionClass string

// The classes. The machine counts those of memory and of branches by itself.
const (
	IntegerInstruction  InstructionClass = "integer"
	FloatInstruction    InstructionClass = "float"
	SpecialInstruction  InstructionClass = "special"
	ConvertInstruction  InstructionClass = "convert"
	MatrixInstruction   InstructionClass = "matrix"
	SubgroupInstruction InstructionClass = "subgroup"
	BarrierInstruction  InstructionClass = "barrier"
	memoryInstruction   InstructionClass = "memory"
	atomicInstruction   InstructionClass = "atomic"
	branchInstruction   InstructionClass = "branch"
)

// Slow reports whether a class keeps its unit busy for several cycles.
func (c InstructionClass) Slow() bool { return c == SpecialInstruction || c == MatrixInstruction }

// Profile is what a launch cost. If it was sampled, the counts are scaled up to all of it.
// A site has an entry for each time that it was emitted.
type Profile struct {
	SubgroupSize int
	// Block is the size of the workgroups that ran. Counted of the Workgroups did.
	Block               [3]int
	Workgroups, Counted int64
	// These are the sizes of its memories.
	BufferBytes, WorkgroupBytes int64
	// Bytes is that of the Result.
	Bytes, Flops int64

	Instructions []InstructionCount
	Accesses     []AccessCount
	Branches     []BranchCount
}

// InstructionCount says how often a subgroup issued an instruction, and for how many lanes in all.
type InstructionCount struct {
	*Site
	Class         InstructionClass
	Issued, Lanes int64
}

// BranchCount says how many subgroups came to a branch, and in how many the lanes went different ways.
type BranchCount struct {
	*Site
	Executed, Divergent int64
	// Idle counts a lane for each instruction that it sat out because of this branch, and IdleSlow for those of them that are Slow.
	Idle, IdleSlow int64
}

// profilePlan lists what a program counts.
type profilePlan struct {
	MemoryModel
	blocks   []*countedBlock
	accesses []AccessCount
	branches []*Site
}

// countedBlock is the instructions of a straightLine, which all run for the same lanes.
type countedBlock struct {
	// instructions has the counts for one lane.
	instructions []InstructionCount
	total, slow  int64
}

// tally holds the counts of a worker, or their sum, in the order of the plan.
type tally struct {
	blocks   []struct{ subgroups, lanes int64 }
	accesses []AccessCount
	branches []BranchCount
	flops    int64
}

// profiler is a worker's part in a profile.
type profiler struct {
	tally
	// splits has, at the first lane of each subgroup, the branches that it has diverged at, outermost first.
	splits [][]divergence
	// lastLoads is by memory, and then like splits.
	lastLoads [][]lastLoad
	room      requestRoom
}

// divergence is a branch with the lanes of a subgroup that came to it.
type divergence struct {
	branch int
	lanes  laneSet
}

// laneSet has a bit for each lane of a subgroup.
type laneSet [maxProfiledLanes / 64]uint64

const (
	maxProfiledLanes = 128 // of a subgroup
	// maxProfiledSlots leaves room in 64 bits for what follows from the instructions of a launch, such as its bytes.
	maxProfiledSlots = 1 << 50
)

func setOf(members lanes, first int) (m laneSet) {
	for _, l := range members {
		i := int(l) - first
		m[i>>6] |= 1 << (i & 63)
	}
	return m
}

func (m laneSet) count() int { return bits.OnesCount64(m[0]) + bits.OnesCount64(m[1]) }

// stillOpen drops the divergences whose lanes have reconverged, or are not the ones that run now.
func stillOpen(splits []divergence, active laneSet) []divergence {
	for n := len(splits); n > 0; n-- {
		if m := splits[n-1].lanes; m != active && active[0]&^m[0]|active[1]&^m[1] == 0 {
			return splits[:n]
		}
	}
	return splits[:0]
}

// Profiling reports whether the launch is profiled, and so whether Issue is worth calling.
func (b *Builder) Profiling() bool { return b.profile != nil }

// Issue counts n instructions of a class at the current site.
func (b *Builder) Issue(class InstructionClass, n int) {
	if !b.Profiling() || n == 0 {
		return
	}
	if b.code.counted == nil {
		block, id := &countedBlock{}, len(b.profile.blocks)
		b.code.counted, b.profile.blocks = block, append(b.profile.blocks, block)
		b.emit(1, func(w *worker, ls lanes) { w.countBlock(id, block, ls) })
	}
	block := b.code.counted
	block.instructions = append(block.instructions, InstructionCount{Site: b.site, Class: class, Issued: int64(n)})
	if block.total += int64(n); class.Slow() {
		block.slow += int64(n)
	}
}

func (w *worker) countBlock(id int, block *countedBlock, ls lanes) {
	p, r := w.profiler, w.launch
	count := &p.blocks[id]
	if count.lanes += int64(len(ls)); w.full(ls) {
		count.subgroups += int64(len(ls) / r.invocations * ((r.invocations + r.subgroup - 1) / r.subgroup))
		return
	}
	w.countSubgroups(ls, func(members lanes, first, end int) {
		if count.subgroups++; len(members) == end-first {
			return
		}
		p.splits[first] = stillOpen(p.splits[first], setOf(members, first))
		active := len(members)
		for _, split := range slices.Backward(p.splits[first]) {
			branch, idle := &p.branches[split.branch], int64(split.lanes.count()-active)
			branch.Idle, branch.IdleSlow = branch.Idle+block.total*idle, branch.IdleSlow+block.slow*idle
			active = split.lanes.count()
		}
	})
}

// CountBranch counts a branch of the source on a condition or, with cases, on a selector as Switch takes it.
func (b *Builder) CountBranch(selector Reg, cases map[int64]int64) {
	if !b.Profiling() {
		return
	}
	b.Issue(branchInstruction, 1)
	id := len(b.profile.branches)
	b.profile.branches = append(b.profile.branches, b.site)
	b.emit(1, func(w *worker, ls lanes) {
		p, values := w.profiler, w.reg(selector).bits
		w.countSubgroups(ls, func(members lanes, first, _ int) {
			p.branches[id].Executed++
			lead := values[members[0]]
			parts := func(l uint16) bool {
				return values[l] != lead && (cases == nil || cases[int64(values[l])] != cases[int64(lead)])
			}
			if !slices.ContainsFunc(members, parts) {
				return
			}
			p.branches[id].Divergent++
			active := setOf(members, first)
			splits := stillOpen(p.splits[first], active)
			if n := len(splits); n == 0 || splits[n-1].branch != id { // a loop sheds lanes again and again
				splits = append(splits, divergence{id, active})
			}
			p.splits[first] = splits
		})
	})
}

// countSubgroups is wholeSubgroups for the profile, whose visits count as work.
func (w *worker) countSubgroups(ls lanes, visit func(members lanes, first, end int)) {
	const visitCost = 15
	visits := w.wholeSubgroups(ls, visit)
	w.work += visitCost * visits
}

func (p *profilePlan) newTally() tally {
	return tally{
		blocks:   make([]struct{ subgroups, lanes int64 }, len(p.blocks)),
		accesses: slices.Clone(p.accesses), branches: make([]BranchCount, len(p.branches)),
	}
}

// add adds another tally, with each of its counts scaled.
func (t *tally) add(other *tally, scaled func(int64) int64) {
	for i, b := range other.blocks {
		t.blocks[i].subgroups += scaled(b.subgroups)
		t.blocks[i].lanes += scaled(b.lanes)
	}
	for i, b := range other.branches {
		sum := &t.branches[i]
		sum.Executed, sum.Divergent, sum.Idle = sum.Executed+scaled(b.Executed), sum.Divergent+scaled(b.Divergent), sum.Idle+scaled(b.Idle)
		sum.IdleSlow += scaled(b.IdleSlow)
	}
	for i := range other.accesses {
		t.accesses[i].add(&other.accesses[i], scaled)
	}
	t.flops += scaled(other.flops)
}

// collectTallies moves what the workers have counted for some workgroups to the run's tally, as the counts of others.
func (r *launchRun) collectTallies(p *profilePlan, counted, standFor int64) {
	sum := p.newTally()
	for _, w := range r.workers {
		w.profiler.flops, w.flops = w.flops, 0
		sum.add(&w.profiler.tally, func(n int64) int64 { return n })
		w.profiler.tally = p.newTally()
	}
	var slots float64
	for i, block := range p.blocks {
		slots += float64(float64(block.total*int64(r.subgroup)) * float64(sum.blocks[i].subgroups))
	}
	if slots*float64(standFor)/float64(counted) > maxProfiledSlots {
		r.fail(diag.Errorf(r.entry.Pos, diag.Input, "the launch is too large for a profile, which counts up to 2^50 instructions of all lanes").Hint("give it a smaller grid"))
		return
	}
	r.tally.add(&sum, func(n int64) int64 {
		high, low := bits.Mul64(uint64(n), uint64(standFor))
		quotient, rest := bits.Div64(high, low, uint64(counted))
		return int64(quotient + 2*rest/uint64(counted))
	})
}

// profileOf returns the profile of a run that has ended.
func (r *launchRun) profileOf(p *program, result *Result) *Profile {
	t := &r.tally
	profile := &Profile{
		SubgroupSize: r.subgroup, Block: r.Block, Workgroups: r.groups, Counted: result.Checked, Bytes: result.Bytes, Flops: t.flops,
		Accesses: slices.DeleteFunc(t.accesses, func(a AccessCount) bool { return a.guessed && a.Requests == 0 }), Branches: t.branches,
	}
	for _, m := range p.memories {
		switch m.class {
		case workgroupMemory:
			profile.WorkgroupBytes += m.size
		case deviceMemory:
			profile.BufferBytes += m.size
		case hostMemory, privateMemory:
		}
	}
	for i, site := range p.profile.branches {
		profile.Branches[i].Site = site
	}
	for i, block := range p.profile.blocks {
		for _, c := range block.instructions {
			c.Issued, c.Lanes = c.Issued*t.blocks[i].subgroups, c.Issued*t.blocks[i].lanes
			profile.Instructions = append(profile.Instructions, c)
		}
	}
	return profile
}
