// Package selftest runs a built-in suite on a device, and finds out for each failure
// who is to blame and which workarounds mend it. Its report holds nothing about the user.
package selftest

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/trial"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/target"
)

// Options say how to run the tests.
type Options struct {
	// Spec has the device and the workarounds, and Target is that device's.
	Spec   spec.Spec
	Target *target.Target
	// Time bounds the whole. Its last quarter is kept for the failures.
	Time time.Duration
	// Runners run kernels side by side.
	Runners []trial.Runner
	// Progress is called after each test, by one goroutine at a time.
	Progress func(done, total int64)
}

// leastTimeout is more than a kernel should need, and lets a hang be reported within the whole's time.
const leastTimeout = 15 * time.Second

// Run runs the tests. If ctx ends, the report has what was found until then.
func Run(ctx context.Context, tests []Test, opts Options) (*Report, error) {
	start := time.Now()
	limited, cancel := context.WithTimeout(ctx, opts.Time)
	defer cancel()
	first, cancelFirst := context.WithTimeout(limited, opts.Time*3/4)
	defer cancelFirst()

	results := make([]trial.Result, len(tests))
	var mu sync.Mutex
	var done int64
	err := each(first, opts.Runners, len(tests), func(ctx context.Context, run trial.Runner, i int) error {
		result, err := run(ctx, tests[i].Source, opts.flagsFor(tests[i]))
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			results[i], done = result, done+1
			opts.Progress(done, int64(len(tests)))
		}
		return err
	})
	if err != nil {
		return nil, err
	}

	report, searches := newReport(opts), []*search{}
	for i, test := range tests {
		if failure := report.add(test, opts.flagsFor(test), results[i]); failure != nil {
			searches = append(searches, &search{Options: &opts, test: test, failure: failure})
		}
	}
	// Every failure is tried with all workarounds before any is narrowed down.
	for _, step := range []func(*search, context.Context, trial.Runner) error{(*search).tryAll, (*search).narrow} {
		if err := each(limited, opts.Runners, len(searches), func(ctx context.Context, run trial.Runner, i int) error {
			return step(searches[i], ctx, run)
		}); err != nil {
			return nil, err
		}
	}
	report.Seconds = time.Since(start).Seconds()
	report.conclude()
	return report, nil
}

func (o *Options) flagsFor(test Test) spec.Spec {
	return test.Spec.With(spec.Spec{Timeout: max(leastTimeout, o.Time/4)}, o.Spec)
}

// each does the jobs from 0 to n on the runners, until ctx ends. That is no error.
func each(ctx context.Context, runners []trial.Runner, n int, job func(context.Context, trial.Runner, int) error) error {
	jobs := make(chan int, n)
	for i := range n {
		jobs <- i
	}
	close(jobs)
	group, running := errgroup.WithContext(ctx)
	for _, run := range runners {
		group.Go(func() error {
			for i := range jobs {
				if running.Err() != nil {
					break
				}
				if err := job(running, run, i); err != nil && ctx.Err() == nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
