package instrument

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// CheckBounds holds each access of a freshly lowered kernel to the size of its memory.
//
// A store to a buffer that fails the check is skipped. Any other access goes to the start of its
// memory instead, which needs no branch, and so keeps matrix ops in uniform control flow. The
// invocation notes the fault in a private flag, and reports it when it ends.
func CheckBounds(k *core.Kernel, report *Report) *Build {
	p := &Build{kernel: k, report: report}
	p.findVaryingStores()
	c := checker{Build: p, loaded: dependents(k, func(op *core.Op) bool { return op.Code.Reads() }), inRegion: map[*core.Op]bool{}}
	k.Body.Walk(func(op *core.Op) {
		if op.Code != core.If && op.Code != core.Loop {
			for _, region := range op.Blocks {
				region.Walk(func(inner *core.Op) { c.inRegion[inner] = true })
			}
		}
	})
	p.Memory = k.AddMemory(&core.Memory{Name: ReportName, Pos: k.Pos, Space: core.Buffer, Arg: -1, Elem: core.I32})
	c.flag = k.AddMemory(&core.Memory{Name: "faulted", Pos: k.Pos, Space: core.Private, Elem: core.I32, Bytes: 4})
	k.Rewrite(c.rewrite)

	body := k.Body.Ops
	k.Body.Ops = nil
	b := core.NewBuilder(k)
	b.Origin = core.BoundsCheck
	b.Store(c.flag, b.Int(core.I32, 0), b.Int(core.I32, 0))
	k.Body.Ops = append(k.Body.Ops, body...)
	c.reportIf(b, c.faulted(b))
	return p
}

type checker struct {
	*Build
	flag *core.Memory
	// loaded has the values that depend on what memory holds.
	loaded *dependence
	// inRegion has the ops in the body of a reduction, out of which no private variable can carry a value.
	inRegion map[*core.Op]bool
}

func (c *checker) rewrite(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
	b.Origin = core.BoundsCheck
	switch {
	case op.Mem != nil:
		return c.access(b, op)
	case op.Code == core.ExitIf: // a failed assertion
		c.reportIf(b, op.Args[0])
	case op.Code == core.Loop:
		c.endAfterFault(b, op)
	}
	return nil, false
}

func (c *checker) faulted(b *core.Builder) *core.Value {
	return b.BinaryInt(core.Ne, b.Load(c.flag, core.I32, b.Int(core.I32, 0)), 0)
}

func (c *checker) reportIf(b *core.Builder, fault *core.Value) {
	if !c.report.Watch {
		when(b, fault, func() { c.orMark(b, c.workgroup(b), b.Int(core.I32, 1)) })
	}
}

// starts returns how many indices an access can start at.
func (c *checker) starts(op *core.Op) int64 {
	bits, t := 8*op.Mem.Bytes, accessed(op)
	if i := c.buffer(op.Mem); i >= 0 {
		bits = c.report.Buffers[i].Cells * int64(c.report.Buffers[i].cellBits(op.Mem))
	}
	starts := bits / int64(t.Bits)
	if t.IsMatrix() {
		count, length := lines(op)
		stride, _ := op.Args[1].Const()
		starts -= (count-1)*int64(stride) + length - 1
	}
	return min(max(starts, 0), int64(op.Args[0].Type.Mask()>>1))
}

func (c *checker) access(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
	index, starts, first := op.Args[0], c.starts(op), b.Int(core.I32, 0)
	inside := b.BinaryInt(core.ULt, index, starts)
	switch {
	case inside.Is(1):
		return nil, false
	case c.inRegion[op]:
		c.reportIf(b, b.Not(inside))
	default:
		b.Store(c.flag, first, b.Select(inside, b.Load(c.flag, core.I32, first), b.Int(core.I32, 1)))
	}
	zeros := func() (values []*core.Value) {
		for _, result := range op.Results {
			zero := b.Int(result.Type.Elem(), 0)
			if result.Type.IsMatrix() {
				zero = b.Emit(core.MatrixSplat, result.Type, zero)
			}
			values = append(values, zero)
		}
		return values
	}
	switch {
	case starts == 0:
		return zeros(), true
	case op.Mem.Space == core.Buffer && op.Code.Writes() && op.Code != core.MatrixStore:
		return b.If(inside, func() []*core.Value { return b.Copy(op, &core.Substitution{}).Results }, zeros), true
	}
	op.Args[0] = b.Select(inside, index, b.Int(index.Type, 0))
	return nil, false
}

// endAfterFault ends a loop that searches memory once its invocation has a fault, since it may never find what it looks for.
func (c *checker) endAfterFault(b *core.Builder, loop *core.Op) {
	test := loop.Blocks[0]
	collective := loop.IsOrContains(func(op *core.Op) bool { return op.Code.IsCollective() })
	counted := slices.ContainsFunc(loop.Counters(), func(counter core.Counter) bool { return counter.End != nil && !c.loaded.values[counter.Step] })
	if collective || counted || !c.loaded.loops[loop] {
		return
	}
	b.Fill(test, func() []*core.Value {
		test.Yield[0] = b.Binary(core.And, test.Yield[0], b.Not(c.faulted(b)))
		return test.Yield
	})
}
