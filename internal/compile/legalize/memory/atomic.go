package memory

import (
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/target"
)

// What memref.atomic_rmw becomes:
//
//   - Integer add, and, or, xor, minimum, maximum, and assign, on 32 or 64 bits: one instruction.
//   - addf on f32 or f64: one instruction where the device has shaderBufferFloat32AtomicAdd or its counterpart for the
//     type and memory.
//   - And, or and xor on a narrower integer: one instruction on the word.
//   - Everything else, and memref.generic_atomic_rmw: a compare-and-swap loop on the word. Workgroup memory that has
//     one for a narrower element is zeroed first, so that the rest of the word is defined.
//
// Float minimum and maximum always take the loop, since Vulkan's instructions treat NaN and the sign of zero in their
// own way.
//
// Without 64-bit atomics, addi, andi, ori and xori on i64 update one word after the other. That is right as long as all
// atomics on the memory are the same op and none of their results is used.

// ExpandAtomics leaves only atomics that the target has: on integers of 32 or 64
// bits, and float addition where the device has it. Outside buffers, all of a
// memory's atomics end up with one type.
func ExpandAtomics(k *core.Kernel, t *target.Target) error {
	e := expander{target: t, plans: map[*core.Memory]plan{}}
	uses, used := usesOf(k), core.CountUses(k)
	for _, m := range k.Memories {
		p, err := e.plan(m, uses.overlapping(m), used)
		if err != nil {
			return err
		}
		e.plans[m] = p
		e.observed = e.observed || m.Space != core.Log && slices.ContainsFunc(uses.overlapping(m), func(op *core.Op) bool {
			return isAtomic(op) && used.Of(op.Result()) > 0
		})
	}
	k.Rewrite(e.rewrite)
	e.clearSwappedWords(k, uses)
	return nil
}

// clearSwappedWords starts the kernel by zeroing each workgroup memory that has a compare-and-swap loop
// on part of a word. The loop branches on the whole word, of which the kernel need not write the rest.
func (e *expander) clearSwappedWords(k *core.Kernel, written uses) {
	body, b := k.Body.Ops, core.NewBuilder(k)
	k.Body.Ops = nil
	for _, m := range k.Memories {
		word := e.plans[m].word
		if m.Space != core.Workgroup || !slices.ContainsFunc(written.overlapping(m), func(op *core.Op) bool {
			return isAtomic(op) && op.Code != core.AtomicLoad && !isBitwise(op.Combine) && elemOf(op).Bits < word.Bits
		}) {
			continue
		}
		wordBytes := int64(word.Bits / 8)
		words, step := b.Int(core.I32, (m.Bytes+wordBytes-1)/wordBytes), b.Int(core.I32, int64(k.Invocations()))
		b.For(core.ULt, b.LinearID(), words, step, nil, func(i *core.Value, _ []*core.Value) []*core.Value {
			b.Store(m, i, b.Int(word, 0))
			return nil
		})
	}
	if len(k.Body.Ops) > 0 {
		b.Append(&core.Op{Code: core.Barrier})
	}
	k.Body.Ops = append(k.Body.Ops, body...)
}

type expander struct {
	target *target.Target
	plans  map[*core.Memory]plan
	// observed says that the kernel uses the result of some atomic. If it does not,
	// no invocation can tell how atomics are ordered.
	observed bool
}

// A plan says how the atomics of one memory are built.
type plan struct {
	word     core.Type // holds the elements that are narrower than it
	floatAdd bool      // the target's float addition may be used
	halves   bool      // 64-bit updates are made 32 bits at a time
}

