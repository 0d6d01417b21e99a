package mlirfront

import (
	"context"
	"io"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/value"
)

// Host is what a host function needs from outside. An error from any of them
// ends the run, and RunHost returns it as it is.
type Host struct {
	// Stdout takes what vector.print writes.
	Stdout io.Writer
	// Launch runs a kernel, leaves its results in the buffers, and passes each to machine.Carry.
	Launch func(ctx context.Context, site *mlir.Op, l Launch) error
	// Call runs a function that the module only declares.
	Call func(ctx context.Context, site *mlir.Op, name string, args []value.Value) ([]value.Value, error)
	// Effect tells what such a function does with its arguments. If nil, each Fills.
	Effect func(name string) Effect
	// Printing, unless nil, is called before each vector.print and gpu.printf, with its operands.
	Printing func(site *mlir.Op, values []value.Value) error
	// Ending, unless nil, is filled in when the function returns.
	Ending *Ending
	// Earlier, unless nil, has the arguments of a call that comes first, and whose results are dropped.
	Earlier []value.Value
	// RoundsCorrectly leaves division and the square root no latitude outside kernels, unless they have fastmath flags.
	RoundsCorrectly bool
	// ReturnsUndefined lets the function leave elements that it has computed from undefined ones.
	ReturnsUndefined bool
	machine.HostOptions
}

// Effect is what an external function does with its arguments.
type Effect uint8

// The effects.
const (
	Fills    Effect = iota // it writes all of each memref
	Prints                 // it reads them all, and prints or returns what it finds
	Inspects               // it touches no element
)

// RunHost runs a host function, in which index has 64 bits.
// Its gpu.launch ops must have been outlined. A fault ends the run, and is
// returned as a diagnostic of the finding's kind.
func RunHost(ctx context.Context, fn *mlir.Op, args []value.Value, h Host) ([]value.Value, error) {
	if err := checkArguments(fn, args); err != nil {
		return nil, err
	}
	t, typ := newTranslator(nil), fn.FuncType()
	t.host, t.ctx = h, ctx
	var results []value.Value
	err := machine.RunHost(ctx, t.program(fn, func() {
		params, memories := t.tempsFor(typ.Inputs...), map[int]int64{}
		if h.Earlier != nil {
			t.OnHost(func(h machine.Host) error {
				importValues(h, t.host.Earlier, typ.Inputs, params)
				return nil
			})
			t.at(fn)
			t.Call(t.function(fn), params)
		}
		t.OnHost(func(h machine.Host) error {
			importValues(h, args, typ.Inputs, params)
			for i, arg := range args {
				if arg.View != nil {
					memories[i] = h.Adopt(arg.View.Buffer)
				}
			}
			return nil
		})
		returned := t.body(fn, params)
		t.OnHost(func(h machine.Host) error {
			results = t.exportValues(h, fn, typ.Results, returned, machine.Host.PrintedWords)
			for _, v := range slices.Concat(args, results) {
				if v.View == nil {
					continue
				}
				if !t.host.ReturnsUndefined {
					h.CheckDefined(v.View, "returns %s")
				}
				h.Returned(v.View)
			}
			return nil
		})
		if h.Ending != nil {
			t.noteEnding(fn, memories, h.Ending)
		}
	}), h.HostOptions)
	return results, err
}

// withValues emits a host step that takes some of the current op's operands as Values.
func (t *translator) withValues(operands []*mlir.Value, read wordReader, run func(h machine.Host, values []value.Value) error) {
	op, types, ids := t.op, mlir.TypesOf(operands), t.regsOf(operands...)
	t.OnHost(func(h machine.Host) error {
		h.Poll()
		return run(h, t.exportValues(h, op, types, ids, read))
	})
}

// external returns the body of a function that is only declared: a call out to the Host.
func (t *translator) external(fn *mlir.Op) func(h machine.Host, params, results []machine.Reg) error {
	name, typ := fn.SymName(), fn.FuncType()
	effect, read := Fills, definedWords
	if t.host.Effect != nil {
		effect = t.host.Effect(name)
	}
	if effect == Fills && t.host.Effect != nil && slices.ContainsFunc(typ.Inputs, (*mlir.Type).IsTensor) {
		t.Refuse("@%s is not an external function that vkrun provides for tensors", name)
	}
	if effect == Prints {
		read = machine.Host.PrintedWords
	}
	return func(h machine.Host, params, results []machine.Reg) error {
		call := t.calls[h.Site()]
		args := t.exportValues(h, call, typ.Inputs, params, read)
		if effect == Prints {
			checkViews(h, args, "passes on %s")
		}
		returned, err := t.host.Call(t.ctx, call, name, args)
		if err != nil {
			return err
		}
		for i, arg := range args {
			switch {
			case !typ.Inputs[i].IsMemRef() && !typ.Inputs[i].IsTensor():
			case effect == Fills:
				h.Filled(arg.View)
			case effect == Prints:
				h.Printed(arg.View)
			}
		}
		if err := checkValues(call, "result", returned, typ.Results); err != nil {
			return err
		}
		importValues(h, returned, typ.Results, results)
		return nil
	}
}

