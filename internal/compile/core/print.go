package core

import (
	"fmt"
	"math"
	"strings"
)

// String prints the kernel, numbering its values in order of appearance.
func (k *Kernel) String() string {
	p := printer{kernel: k, numbers: map[*Value]int{}, memories: map[*Memory]int{}}
	p.printf("kernel %s block %dx%dx%d", k.Name, k.Block[0], k.Block[1], k.Block[2])
	if k.SubgroupSize != 0 {
		p.printf(" subgroup %d", k.SubgroupSize)
	}
	p.printf(" {\n")
	for i, m := range k.Memories {
		p.memories[m] = i
		p.printf("  @%d = %s %q %s", i, m.Space, m.Name, m.Elem)
		if m.Lanes > 1 {
			p.printf("x%d", m.Lanes)
		}
		if m.Bytes != 0 {
			p.printf(", %d bytes", m.Bytes)
		}
		if m.Aliased {
			p.printf(", aliased")
		}
		p.printf("\n")
	}
	p.block(k.Body, "  ")
	p.printf("}\n")
	return string(p.text)
}

type printer struct {
	kernel   *Kernel
	text     []byte
	numbers  map[*Value]int
	memories map[*Memory]int
}

func (p *printer) printf(format string, args ...any) { p.text = fmt.Appendf(p.text, format, args...) }

func (p *printer) block(b *Block, indent string) {
	for _, op := range b.Ops {
		p.op(op, indent)
	}
	if len(b.Yield) > 0 {
		p.printf("%syield %s\n", indent, p.list(b.Yield))
	}
}

var flagNames = []string{"reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "native", "column_major", "signed_a", "signed_b"}

func (p *printer) op(op *Op, indent string) {
	p.printf("%s", indent)
	if len(op.Results) > 0 {
		p.printf("%s = ", p.list(op.Results))
	}
	p.printf("%s", op.Code)
	if op.Combine != Invalid {
		p.printf(".%s", op.Combine)
	}
	for i, name := range flagNames {
		if op.Flags.Has(1 << i) {
			p.printf(".%s", name)
		}
	}
	switch {
	case op.Code == ReadParam:
		p.printf(" %q", p.kernel.Params[op.Imm].Name)
	case op.Code == LocalID || op.Code == GroupID || op.Code == GroupCount:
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
	switch {
	case !v.isConst:
		if _, ok := p.numbers[v]; !ok {
			p.numbers[v] = len(p.numbers)
		}
		return fmt.Sprintf("%%%d", p.numbers[v])
	case v.Type == Bool:
		return fmt.Sprint(v.bits != 0)
	case v.Type.IsInt():
		return fmt.Sprint(v.Type.Signed(v.bits))
	case v.Type == F32:
		return fmt.Sprint(math.Float32frombits(uint32(v.bits)))
	case v.Type == F64:
		return fmt.Sprint(math.Float64frombits(v.bits))
	}
	return fmt.Sprintf("%#x", v.bits)
}
