// Package loop rewrites loops that a target's driver would get wrong.
package loop

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// CarryResults makes every result of a loop a loop-carried value.
//
// Old lavapipe and SwiftShader go on evaluating a loop's test for invocations that have left the loop, with
// every load giving 0 and sometimes with the next iteration's carried values, and take their
// results from that evaluation. Only carried values keep what they were at the exit.
func CarryResults(k *core.Kernel) { rotateIf(k, computesResult) }

// RotateLoading leaves no load in a loop's test, from where a driver's CSE would make it a result of the loop.
func RotateLoading(k *core.Kernel) {
	rotateIf(k, func(test *core.Block) bool {
		return test.Contains(func(op *core.Op) bool { return op.Code == core.Load || op.Code == core.ReadParam })
	})
}

func rotateIf(k *core.Kernel, matches func(test *core.Block) bool) {
	k.Rewrite(func(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
		if op.Code != core.Loop || !matches(op.Blocks[0]) {
			return nil, false
		}
		return rotate(b, op), true
	})
}

// computesResult reports whether a loop has a result that is computed, and not just carried.
// What its test stores in private memory counts, since the driver promotes that to registers.
func computesResult(test *core.Block) bool {
	return slices.ContainsFunc(test.Yield[1:], func(v *core.Value) bool { return v.Def != nil }) ||
		test.Contains(func(op *core.Op) bool { return op.Code.Writes() && op.Mem.Space == core.Private })
}

// rotate moves a loop's test into its body, and carries the test's outcome to the next iteration.
func rotate(b *core.Builder, op *core.Op) []*core.Value {
	test, body := op.Blocks[0], op.Blocks[1]
	start := []*core.Value{b.Bool(true)}
	for _, result := range op.Results {
		v := b.Kernel.Const(result.Type.Elem(), 0)
		if result.Type.IsMatrix() {
			v = b.Emit(core.MatrixSplat, result.Type, v)
		}
		start = append(start, v)
	}
	outcome := b.NewBlock(core.Types(start)...).Args
	head := &core.Block{Args: slices.Concat(outcome, test.Args), Yield: slices.Clone(outcome)}
	iteration := b.Fill(&core.Block{Ops: test.Ops}, func() []*core.Value {
		stay := &core.Block{Yield: slices.Clone(test.Args)}
		step := &core.Op{Code: core.If, Args: []*core.Value{test.Yield[0]}, Blocks: []*core.Block{body, stay}}
		return slices.Concat(test.Yield, b.Append(step, core.Types(test.Args)...).Results)
	})
	rotated := &core.Op{Code: core.Loop, Args: slices.Concat(start, op.Args), Blocks: []*core.Block{head, iteration}}
	return b.Append(rotated, core.Types(op.Results)...).Results
}