func (e *expander) plan(m *core.Memory, ops []*core.Op, used core.UseCounts) (plan, error) {
	p := plan{word: core.I32, floatAdd: true}
	if m.Space == core.Private {
		return p, nil
	}
	if !isBuffer(m) {
		// Its one type can be a float only if nothing needs an integer atomic.
		for _, op := range ops {
			p.floatAdd = p.floatAdd && elemOf(op) == elemOf(ops[0]) && (!isAtomic(op) || e.addsFloats(op))
		}
	}
	var wide *core.Op // an atomic that needs 64-bit integer atomics
	for _, op := range ops {
		if wide == nil && isAtomic(op) && elemOf(op).Bits == 64 && (!p.floatAdd || !e.addsFloats(op)) {
			wide = op
		}
	}
	if wide == nil {
		return p, nil
	}
	separable := true
	for _, op := range ops {
		if isAtomic(op) {
			separable = separable && inHalves(op) && op.Combine == wide.Combine && used.Of(op.Result()) == 0
		}
	}
	feature := "shader" + storageName(m) + "Int64Atomics"
	switch {
	case !e.target.HasFeature(feature) && !separable:
		return p, diag.Errorf(wide.Pos, diag.Device, "%s on %s needs 64-bit atomics (Int64Atomics, %s), which %s lacks",
			wide.Origin, elemOf(wide), feature, e.target.Name).
			Hint("use 32-bit elements; or combine a workgroup's values with gpu.all_reduce, store one for each workgroup, and combine those in a second launch").
			Hint("i64 needs no feature if all atomics on the memory are the same one of addi, andi, ori and xori, and no result is used")
	case !e.target.HasFeature(feature):
		p.halves = true
	case !isBuffer(m):
		p.word = core.I64
	}
	return p, nil
}

// storageName is the word for a memory in the names of Vulkan's atomic features.
func storageName(m *core.Memory) string {
	if isBuffer(m) {
		return "Buffer"
	}
	return "Shared"
}

// addsFloats reports whether op is a float addition that the target has. Its float
// minimum and maximum are never used: they treat NaN and -0 in their own way.
func (e *expander) addsFloats(op *core.Op) bool {
	t := elemOf(op)
	return op.Combine == core.FAdd && (t == core.F32 || t == core.F64 && e.target.Has(target.Float64)) &&
		e.target.HasFeature(fmt.Sprintf("shader%sFloat%dAtomicAdd", storageName(op.Mem), t.Bits))
}

func inHalves(op *core.Op) bool {
	return op.Code == core.Atomic && elemOf(op) == core.I64 && (op.Combine == core.Add || isBitwise(op.Combine))
}

func isBitwise(c core.Code) bool { return c == core.And || c == core.Or || c == core.Xor }

func isExtremum(c core.Code) bool {
	switch c {
	case core.SMin, core.SMax, core.UMin, core.UMax, core.Minimum, core.Maximum, core.MinNum, core.MaxNum:
		return true
	}
	return false
}

// direct reports whether SPIR-V has the op for whole integers.
func direct(op *core.Op) bool {
	c := op.Combine
	return op.Code != core.Atomic || c == core.Invalid ||
		elemOf(op).IsInt() && (c == core.Add || c == core.Sub || isBitwise(c) || isExtremum(c))
}

func (e *expander) rewrite(b *core.Builder, op *core.Op) ([]*core.Value, bool) {
	if !isAtomic(op) {
		return nil, false
	}
	if !e.observed {
		op.Flags |= core.Relaxed
	}
	p, t, index := e.plans[op.Mem], elemOf(op), op.Args[0]
	word := core.Int(int(max(t.Bits, p.word.Bits)))
	var old *core.Value
	switch {
	case op.Mem.Space == core.Private:
		old = b.Load(op.Mem, t, index)
		if op.Code != core.AtomicLoad {
			b.Store(op.Mem, index, updated(b, op, old))
		}
	case p.halves:
		updateHalves(b, op)
		old = b.Int(t, 0) // nothing uses it
	case t == word && direct(op), p.floatAdd && e.addsFloats(op):
		return nil, false
	case t.Bits == word.Bits && direct(op):
		args := []*core.Value{index}
		for _, v := range op.Args[1:] {
			args = append(args, b.Bitcast(v, word))
		}
		old = b.Bitcast(b.Append(&core.Op{Code: op.Code, Flags: op.Flags, Mem: op.Mem, Args: args}, word).Result(), t)
	default:
		f := fieldAt(b, index, int(t.Bits), int(t.Bits), word)
		old = f.get(b, updateField(b, op, f), t)
	}
	return []*core.Value{old}, true
}

