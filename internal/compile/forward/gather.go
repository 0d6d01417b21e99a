package forward

import (
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/legalize/collective"
)

// maxRecomputed bounds the depth to which what goes with a spread value, such as a mask, is computed again.
const maxRecomputed = 12

// gather returns a value that has, in each lane, the source wanted for it. Where a source has no value, any will do.
// It returns nil if a lane wants what comes from an element that it does not hold.
//
// An op commutes with moving its operands between lanes. So gather goes down through the ops that
// the lanes' values have in common: through all that are spread, and through others up to a depth.
func (p *plan) gather(wanted []source, depth int) *core.Value {
	wanted = slices.Clone(wanted)
	key := []byte{byte(min(depth, 1))}
	for lane, s := range wanted {
		if p.isSpread(s.value) && s.value.Def.Code == core.Load {
			s = p.spread[s.value].origin[s.at]
			wanted[lane] = s
		}
		if key = append(key, ';'); s.value != nil {
			key = fmt.Append(key, s.value.ID, s.at)
		}
	}
	return p.once(string(key), func() *core.Value {
		if p.budget--; p.budget < 0 {
			return nil
		}
		return p.gatherByKind(wanted, depth)
	})
}

// once returns what an earlier call in this block has built for a key, or else builds it.
func (p *plan) once(key string, build func() *core.Value) *core.Value {
	v, known := p.built[key]
	if !known {
		v = build()
		p.built[key] = v
	}
	return v
}

// A kind is what sources must share to be gathered by one op.
type kind struct {
	way way
	// value is the matrix that is extracted from, at a position, or the scalar that is shuffled.
	value    *core.Value
	position int
	// The rest describes the op that is repeated.
	code    core.Code
	flags   core.Flags
	imm     int64
	operand core.Type
	mem     *core.Memory
}

type way int

const (
	extracted way = iota + 1
	shuffled
	repeated
)

// gatherByKind gathers each kind of source by itself, and has the lanes choose.
func (p *plan) gatherByKind(wanted []source, depth int) (result *core.Value) {
	if v := p.gatherOffsets(wanted, depth); v != nil {
		return v
	}
	first := firstOf(wanted).value
	whole := !slices.ContainsFunc(wanted, func(s source) bool { return s.value == nil })
	if !slices.ContainsFunc(wanted, func(s source) bool { return s.value != nil && s.value != first }) {
		depth = 0 // one shuffle does
	}
	kinds := make([]kind, len(wanted))
	for lane, s := range wanted {
		if s.value != nil {
			kinds[lane] = p.kindOf(s, depth)
		}
	}
	for i, k := range kinds {
		if k.way == 0 || slices.Index(kinds, k) < i {
			continue
		}
		part, chosen := slices.Clone(wanted), make([]int64, len(wanted))
		for lane := range part {
			if kinds[lane] == k {
				chosen[lane] = 1
			} else {
				part[lane].value = nil
			}
		}
		v := p.gatherKind(k, part, depth, whole && !slices.Contains(chosen, 0))
		switch {
		case v == nil:
			return nil
		case result == nil:
			result = v
		default:
			result = p.Select(p.BinaryInt(core.Ne, p.byLane(chosen, core.I32), 0), v, result)
		}
	}
	return result
}

func firstOf(wanted []source) source {
	return wanted[slices.IndexFunc(wanted, func(s source) bool { return s.value != nil })]
}

func (p *plan) kindOf(s source, depth int) kind {
	op := s.value.Def
	switch {
	case s.value.Type.IsMatrix():
		if p.layout(s.value.Type) == nil {
			return kind{way: extracted}
		}
		return kind{way: extracted, value: s.value, position: p.placeOf(s).position}
	case p.isSpread(s.value), depth > 0 && p.canRepeat(op):
		return kind{way: repeated, code: op.Code, flags: op.Flags, imm: op.Imm, operand: op.Args[0].Type, mem: op.Mem}
	}
	return kind{way: shuffled, value: s.value}
}

// canRepeat reports whether any lane can do an op that is not spread, given its operands.
func (p *plan) canRepeat(op *core.Op) bool {
	if op == nil || len(op.Args) == 0 || p.absorbed[op] {
		return false
	}
	return op.Code.IsPure() && len(op.Results) == 1 || op.Code == core.Load && p.readOnly(op.Mem)
}

