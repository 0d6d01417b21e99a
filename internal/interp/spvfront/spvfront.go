// Package spvfront is the machine's front end for SPIR-V, in both flavours. It binds
// ids to the machine's registers, and has one evaluator for each instruction.
//
// It shares no folding, rounding or rewriting with the compiler. The checks themselves are the machine's.
package spvfront

import (
	"context"
	"slices"
	"sync"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spv"
	"github.com/vkrun/vkrun/internal/value"
)

// Binary is a module with what messages need to point into it. It is safe for concurrent use.
type Binary struct {
	// Name stands for it in messages.
	Name string
	// Module has its specialization constants at their final values.
	Module *spv.Module
	// Source, unless nil, returns the source file that debug information names, or nil.
	// Without it, messages use the text that the binary holds, or else its disassembly.
	Source func(name string) *diag.File

	located   sync.Once
	positions *positions
}

// Slot is a descriptor.
type Slot struct{ Set, Binding int }

// Region is the part of a buffer that a descriptor or a kernel's pointer stands for.
type Region struct {
	// Name stands for it in messages, if the buffer has no name. Without either, the binary's name for it does.
	Name   string
	Buffer *value.Buffer
	// Offset and Size are in bytes. A Size of 0 reaches to the end.
	Offset, Size int64
}

// Argument is a parameter of an OpenCL kernel: a Region, the Bytes of a value, or so many LocalBytes of workgroup memory.
type Argument struct {
	Region
	Bytes      []byte
	LocalBytes int64
}

// Launch is one dispatch of an entry point.
type Launch struct {
	*Binary
	Entry       *spv.EntryPoint
	Grid, Block [3]int
	// Bindings has a Vulkan shader's buffers: one for a descriptor, or one for each element of an array of them.
	Bindings map[Slot][]Region
	Push     []byte
	Args     []Argument
	// Addressed has the buffers that physical pointers may point into, each once; see AddressOf. An entry may be nil.
	Addressed []*value.Buffer
	// OrderedAtomics makes every atomic acquire and release.
	OrderedAtomics bool
	// Worst, unless nil, makes the shader lose what it has not been promised.
	Worst *Worst
}

// AddressOf returns the device address of the first byte of Launch.Addressed[i].
func AddressOf(i int) uint64 { return uint64(i+1) << offsetBits }

// Options adjust a run. SPIR-V adds none to the machine's.
type Options = machine.Options

var (
	shaderHints = machine.Hints{
		OutOfBounds:          "guard the access with an if, or fit the grid and the workgroup size to the data",
		RaceInWorkgroup:      "put a barrier between the two, or make both atomic; for a buffer, it takes memoryBarrierBuffer() before barrier()",
		RaceAcrossWorkgroups: "no barrier orders two workgroups: give each its own elements, use two dispatches, or signal by an atomic with a memory barrier on either side",
		RaceOfScope:          "give both atomics the scope of the device",
		RaceInCache:          "declare the buffer coherent (or make the store available and the load visible), or another workgroup need not see the store",
		LaterWorkgroup:       "wait only for workgroups with lower ids, let the last one to arrive do the rest, or use two dispatches",
		Deadlock:             diag.Textf("see that locks and flags start at the right value%s, and that every path releases them", diag.Optional(" (%s)", diag.Flag("--arg"))),
		LockstepWait:         "do the locked work and the release inside the loop that takes the lock, or let one lane of each subgroup take it",
		Divergence:           "move it out of the branch or the loop that only some invocations take, and before any early return",
		TooManyRecords:       "print from fewer invocations",
	}
	kernelRaceInWorkgroup      = "put a barrier between the two that fences this memory (__syncthreads, or barrier with its flag), or make both atomic"
	kernelRaceAcrossWorkgroups = "no barrier orders two workgroups: give each its own elements, use two launches, or signal by an atomic with a fence of the device's scope on either side"
)

// Run interprets a launch, and leaves in its buffers what a device should.
// Faults of the shader are no error: they are the result's findings.
func Run(ctx context.Context, l Launch, o Options) (*machine.Result, error) {
	t := newTranslator(&l)
	program := machine.Program{
		Entry: t.siteOf(l.Module.Definition(l.Entry.Function)), Build: t.entry,
		Hints: shaderHints, Rules: machine.Rules{PoisonIsValue: true, SameValueRaces: true},
	}
	if l.Module.OpenCL {
		program.Hints.RaceInWorkgroup, program.Hints.RaceAcrossWorkgroups = kernelRaceInWorkgroup, kernelRaceAcrossWorkgroups
	}
	o.IndexBits = 64
	result, err := machine.Run(ctx, program, l.Grid, l.Block, o)
	if err == nil {
		result.Executed, result.Findings = t.executed(), withoutRepeats(result.Findings)
	}
	return result, err
}

// withoutRepeats keeps one race for each pair of places and each memory. A line of a source is many instructions.
func withoutRepeats(findings []*diag.Diagnostic) []*diag.Diagnostic {
	type race struct {
		at, with diag.Pos
		memory   string
	}
	seen := map[race]bool{}
	return slices.DeleteFunc(findings, func(d *diag.Diagnostic) bool {
		if d.Kind != diag.DataRace {
			return false
		}
		key := race{d.Pos, d.Notes[0].Pos, d.Subject}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