// updated returns what an atomic op stores over old.
func updated(b *core.Builder, op *core.Op, old *core.Value) *core.Value {
	switch {
	case op.Code == core.CompareSwap:
		return b.Select(b.Binary(core.Eq, old, op.Args[1]), op.Args[2], old)
	case op.Combine == core.Invalid:
		return op.Args[1]
	}
	return b.Binary(op.Combine, old, op.Args[1])
}

// updateField applies an atomic op to a field, and returns the word as it was.
func updateField(b *core.Builder, op *core.Op, f field) *core.Value {
	switch {
	case op.Code == core.AtomicLoad:
		return atomicLoad(b, op.Flags, op.Mem, f)
	case isBitwise(op.Combine):
		operand := f.place(b, op.Args[1])
		if op.Combine == core.And {
			operand = b.Binary(core.Or, operand, b.Not(f.mask(b)))
		}
		return atomic(b, core.Atomic, op.Combine, op.Flags, op.Mem, f.index, operand)
	}
	// A minimum or maximum that changes nothing, or a comparison that fails, stores nothing: then the
	// load is the whole op, and has to order other accesses as the op would.
	mayKeep := op.Code == core.CompareSwap || isExtremum(op.Combine)
	loadFlags := core.Relaxed
	if mayKeep {
		loadFlags = op.Flags
	}
	var seen *core.Value
	return b.Loop([]*core.Value{atomicLoad(b, loadFlags, op.Mem, f)},
		func(carried []*core.Value) (*core.Value, []*core.Value) {
			old := carried[0]
			next := f.set(b, old, updated(b, op, f.get(b, old, elemOf(op))))
			swap := func() []*core.Value {
				return []*core.Value{atomic(b, core.CompareSwap, core.Invalid, op.Flags, op.Mem, f.index, old, next)}
			}
			if mayKeep {
				seen = b.If(b.Binary(core.Ne, next, old), swap, func() []*core.Value { return carried })[0]
			} else {
				seen = swap()[0]
			}
			return b.Binary(core.Ne, seen, old), carried
		},
		func([]*core.Value) []*core.Value { return []*core.Value{seen} })[0]
}

// updateHalves applies a 64-bit op to one word after the other. The element is torn
// meanwhile, but right once all updates are done, since they commute.
func updateHalves(b *core.Builder, op *core.Op) {
	index, value := rescale(b, op.Args[0], 64, wordBits), op.Args[1]
	low := b.Resize(value, core.I32, false)
	high := b.Resize(b.BinaryInt(core.LShr, value, wordBits), core.I32, false)
	old := atomic(b, core.Atomic, op.Combine, op.Flags, op.Mem, index, low)
	if op.Combine == core.Add {
		carry := b.Binary(core.ULt, b.Binary(core.Add, old, low), old)
		high = b.Binary(core.Add, high, b.Resize(carry, core.I32, false))
	}
	atomic(b, core.Atomic, op.Combine, op.Flags, op.Mem, b.BinaryInt(core.Add, index, 1), high)
}

// atomicLoad returns the word that holds a field.
func atomicLoad(b *core.Builder, flags core.Flags, m *core.Memory, f field) *core.Value {
	return b.Append(&core.Op{Code: core.AtomicLoad, Flags: flags, Mem: m, Args: []*core.Value{f.index}}, f.word).Result()
}

// atomic adds an Atomic or a CompareSwap, and returns the old element.
func atomic(b *core.Builder, code, combine core.Code, flags core.Flags, m *core.Memory, args ...*core.Value) *core.Value {
	return b.Append(&core.Op{Code: code, Combine: combine, Flags: flags, Mem: m, Args: args}, args[1].Type).Result()
}
