// Package fuzz runs generated kernels on a device, holds each against the
// reference, and reduces and saves those that fail. With --passes it does
// the same for host programs and what the passes make of them.
package fuzz

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/fuzz/generate"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/fuzz/program"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/reduce"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/shard"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/trial"
	"github.com/vkrun/vkrun/internal/device/sim"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/verdict"
)

// Options describe a campaign. Kernel i of it has the seed Seed+i.
type Options struct {
	Seed uint64
	// Count is the number of kernels of all shards together, and Time bounds generating, running and reducing them. Zero is no limit.
	Count int
	Time  time.Duration
	Shard shard.Shard
	// MaxFindings ends the campaign once so many different failures are known.
	MaxFindings int
	// ReduceTime bounds the reduction of each failure.
	ReduceTime time.Duration
	// Dir gets a file for each finding.
	Dir string

	// Kernels has the size, the features and the types of host programs too.
	Kernels generate.Options
	// Spec holds the caller's flags, which win over each kernel's own.
	Spec spec.Spec
	// Vary runs each kernel at a random level and with random capabilities hidden.
	Vary bool
	// Runners run the kernels side by side.
	Runners []trial.Runner
	// Progress is called after each kernel, and Found for each new finding; never at the same time.
	Progress func(*Report)
	Found    func(*Finding)
}

// hideable lists the capabilities whose absence the compiler makes up for.
var hideable = [][]string{
	{"Int8"}, {"Int16"}, {"Int64"}, {"Float16"}, {"StorageBuffer8BitAccess"}, {"StorageBuffer16BitAccess"},
	{"GroupNonUniformArithmetic", "GroupNonUniformClustered"}, {"GroupNonUniformShuffle", "GroupNonUniformShuffleRelative"},
	{"CooperativeMatrixKHR"}, {"DotProduct"},
}

// strict takes the lack of a hideable capability for a failure of the compiler, and not for a reason to skip.
func strict(run trial.Runner) trial.Runner {
	return func(ctx context.Context, src load.Source, given spec.Spec) (trial.Result, error) {
		result, err := run(ctx, src, given)
		named := func(name string) bool { return strings.Contains(result.Cause, "capability "+name+",") }
		if result.Outcome == verdict.Lacking && slices.ContainsFunc(slices.Concat(hideable...), named) {
			result.Outcome = verdict.Refused
		}
		return result, err
	}
}

// kernelTimeout is far more than any generated kernel needs.
const kernelTimeout = 30 * time.Second

// Kernel returns the source of a seed, and all its flags.
func (o *Options) Kernel(seed uint64) (load.Source, spec.Spec) {
	src := load.Source{Name: fmt.Sprintf("seed-%d.mlir", seed)}
	if o.Spec.Passes != "" {
		var own spec.Spec
		src.Text, own = program.New(seed, program.Options{Size: o.Kernels.Size, Features: o.Kernels.Features, Types: o.Kernels.Types})
		return src, own.With(spec.Spec{Timeout: kernelTimeout}, o.Spec)
	}
	kernels, own := o.Kernels, spec.Spec{Check: spec.Some(spec.CheckFull), Timeout: kernelTimeout}
	if o.Vary {
		random := rand.New(rand.NewPCG(seed, 1))
		own.Level = spec.Some([]int{0, 1, 1, 2}[random.IntN(4)])
		for odds, i := []int{0, 1, 2, 4}[random.IntN(4)], 0; i < len(hideable); i++ {
			if random.IntN(4) < odds {
				own.Without = append(own.Without, hideable[i]...)
			}
		}
	}
	kernels.NoWideAtomics = kernels.NoWideAtomics || slices.Contains(own.Without, "Int64")
	kernel := generate.New(seed, kernels)
	if src.Text = kernel.Text; kernel.Spec.Level.Given {
		own.Level = kernel.Spec.Level
	}
	all := kernel.Spec.With(own, o.Spec)
	if sim.IsWorst(all.Selector()) { // few kernels would fit four buffers
		all.Device = spec.Some(sim.Seeded(all.Selector(), seed, true))
	}
	return src, all
}

// Test returns the kernel of a seed as a test that can be printed and reduced.
func (o *Options) Test(seed uint64) (*reduce.Test, error) {
	src, all := o.Kernel(seed)
	return reduce.Load(src, all, false)
}

type campaign struct {
	Options
	mu      sync.Mutex
	next    int
	report  *Report
	covered [mlir.NumCodes]bool
}

// Run runs a campaign. If ctx ends, it returns what was found until then, with the error.
func Run(ctx context.Context, opts Options) (*Report, error) {
	c, start := &campaign{Options: opts, report: newReport(opts)}, time.Now()
	limited := ctx
	if opts.Time > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, opts.Time)
		defer cancel()
	}
	group, limited := errgroup.WithContext(limited)
	for _, run := range opts.Runners {
		if opts.Vary {
			run = strict(run)
		}
		group.Go(func() error {
			for seed, ok := c.nextSeed(); ok && limited.Err() == nil; seed, ok = c.nextSeed() {
				if err := c.try(limited, run, seed); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := errors.Join(group.Wait(), ctx.Err())
	c.report.finish(c.covered, opts.Spec.Passes == "", time.Since(start), err == nil)
	return c.report, err
}

func (c *campaign) nextSeed() (seed uint64, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for !c.Shard.Owns(c.next) {
		c.next++
	}
	if c.Count > 0 && c.next >= c.Count || len(c.report.Findings) >= c.MaxFindings {
		return 0, false
	}
	c.next++
	return c.Seed + uint64(c.next-1), true
}

// try runs one kernel. One that the end of ctx cuts short is not counted, but a failure is always saved.
func (c *campaign) try(ctx context.Context, run trial.Runner, seed uint64) error {
	src, all := c.Kernel(seed)
	result, err := run(ctx, src, all)
	switch {
	case err != nil && ctx.Err() == nil:
		return err
	case err != nil:
		c.mu.Lock()
		defer c.mu.Unlock()
		c.report.Unfinished = append(c.report.Unfinished, seed)
		return nil // Run reports why ctx ended
	case !c.count(result):
		return nil
	}
	finding, err := c.reduce(ctx, run, seed, result)
	if err != nil {
		return err
	}
	return c.keep(finding)
}

// count adds a result to the report, and reports whether it may be a new failure.
func (c *campaign) count(result trial.Result) (mayBeNew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.report
	switch r.Kernels++; {
	case result.Outcome == verdict.Passed && result.Unchanged:
		r.Skipped["no pass changes it"]++
	case result.Outcome == verdict.Passed:
		r.Passed++
		for _, code := range result.Ops {
			c.covered[code] = true
		}
	case result.Outcome.ChecksNothing():
		r.Skipped[result.Cause]++
	default:
		r.Failed++
		// An error's message tells it from others. A mismatch shows what it is only once it is small.
		known := c.known(keyOf(result, nil))
		if mayBeNew = known == nil || !toldByMessage(result); !mayBeNew {
			known.Count++
		}
	}
	if c.Progress != nil {
		c.Progress(r)
	}
	return mayBeNew
}
