package spv

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/x448/float16"
)

// Disassemble returns a binary as the text that spirv-as reads.
func Disassemble(words []uint32) (string, error) {
	d, err := decode(words)
	if err != nil {
		return "", err
	}
	text, _ := d.Listing()
	return text, nil
}

// Listing returns the disassembly, and where each instruction starts in it.
func (d *decoded) Listing() (text string, starts map[*Instruction]int) {
	p := printer{decoded: d, starts: make(map[*Instruction]int, len(d.Instructions)), names: map[uint32]string{}, taken: map[string]int{}}
	for _, inst := range d.Instructions {
		p.chooseName(inst)
	}
	fmt.Fprintf(&p.out, "; SPIR-V\n; Version: 1.%d\n; Bound: %d\n", d.minor, d.bound)
	for _, inst := range d.Instructions {
		p.instruction(inst)
	}
	return p.out.String(), p.starts
}

type printer struct {
	*decoded
	names  map[uint32]string
	taken  map[string]int // how often each name has been asked for
	out    strings.Builder
	starts map[*Instruction]int
}

func (p *printer) name(id uint32) string {
	if name, ok := p.names[id]; ok {
		return name
	}
	return strconv.FormatUint(uint64(id), 10)
}

// maxName keeps the names of nested types from growing without bound.
const maxName = 200

// setName gives an id a name that no other has, unless it has one already.
func (p *printer) setName(id uint32, wanted string) {
	if _, named := p.names[id]; named || wanted == "" || len(wanted) > maxName {
		return
	}
	wanted = strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, wanted)
	if wanted[0] <= '9' {
		wanted = "_" + wanted // numbers stand for the ids without names
	}
	name := wanted
	for p.taken[name] > 0 {
		name = fmt.Sprintf("%s_%d", wanted, p.taken[wanted]-1)
		p.taken[wanted]++
	}
	p.names[id], p.taken[name] = name, 1
}

var (
	integerNames = map[uint32]string{8: "char", 16: "short", 32: "int", 64: "long"}
	floatNames   = map[uint32]string{16: "half", 32: "float", 64: "double"}
)

// chooseName names ids, types and constants much as spirv-dis does.
func (p *printer) chooseName(inst *Instruction) {
	var name string
	switch w := inst.Words; inst.Op {
	case OpName:
		p.setName(w[0], inst.operands[1].text())
	case OpTypeVoid:
		name = "void"
	case OpTypeBool:
		name = "bool"
	case OpTypeInt:
		if name = integerNames[w[0]]; w[1] == 0 {
			name = "u" + name
		}
	case OpTypeFloat:
		name = floatNames[w[0]]
	case OpTypeVector:
		name = fmt.Sprintf("v%d%s", w[1], p.name(w[0]))
	case OpTypeArray:
		name = "_arr_" + p.name(w[0]) + "_" + p.name(w[1])
	case OpTypeRuntimeArray:
		name = "_runtimearr_" + p.name(w[0])
	case OpTypePointer:
		name = "_ptr_" + kindStorageClass.find(w[0]).name + "_" + p.name(w[1])
	case OpTypeStruct:
		name = "_struct_" + p.name(inst.Result)
	case OpConstantTrue:
		name = "true"
	case OpConstantFalse:
		name = "false"
	case OpConstant:
		name = p.name(inst.Type) + "_" + strings.ReplaceAll(numberText(p.Definition(inst.Type), w), "-", "n")
	}
	p.setName(inst.Result, name)
}

func (p *printer) instruction(inst *Instruction) {
	result := ""
	if inst.Result != 0 {
		result = "%" + p.name(inst.Result) + " = "
	}
	const margin = 15
	p.starts[inst] = p.out.Len() + max(margin-len(result), 0)
	fmt.Fprintf(&p.out, "%*s%s", margin, result, inst.Op)
	if inst.Type != 0 {
		p.out.WriteString(" %" + p.name(inst.Type))
	}
	for _, o := range inst.operands {
		p.out.WriteString(" " + p.operand(inst, o))
	}
	p.out.WriteByte('\n')
}

var stringEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (p *printer) operand(inst *Instruction, o operand) string {
	word := o.Words[0]
	switch kinds[o.kind].category {
	case categoryID:
		return "%" + p.name(word)
	case categoryValueEnum:
		if e := o.kind.find(word); e != nil {
			return e.name
		}
	case categoryBitEnum:
		return maskText(o.kind, word)
	}
	switch o.kind {
	case kindLiteralString:
		return `"` + stringEscapes.Replace(o.text()) + `"`
	case kindLiteralFloat:
		return floatText(uint64(word), 32)
	case kindLiteralContextDependentNumber:
		if inst.Type == 0 {
			return numberText(p.TypeOf(inst.Words[0]), o.Words)
		}
		return numberText(p.Definition(inst.Type), o.Words)
	case kindLiteralExtInstInteger:
		if info := findInstruction(p.extendedSet(inst.Words[0]), word); info != nil {
			return info.name
		}
	case kindLiteralSpecConstantOpInteger:
		return strings.TrimPrefix(Op(word).String(), "Op")
	}
	return strconv.FormatUint(uint64(word), 10)
}

func maskText(k kind, mask uint32) string {
	if none := k.find(0); mask == 0 && none != nil {
		return none.name
	}
	var names []string
	for ; mask != 0; mask &= mask - 1 {
		names = append(names, k.find(1<<bits.TrailingZeros32(mask)).name)
	}
	return strings.Join(names, "|")
}

// LiteralValue joins the words of a number.
func LiteralValue(words []uint32) uint64 {
	if len(words) > 1 {
		return uint64(words[1])<<32 | uint64(words[0])
	}
	return uint64(words[0])
}

func numberText(typ *Instruction, words []uint32) string {
	value := LiteralValue(words)
	switch {
	case typ.Op == OpTypeFloat && len(typ.Words) == 1 && floatNames[typ.Words[0]] != "":
		return floatText(value, int(typ.Words[0]))
	case typ.Op == OpTypeInt && typ.Words[1] != 0:
		unused := 64 - min(typ.Words[0], 64)
		return strconv.FormatInt(int64(value<<unused)>>unused, 10)
	}
	return strconv.FormatUint(value, 10)
}

// floatText spells a float so that it reads back with the same bits: in decimal
// where that is safe, else in hexadecimal, NaN and infinity by their fields.
func floatText(value uint64, width int) string {
	x, fractionBits := math.Float64frombits(value), 52
	switch width {
	case 16:
		x, fractionBits = float64(float16.Frombits(uint16(value)).Float32()), 10
	case 32:
		x, fractionBits = float64(math.Float32frombits(uint32(value))), 23
	}
	exponentBits := width - 1 - fractionBits
	switch exponent := value >> fractionBits & (1<<exponentBits - 1); {
	case exponent == 1<<exponentBits-1:
		fraction := strings.TrimRight(fmt.Sprintf(".%016x", value<<(64-fractionBits)), "0")
		sign := strings.Repeat("-", int(value>>(width-1)&1))
		return fmt.Sprintf("%s0x1%sp+%d", sign, strings.TrimSuffix(fraction, "."), 1<<(exponentBits-1))
	case x != 0 && (exponent == 0 || width == 16):
		return strconv.FormatFloat(x, 'x', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', -1, max(width, 32))
}
