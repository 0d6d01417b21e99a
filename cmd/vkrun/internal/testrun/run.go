package testrun

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/pool"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/shard"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/source"
)

// hangMargin is how long after its --timeout a test is taken to hang in the driver.
const hangMargin = 10 * time.Second

// Options say how to run a suite.
type Options struct {
	// Program is how to call vkrun, for the commands that repeat failures.
	Program string
	// Worker is a command that calls Serve.
	Worker []string
	Jobs   int
	// Flags are the engine's, for every test. They win over a file's own.
	Flags []string
	Shard shard.Shard
	// Finished is called as each test ends. An error stops the run.
	Finished func(Result) error
}

// A request asks a worker to run one test.
type request struct {
	Path  string
	Flags []string
}

type reply struct {
	Result Result
	Device Device
	// NoDevice is set when the suite's device cannot be opened.
	NoDevice *failure
}

// failure is a diagnostic without a position.
type failure struct {
	Kind    diag.Kind
	Message string
	Hints   []string
}

// Share returns the tests that belong to a shard.
func Share(tests []string, s shard.Shard) []string {
	var own []string
	for i, test := range tests {
		if s.Owns(i) {
			own = append(own, test)
		}
	}
	return own
}

// Run runs a shard's share of the tests that Find returned. An error means that the
// suite could not be run; a failed test is in the report.
func Run(ctx context.Context, tests []string, opts Options) (*Report, error) {
	began := time.Now()
	own := Share(tests, opts.Shard)
	suite := &Report{Suite: fingerprint(tests), Total: len(tests), Shard: opts.Shard, Tests: []Result{}}
	started := map[string]time.Time{}
	requests := func(yield func(request) bool) {
		for _, path := range own {
			started[path] = time.Now()
			if !yield(request{path, opts.Flags}) {
				return
			}
		}
	}
	var devices, apis []string
	workers := pool.Options{Command: opts.Worker, Workers: min(opts.Jobs, len(own)), Limit: engine.DefaultTimeout + hangMargin}
	err := pool.Run(ctx, workers, requests, func(r request, answer reply, err error) error {
		if f := answer.NoDevice; f != nil && len(devices) == 0 {
			return &diag.Diagnostic{Kind: f.Kind, Message: f.Message, Hints: f.Hints}
		}
		if d := answer.Device; d.Name != "" && !slices.Contains(devices, d.Name) {
			devices, apis = append(devices, d.Name), append(apis, d.API)
		}
		result := answer.Result
		if lost, ok := errors.AsType[*pool.LostError](err); ok {
			result = Result{Status: Fail, Reason: lost.Reason, Detail: strings.TrimSpace(lost.Log)}
		}
		result.Name, result.Seconds = filepath.ToSlash(r.Path), time.Since(started[r.Path]).Seconds()
		if result.Status == Fail {
			result.Command = repeatCommand(opts, r.Path)
		}
		suite.Tests = append(suite.Tests, result)
		return opts.Finished(result)
	})
	if ctx.Err() != nil {
		return nil, fmt.Errorf("interrupted after %d of %d tests", len(suite.Tests), len(own))
	}
	if err != nil {
		return nil, err
	}
	suite.Device, suite.Seconds = Device{distinct(devices), distinct(apis)}, time.Since(began).Seconds()
	suite.tally()
	return suite, nil
}

func repeatCommand(opts Options, path string) string {
	if strings.HasPrefix(path, "-") {
		path = "." + string(filepath.Separator) + path
	}
	return source.Join(append([]string{opts.Program, "test", path}, opts.Flags...))
}
