package core

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/lazy"
)

// String prints the kernel in the form that [Parse] reads, numbering its values in order
// of appearance. It leaves out only source positions and origins.
func (k *Kernel) String() string {
	p := printer{numbers: map[*Value]int{}, memories: map[*Memory]int{}}
	p.header(k)
	for i, param := range k.Params {
		p.param(i, param)
	}
	for i, m := range k.Memories {
		p.memory(i, m)
	}
	p.block(k.Body, "  ")
	p.printf("}\n")
	return string(p.text)
}

type printer struct {
	text     []byte
	numbers  map[*Value]int
	memories map[*Memory]int
}

func (p *printer) printf(format string, args ...any) { p.text = fmt.Appendf(p.text, format, args...) }

func (p *printer) printIf(cond bool, format string, args ...any) {
	if cond {
		p.printf(format, args...)
	}
}

var plainName = lazy.Regexp(`^\w+$`)

func (p *printer) header(k *Kernel) {
	name := k.Name
	if !plainName().MatchString(name) {
		name = strconv.Quote(name)
	}
	p.printf("kernel %s block %dx%dx%d", name, k.Block[0], k.Block[1], k.Block[2])
	p.printIf(k.Grid != [3]int64{}, " grid %dx%dx%d", k.Grid[0], k.Grid[1], k.Grid[2])
	p.printIf(k.SubgroupSize != 0, " subgroup %d", k.SubgroupSize)
	p.printIf(k.PerGroup != 0, " per_group %d", k.PerGroup)
	p.printf(" {\n")
}

var sourceNames = []string{
	Scalar: "scalar", Size: "size", Stride: "stride", Offset: "offset", Base: "base", GridBase: "grid_base", GridCount: "grid_count",
}

func (p *printer) param(i int, param *Param) {
	p.printf("  $%d = %s %q %s", i, sourceNames[param.Source], param.Name, param.Type)
	p.printIf(param.Arg != 0, ", arg %d", param.Arg)
	p.printIf(param.Dim != 0, ", dim %d", param.Dim)
	p.printIf(param.Multiple != 0, ", multiple %d", param.Multiple)
	p.printIf(param.High, ", high")
	p.printf("\n")
}

func (p *printer) memory(i int, m *Memory) {
	p.memories[m] = i
	p.printf("  @%d = %s %q %s", i, m.Space, m.Name, m.Elem)
	p.printIf(m.Lanes != 0, ", lanes %d", m.Lanes)
	p.printIf(m.Arg != 0, ", arg %d", m.Arg)
	p.printIf(m.Bytes != 0, ", bytes %d", m.Bytes)
	p.printIf(m.Dynamic, ", dynamic")
	p.printIf(m.Zeroed, ", zeroed")
	p.printIf(m.Aliased, ", aliased")
	p.printIf(m.Init != nil, `, init "%x"`, m.Init)
	p.printf("\n")
}

func (p *printer) block(b *Block, indent string) {
	for _, op := range b.Ops {
		p.op(op, indent)
	}
	if len(b.Yield) > 0 {
		p.printf("%syield %s\n", indent, p.list(b.Yield))
	}
}

// flagNames names each bit of Flags, the lowest first.
var flagNames = []string{
	"reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "native",
	"column_major", "signed_a", "signed_b", "relaxed", "partial", "one_rounding", "no_wrap",
}

func (c Code) takesAxis() bool { return c == LocalID || c == GroupID || c == GroupCount }

func (p *printer) op(op *Op, indent string) {
	p.printf("%s", indent)
	if len(op.Results) > 0 {
		p.printf("%s = ", p.list(op.Results))
	}
	p.printf("%s", op.Code)
	p.printIf(op.Combine != Invalid, ".%s", op.Combine)
	for i, name := range flagNames {
		if op.Flags.Has(1 << i) {
			p.printf(".%s", name)
		}
	}
	switch {
	case op.Code == ReadParam:
		p.printf(" $%d", op.Imm)
	case op.Code.takesAxis():
		p.printf(" %c", 'x'+rune(op.Imm))
	case op.Imm != 0:
		p.printf("<%d>", op.Imm)
	}
	if op.Mem != nil {
		p.printf(" @%d", p.memories[op.Mem])
	}
	if len(op.Args) > 0 {
		p.printf(" %s", p.list(op.Args))
	}
	if len(op.Results) > 0 && op.Code != If && op.Code != Loop {
		p.printf(" : %s", op.Result().Type)
	}
	for _, inner := range op.Blocks {
		if len(inner.Args) > 0 {
			p.printf(" (%s)", p.list(inner.Args))
		}
		p.printf(" {\n")
		p.block(inner, indent+"  ")
		p.printf("%s}", indent)
	}
	p.printf("\n")
}

func (p *printer) list(values []*Value) string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = p.value(v)
	}
	return strings.Join(names, ", ")
}

func (p *printer) value(v *Value) string {
	if v.isConst {
		return constantText(v.Type, v.bits)
	}
	if _, ok := p.numbers[v]; !ok {
		p.numbers[v] = len(p.numbers)
	}
	return fmt.Sprintf("%%%d", p.numbers[v])
}

// constantText spells a constant. A NaN or a 16-bit float is given by its bits, so that none are lost.
func constantText(t Type, bits uint64) string {
	single, double := math.Float32frombits(uint32(bits)), math.Float64frombits(bits)
	switch {
	case t == Bool:
		return fmt.Sprint(bits != 0)
	case t == I32:
		return fmt.Sprint(t.Signed(bits))
	case t.IsInt():
		return fmt.Sprintf("%d:%s", t.Signed(bits), t)
	case t == F32 && !math.IsNaN(float64(single)):
		return fmt.Sprintf("%v:%s", single, t)
	case t == F64 && !math.IsNaN(double):
		return fmt.Sprintf("%v:%s", double, t)
	}
	return fmt.Sprintf("%#x:%s", bits, t)
}