func init() {
	define(ordered(evalLaunch), mlir.GPULaunchFunc)
	define(ordered(func(t *translator, op *mlir.Op) {
		n := len(op.Operands)
		t.hostCopy(op.Operands[n-1], op.Operands[n-2])
	}), mlir.GPUMemcpy)
	define(ordered(evalMemset), mlir.GPUMemset)
	// The host and the device have one memory.
	nothing := func(*translator, *mlir.Op) {}
	define(ordered(nothing), mlir.GPUWait)
	define(nothing, mlir.GPUHostRegister, mlir.GPUHostUnregister, mlir.GPUSetDefaultDevice, mlir.MemRefPrefetch, mlir.AffinePrefetch)
}

// ordered returns the evaluator of an op that takes async tokens, and has one of its own unless the host waits for it.
func ordered(evaluate evaluator) evaluator {
	return func(t *translator, op *mlir.Op) {
		after, last := t.regsOf(op.Group("asyncDependencies")...), len(op.Results)-1
		if last >= 0 && op.Results[last].Type.Kind == mlir.KindAsyncToken {
			t.bind(op.Results[last:], t.Async(after, func() { evaluate(t, op) }))
			return
		}
		if len(after) > 0 {
			t.Wait(after)
		}
		evaluate(t, op)
	}
}

func evalLaunch(t *translator, op *mlir.Op) {
	operands := op.Launch()
	sizes := slices.Concat(operands.Grid[:], operands.Block[:])
	if operands.SharedBytes != nil {
		sizes = append(sizes, operands.SharedBytes)
	}
	sizeRegs, reads := t.regsOf(sizes...), Reads(op.Target())
	t.withValues(operands.Args, machine.Host.Argument, func(h machine.Host, args []value.Value) error {
		l, words := Launch{Kernel: op.Target(), Args: args}, h.Words(sizeRegs)
		for axis := range 3 {
			l.Grid[axis], l.Block[axis] = int(words[axis]), int(words[3+axis])
		}
		if operands.SharedBytes != nil {
			l.DynamicShared = int(words[6])
		}
		for i, arg := range args {
			if arg.View != nil && reads[i] && value.InBounds(arg.View) {
				h.CheckDefined(arg.View, "passes on %s")
			}
		}
		var buffers []*value.Buffer
		for _, arg := range args {
			if arg.View != nil {
				buffers = append(buffers, arg.View.Buffer)
			}
		}
		return h.Launch(buffers, func() error { return t.host.Launch(t.ctx, op, l) })
	})
}

func (t *translator) hostCopy(from, to *mlir.Value) {
	if (from.Type.LayoutMap() != nil || to.Type.LayoutMap() != nil) && from.Type != to.Type {
		t.copyElements(from, to)
		return
	}
	t.withValues([]*mlir.Value{from, to}, definedWords, func(h machine.Host, values []value.Value) error {
		if checkedCopy(h, values[1].View, values[0].View); !overlap(h, values[1].View, values[0].View) {
			return nil
		}
		d := diag.Errorf(h.Site().Pos, diag.UndefinedBehavior, "%s overwrites elements of %s that it also reads, so the result depends on its lowering", h.Site().Name, values[0].View.Buffer.Name).
			Hint("copy through another buffer")
		if h.Warn(d); t.host.Ending != nil && t.host.Ending.Overlap == nil {
			t.host.Ending.Overlap = d
		}
		return nil
	})
}

// overlap reports whether a copy stores to an element that it loads for another one.
func overlap(h machine.Host, to, from *value.View) bool {
	if to.Buffer != from.Buffer {
		return false
	}
	low, high := value.Extent(to)
	first, end := value.Extent(from)
	if low, high = max(low, first), min(high, end); low >= high {
		return false
	}
	size := int64(to.Elem.Size())
	written := make([]bool, (high-low)/size+1)
	for n := range value.Count(to.Sizes) {
		h.Poll()
		if at := value.OffsetOf(to, n*size); low <= at && at < high && at != value.OffsetOf(from, n*size) {
			written[(at-low)/size] = true
		}
	}
	for at := range value.Offsets(from) {
		if h.Poll(); low <= at && at < high && written[(at-low)/size] {
			return true
		}
	}
	return false
}

func evalMemset(t *translator, op *mlir.Op) {
	operands := op.Operands[len(op.Operands)-2:]
	filler := t.regsOf(operands[1])
	t.withValues(operands, definedWords, func(h machine.Host, values []value.Value) error {
		scalar := values[1].Type.Scalar()
		element := make([]byte, len(filler)*scalar.Size())
		for i, bits := range values[1].Bits {
			value.Store(element[i*scalar.Size():], scalar.Size(), scalar.Normalize(bits))
		}
		h.Fill(values[0].View, element, filler)
		return nil
	})
}
