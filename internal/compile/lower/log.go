package lower

import (
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/mlir"
)

func init() {
	register(map[mlir.Code]rule{
		mlir.GPUPrintf:   func(l *lowerer, op *mlir.Op) { l.print(op, op.StringAttr("format")) },
		mlir.VectorPrint: func(l *lowerer, op *mlir.Op) { l.print(op, vectorPrintFormat(op)) },
		mlir.CFAssert:    (*lowerer).assert,
	})
}

// log is the buffer of printf and assert records, laid out as package abi says.
type log struct {
	memory  *core.Memory
	formats []abi.Format
	numbers map[*mlir.Op]int // of each op's format, counted from 1
}

// print records an op's operands, for the host to show in a printf format.
func (l *lowerer) print(op *mlir.Op, text string) {
	format := abi.Format{Text: text}
	var words value
	for _, operand := range op.Operands {
		for _, x := range l.get(operand) {
			described := abi.Value{Type: operand.Type.Scalar().String(), Bits: int(x.Type.Bits)}
			format.Values = append(format.Values, described)
			padded := l.Resize(l.Bitcast(x, core.Int(described.Bits)), core.Int(32*described.Words()), false)
			words = append(words, l.regroup(value{padded}, core.I32)...)
		}
	}
	l.record(op, format, words)
}

// vectorPrintFormat returns the printf format that stands for a vector.print.
func vectorPrintFormat(op *mlir.Op) string {
	var text string
	for _, operand := range op.Operands {
		t := operand.Type
		switch elem := t.Scalar(); {
		case elem.IsFloat():
			text = "%g"
		case elem == mlir.Index || elem.Sign == mlir.Unsigned:
			text = "%lu"
		default:
			text = "%ld"
		}
		if t.IsVector() && t.Rank() == 0 {
			text = "( " + text + " )"
		}
		for _, size := range slices.Backward(t.Shape) {
			text = "( " + strings.Repeat(text+", ", int(size)-1) + text + " )"
		}
	}
	if op.HasAttr("stringLiteral") {
		return text + strings.ReplaceAll(op.StringAttr("stringLiteral"), "%", "%%")
	}
	return text + map[string]string{"": "\n", "newline": "\n", "comma": ", ", "open": "( ", "close": " )"}[op.Enum("punctuation")]
}

func (l *lowerer) assert(op *mlir.Op) {
	failed := l.Not(l.scalar(op.Operands[0]))
	if failed.Is(0) {
		return
	}
	l.when(failed, func() { l.record(op, abi.Format{Assert: true, Text: op.StringAttr("msg")}, nil) })
	l.Append(&core.Op{Code: core.ExitIf, Args: value{failed}})
}

// formatNumber returns the number by which records name an op's format.
func (g *log) formatNumber(op *mlir.Op, format abi.Format) int {
	if g.numbers[op] == 0 {
		format.Line, format.Column = op.Pos.Line(), op.Pos.Column()
		g.formats = append(g.formats, format)
		g.numbers[op] = len(g.formats)
	}
	return g.numbers[op]
}

// record appends a record with the given words after its header.
func (l *lowerer) record(op *mlir.Op, format abi.Format, values value) {
	if l.log.memory == nil {
		l.log.memory = l.Kernel.AddMemory(&core.Memory{Name: "log", Pos: op.Pos, Space: core.Log, Elem: core.I32})
	}
	m, word := l.log.memory, func(n int) *core.Value { return l.Int(core.I32, int64(n)) }

	words := make(value, abi.RecordHeaderWords)
	words[abi.RecordFormatWord] = word(l.log.formatNumber(op, format))
	invocation := word(0)
	for axis := 2; axis >= 0; axis-- {
		words[abi.RecordWorkgroupWord+axis] = l.ID(core.GroupID, axis)
		invocation = l.Binary(core.Add, l.Binary(core.Mul, invocation, word(l.opts.Block[axis])), l.ID(core.LocalID, axis))
	}
	words[abi.RecordInvocationWord] = invocation
	words = append(words, values...)

	// Nothing more is reserved once the log is full, so that the count cannot wrap.
	capacity := l.Load(m, core.I32, word(abi.LogCapacityWord))
	used := l.Append(&core.Op{Code: core.AtomicLoad, Mem: m, Args: value{word(abi.LogUsedWord)}}, core.I32).Result()
	l.when(l.Binary(core.ULe, used, capacity), func() {
		reserve := &core.Op{Code: core.Atomic, Combine: core.Add, Mem: m, Args: value{word(abi.LogUsedWord), word(len(words))}}
		start := l.Append(reserve, core.I32).Result()
		l.when(l.Binary(core.ULe, l.Binary(core.Add, start, word(len(words))), capacity), func() {
			l.storeScalars(m, l.Binary(core.Add, start, word(abi.LogHeaderWords)), words)
		})
	})
}
