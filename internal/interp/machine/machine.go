// Package machine interprets GPU programs on the CPU, and checks them while it
// does. It knows no source language: a front end describes a program to a
// [Builder], and [Run] or [RunHost] executes it.
//
// The builder turns each operation into a step: a closure that loops over the
// active lanes of a batch. A lane is one invocation. A batch is one workgroup,
// or several if the kernel has no way to tell. Batches are spread over the
// cores. A host function is the same machine with one lane.
//
// Values live in registers of one scalar a lane. Beside its bits, a scalar
// carries a bound on the error that a conforming device may have in it, and a
// taint if it is undefined or if devices may disagree about it. Shadow memory
// keeps the same for each element, and the accesses that the happens-before
// race detector needs. docs/reference/checking.md states the rules.
//
// The machine shares no code with the compiler, so that a mistake in one shows
// up against the other.
package machine

import (
	"context"
	"errors"
	"time"

	"github.com/vkrun/vkrun/internal/diag"
)

// The limits of the interpreter. Past one it refuses, and names the limit.
const (
	// maxInvocations bounds the invocations of a workgroup.
	maxInvocations = 1 << laneBits
	// maxRecords bounds what prints and assertions report in one launch.
	maxRecords = 1 << 20
	// MaxScalarText bounds the bytes that a Statement may print for one scalar.
	MaxScalarText = 4096
	// MaxTraceLines bounds a trace; the rest is left out.
	MaxTraceLines = 100_000
	// MaxHostBytes bounds the memory that a host function holds at one time.
	MaxHostBytes = 16 << 30
	// MaxCallDepth bounds recursion on the host.
	MaxCallDepth = 10_000

	maxLevels       = 250_000 // calls and regions, one inside the other
	maxLaunchLanes  = 1 << 48 // invocations of a launch
	maxSteps        = 1 << 22 // of a program, whose vectors are scalarized
	maxScalars      = 1 << 26 // in all the values of a program
	maxLaneWords    = 1 << 28 // registers times lanes
	maxScratchBytes = 1 << 26 // workgroup and private memory of one workgroup
)

// Site is a place in the source. Sites are told apart by their addresses.
type Site struct {
	Pos diag.Pos
	// Name is what messages call the op or the instruction there.
	Name string
	// Order ranks sites as the source does. A data race is reported at the later of its two.
	Order int
}

// Program is what a front end hands to the machine.
type Program struct {
	// Entry is the site of the kernel or the host function.
	Entry *Site
	// Build emits its code. It is called once.
	Build func(*Builder)
	Hints Hints
	Rules Rules
}

// Rules are the points in which source languages differ.
type Rules struct {
	// PoisonIsValue says that poison stands for some value, so that an and with zero or an or with ones drops it.
	PoisonIsValue bool
	// SameValueRaces makes a warning of unordered stores of one value.
	SameValueRaces bool
}

// Hints say, in the words of the source language, how to fix what a message reports.
type Hints struct {
	OutOfBounds          string // an index outside its dimension, in a kernel
	RaceInWorkgroup      string // a data race between invocations of one workgroup
	RaceAcrossWorkgroups string
	RaceOfScope          string    // a data race between atomics, of which one is for its workgroup only
	RaceInCache          string    // a data race of accesses that are ordered, but not coherent
	RaceOnHost           string    // a data race with an async op
	RaceInLoop           string    // a data race between iterations
	LaterWorkgroup       string    // a wait for a workgroup that may never start
	LockstepWait         string    // a wait for a lane of the same subgroup
	Deadlock             diag.Text // any other wait that does not end
	Divergence           string    // a barrier or a collective that only some invocations reach
	VaryingSize          string    // an allocation that is too large to differ between invocations
	TooManyRecords       string    // a launch that prints more than the log holds
	Recursion            string    // calls that nest too deeply
}

// Options adjust a run. The zero value checks everything.
type Options struct {
	// IndexBits is the width of value.Index; 0 means 32.
	IndexBits int
	// ExactFMA holds [FMA] to one rounding. Vulkan allows two.
	ExactFMA bool
	// SubgroupSize is the lanes of a subgroup; 0 means 32.
	SubgroupSize int
	// Lanes, unless nil, has the linear id of the invocation in each lane of a workgroup.
	Lanes []int
	// Budget, if not 0, is about how much processor time to spend; a launch
	// that needs more is checked on a sample of its workgroups, unless they
	// communicate. Work is counted, not timed, so the sample is repeatable.
	Budget time.Duration
	// Seed picks the sample.
	Seed uint64
	// Only, unless nil, lists the workgroups to run, by linear id, in place of a sample. Their neighbours may run too.
	Only []int64
	// MaxWork, if not 0, is the counted processor time past which the run ends with ErrWorkLimit.
	MaxWork time.Duration
	// Variant, if not 0, runs the launch as one conforming device might: each choice that a device has,
	// of a rounding, of the order of a sum or of a schedule, is made by this number. Values then carry no error bounds.
	Variant int
	// CountRounding makes the error bounds cover the distance to the result in exact arithmetic too.
	CountRounding bool
	// Accumulate makes the run start from the error bounds that its inputs carry; see [CarryBounds].
	Accumulate bool
	// Generated says that the user did not choose the inputs. To leave a [Domain] is then only a warning.
	Generated bool
	// Allowed, unless nil, tells the findings that the caller will not stop at. They are reported
	// all the same, and what they leave open is tainted. The subject is that of the diagnostic.
	Allowed func(kind diag.Kind, subject string) bool
	// Progress is called now and then, never concurrently, with the workgroups
	// checked so far and the number that will be.
	Progress func(done, total int64)
	// Trace is the global id of an invocation whose values are to be listed.
	Trace *[3]int
	// Profile, unless nil, fills Result.Profile. The sample is then an even one, and only one schedule is tried.
	Profile *MemoryModel
	// Workers is the number of cores to use; 0 means all.
	Workers int
	// Reserve, unless nil, may refuse an allocation.
	Reserve Reserver
}

// ErrWorkLimit ends a run that needs more than Options.MaxWork.
var ErrWorkLimit = errors.New("the launch needs more work than it was allowed")

// TimeoutError says where the interpreter was when its context ended.
type TimeoutError struct {
	Pos diag.Pos
	// Err is the context's error.
	Err error
}

func (e *TimeoutError) Error() string {
	if errors.Is(e.Err, context.DeadlineExceeded) {
		return "the reference was still running here when the time was up"
	}
	return "the reference was interrupted here"
}

func (e *TimeoutError) Unwrap() error { return e.Err }