// gatherKind gathers sources of one kind. whole says that every lane wants one.
func (p *plan) gatherKind(k kind, wanted []source, depth int, whole bool) *core.Value {
	first := firstOf(wanted)
	switch k.way {
	case extracted:
		for lane, s := range wanted {
			if k.value == nil || s.value != nil && p.placeOf(s).lane != lane {
				return nil
			}
		}
		return p.extract(first)
	case shuffled:
		lanes := make([]int64, len(wanted))
		for lane, s := range wanted {
			lanes[lane] = int64(s.at % p.size)
		}
		return p.shuffle(k.value, lanes)
	}
	if !whole && (k.code.Traps() || k.code == core.Load || first.value.Def.MayBranch()) {
		return nil // the other lanes would do it with any operands
	}
	if depth--; p.isSpread(first.value) {
		depth = maxRecomputed
	}
	var args []*core.Value
	for i := range first.value.Def.Args {
		operands := slices.Clone(wanted)
		for lane, s := range wanted {
			if s.value != nil {
				operands[lane].value = s.value.Def.Args[i]
			}
		}
		if args = append(args, p.gather(operands, depth)); args[i] == nil {
			return nil
		}
	}
	if k.code == core.Load { // of one element, where a wide load has several
		offsets := make([]int64, len(wanted))
		for lane, s := range wanted {
			offsets[lane] = int64(slices.Index(s.value.Def.Results, s.value))
		}
		args[0] = p.Binary(core.Add, args[0], p.byLane(offsets, args[0].Type))
	}
	op := p.Append(&core.Op{Code: k.code, Flags: k.flags, Imm: k.imm, Mem: k.mem, Args: args}, first.value.Type)
	op.Pos, op.Origin = first.value.Def.Pos, first.value.Def.Origin
	return op.Result()
}

// gatherOffsets gathers integers that differ by constants, as the numbers of columns do. It returns nil for others.
func (p *plan) gatherOffsets(wanted []source, depth int) *core.Value {
	first := firstOf(wanted).value
	if !first.Type.IsInt() || first.Type == core.Bool {
		return nil
	}
	bases, offsets := slices.Clone(wanted), make([]int64, len(wanted))
	for lane, s := range wanted {
		if s.value == nil {
			continue
		}
		if bits, ok := s.value.Const(); ok {
			bases[lane].value, offsets[lane] = p.Int(first.Type, 0), int64(bits)
		} else if sum := s.value.From(core.Add); sum != nil && sum.Args[1].IsConst() && !p.absorbed[sum] {
			bits, _ = sum.Args[1].Const()
			bases[lane].value, offsets[lane] = sum.Args[0], int64(bits)
		}
	}
	if slices.Min(offsets) == slices.Max(offsets) {
		return nil
	}
	if base := p.gather(bases, depth); base != nil {
		return p.Binary(core.Add, base, p.byLane(offsets, first.Type))
	}
	return nil
}

// extract returns what each lane holds of a matrix at the position of one element.
func (p *plan) extract(s source) *core.Value {
	position := p.placeOf(s).position
	return p.once(fmt.Sprint("extract", s.value.ID, position), func() *core.Value {
		args := []*core.Value{s.value, p.Int(core.I32, int64(position))}
		return p.Append(&core.Op{Code: core.MatrixExtract, Flags: core.Native, Args: args}, s.value.Type.Elem()).Result()
	})
}

// shuffle returns a value that has, in each lane, what v has in the lane given for it.
func (p *plan) shuffle(v *core.Value, lanes []int64) *core.Value {
	stays := true
	for lane, from := range lanes {
		stays = stays && from == int64(lane)
	}
	if stays || p.uniform(v) {
		return v
	}
	return p.once(fmt.Sprint("shuffle", v.ID, lanes), func() *core.Value {
		p.shuffles++
		return collective.HardwareShuffle(&p.Builder, core.Shuffle, v, p.byLane(lanes, core.I32))
	})
}

// byLane returns an integer that has a given constant in each lane.
func (p *plan) byLane(table []int64, t core.Type) *core.Value {
	steps := make([]int64, len(table))
	for lane, n := range table {
		steps[lane] = n - table[0]
	}
	return p.BinaryInt(core.Add, p.once(fmt.Sprint(t, steps), func() *core.Value { return p.fromLaneID(steps, t) }), table[0])
}

// fromLaneID computes a table that starts with 0: as a sum of the weighted fields of the lane's id, and then the exceptions.
func (p *plan) fromLaneID(table []int64, t core.Type) *core.Value {
	id, sum, model := p.ID(core.LaneID, 0), p.Int(t, 0), make([]int64, len(table))
	for low := 0; 1<<low < len(table); {
		weight, width := table[1<<low], 1
		for 1<<(low+width) < len(table) && table[1<<(low+width)] == weight<<width {
			width++
		}
		field := p.BinaryInt(core.And, p.BinaryInt(core.LShr, id, int64(low)), 1<<width-1)
		sum = p.Binary(core.Add, sum, p.BinaryInt(core.Mul, p.Resize(field, t, false), weight))
		for lane := range model {
			model[lane] += int64(lane>>low&(1<<width-1)) * weight
		}
		low += width
	}
	for lane, n := range table {
		if model[lane] != n {
			sum = p.Select(p.BinaryInt(core.Eq, id, int64(lane)), p.Int(t, n), sum)
		}
	}
	return sum
}
