package fuzz

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/reduce"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/trial"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/safefile"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/verdict"
)

// Each failure is reduced and saved as one file that runs as it is, also as a test. Failures that reduce to the
// same ops, errors with the same message and driver crashes at the same place are merged. A file's name follows from
// that, so shards that share --out merge theirs too. No file is ever replaced: if one of that name no longer fails in
// the same way, the finding is saved as NAME-2.mlir.

// Finding is a failure, with all the others that reduce to the same ops.
type Finding struct {
	Kind verdict.Outcome `json:"kind"`
	// File is a test that stands alone, and Flags are those that it cannot hold.
	File  string   `json:"file"`
	Flags []string `json:"flags"`
	// Pass is the one of --passes that has failed.
	Pass string `json:"pass,omitempty"`
	// Seed is that of the first kernel that failed so, and Count says how many did.
	Seed  uint64 `json:"seed"`
	Count int    `json:"count"`
	// Ops are the ops of the file, less those that nearly every kernel has.
	Ops    []string `json:"ops"`
	Detail string   `json:"detail"`

	// text is empty if File is there already.
	key, text string
}

// scaffolding lists the ops that bring values in and out.
var scaffolding = []mlir.Code{
	mlir.BuiltinModule, mlir.GPUModule, mlir.GPUFunc, mlir.GPUReturn, mlir.GPUGlobalID, mlir.GPUThreadID,
	mlir.ArithConstant, mlir.IndexConstant, mlir.MemRefLoad, mlir.MemRefStore, mlir.SCFYield,
	mlir.FuncFunc, mlir.FuncReturn, mlir.AffineLoad, mlir.AffineStore, mlir.AffineYield,
}

// plumbing lists the ops that mostly just address, pack and unpack those values.
var plumbing = []mlir.Code{
	mlir.ArithAddI, mlir.ArithMulI, mlir.ArithRemUI, mlir.ArithExtSI, mlir.ArithExtUI, mlir.ArithTruncI,
	mlir.VectorLoad, mlir.VectorExtract, mlir.VectorFromElements, mlir.ComplexCreate, mlir.ComplexRe, mlir.ComplexIm,
}

// essentialOps names the ops of a reduced test that are most likely at fault.
func essentialOps(m *mlir.Module) []string {
	names := []string{}
	for _, ignored := range [][]mlir.Code{slices.Concat(scaffolding, plumbing), scaffolding} {
		for op := range m.Op.Walk() {
			if !slices.Contains(ignored, op.Code) {
				names = append(names, op.Name())
			}
		}
		if len(names) > 0 {
			break
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func toldByMessage(result trial.Result) bool {
	return result.Outcome == verdict.Refused || result.Outcome == verdict.Crash && result.Cause != "" || result.BadPass != nil && !result.BadPass.LeftIR
}

// keyOf is equal for duplicates.
func keyOf(result trial.Result, ops []string) string {
	if toldByMessage(result) {
		ops = nil
	}
	if result.BadPass != nil { // what a loop nest computes hardly matters to a pass
		ops = slices.DeleteFunc(slices.Clone(ops), func(op string) bool { return strings.HasPrefix(op, "arith.") })
	}
	return fmt.Sprint(result.Outcome, result.Cause, ops)
}

// reduce makes a finding of a failure. If ctx ends, it is the smallest so far.
func (c *campaign) reduce(ctx context.Context, run trial.Runner, seed uint64, result trial.Result) (*Finding, error) {
	test, err := c.Test(seed)
	if err != nil {
		return nil, err
	}
	if c.ReduceTime > 0 {
		limited, cancel := context.WithTimeout(ctx, c.ReduceTime)
		defer cancel()
		// A failure that does not come again, or that an empty kernel has too, is kept whole.
		if r, err := reduce.New(limited, test, run); err == nil && r.Result.Same(result) && r.Vet(limited) == nil {
			_ = r.Reduce(limited) // whatever ends it, the best so far is good
			test, result = r.Best, r.Result
		}
	}
	outside := test.Outside
	outside.Timeout = 0 // it is the campaign's own bound
	f := &Finding{Kind: result.Outcome, Flags: append([]string{}, outside.Words()...), Seed: seed, Count: 1, Ops: essentialOps(test.Module), Detail: result.Detail}
	f.key = keyOf(result, f.Ops)
	// The name follows from the key, so that shards with one folder merge their duplicates too.
	hash := sha256.Sum256([]byte(f.key))
	f.File = filepath.Join(c.Dir, fmt.Sprintf("%s-%x.mlir", f.Kind, hash[:4]))
	how := string(f.Kind)
	if result.BadPass != nil {
		f.Pass, how = result.BadPass.Name, fmt.Sprintf("%s after --passes %s", how, strconv.Quote(outside.Passes))
	}
	f.text = test.Text() + fmt.Sprintf("// Found by vkrun fuzz at seed %d, as a %s.\n", seed, how)
	c.mu.Lock()
	isNew := c.known(f.key) == nil
	c.mu.Unlock()
	if isNew {
		f.adoptSaved(ctx, run, result, test.Outside)
	}
	return f, nil
}

// adoptSaved lets a file of the finding's name stand for it, if that still fails in the same way.
func (f *Finding) adoptSaved(ctx context.Context, run trial.Runner, result trial.Result, given spec.Spec) {
	for n := 1; ctx.Err() == nil; n++ {
		path := safefile.Numbered(f.File, n)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return
		}
		src, err := load.File(path)
		if err != nil {
			continue
		}
		if src.Text == f.text {
			return
		}
		if again, err := run(ctx, src, given); err == nil && again.Same(result) {
			f.File, f.Detail, f.text = path, again.Detail, ""
			return
		}
	}
}

// known returns the finding with a key, or nil. The caller holds the lock.
func (c *campaign) known(key string) *Finding {
	if i := slices.IndexFunc(c.report.Findings, func(f *Finding) bool { return f.key == key }); i >= 0 {
		return c.report.Findings[i]
	}
	return nil
}

// keep saves a finding, unless it is a duplicate. It replaces no file, since someone may have edited that.
func (c *campaign) keep(f *Finding) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.known(f.key); known != nil {
		known.Count++
		return nil
	}
	if f.text != "" {
		err := os.MkdirAll(c.Dir, 0o755)
		if err == nil {
			f.File, err = safefile.Create(f.File, []byte(f.text))
		}
		if err != nil {
			return fmt.Errorf("seed %d fails, and cannot be saved: %w", f.Seed, err)
		}
		f.Detail = strings.ReplaceAll(f.Detail, fmt.Sprintf("seed-%d.mlir", f.Seed), f.File)
	}
	if c.report.Findings = append(c.report.Findings, f); c.Found != nil {
		c.Found(f)
	}
	return nil
}
