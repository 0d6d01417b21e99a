package bind

import (
	"encoding/binary"
	"slices"

	"github.com/vkrun/vkrun/internal/abi"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/interp/mlirfront"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/mlirvalue"
	"github.com/vkrun/vkrun/internal/value"
)

const (
	// MaxLogBytes bounds the records that one launch prints.
	MaxLogBytes = 32 << 20
	// firstLogWords is small, since most logs stay empty: a launch that fills
	// it is repeated with more room.
	firstLogWords = 1 << 12
)

func emptyLog(capacity int) []byte {
	data := make([]byte, 4*(abi.LogHeaderWords+capacity))
	binary.LittleEndian.PutUint32(data[4*abi.LogCapacityWord:], uint32(capacity))
	return data
}

func (p *Plan) growLog() {
	p.log.Host.Data = emptyLog(MaxLogBytes / 4)
	p.log.Bytes = int64(len(p.log.Host.Data))
}

// repeatable reports whether the launch can be run again from the same inputs.
func (p *Plan) repeatable() bool {
	return !slices.ContainsFunc(p.Memories, func(m *Memory) bool { return m.resident != nil && m.Writes })
}

func (p *Plan) addLog(log *abi.Log) {
	p.log = p.addInternal(log.Slot, emptyLog(firstLogWords))
	p.log.Writes = true
	if !p.repeatable() && slices.ContainsFunc(log.Formats, func(f abi.Format) bool { return !f.Assert }) {
		p.growLog()
	}
}

// runLogged runs the steps of a kernel that has a log, and reads the log.
func (e *execution) runLogged(pipeline device.Pipeline, steps []device.Step) error {
	records, cut, err := e.runAndDecode(steps)
	if err == nil && cut && e.repeatable() {
		e.free()
		e.growLog()
		if steps, err = e.launchSteps(pipeline); err == nil {
			records, cut, err = e.runAndDecode(steps)
		}
	}
	if err != nil {
		return err
	}
	e.result.LogCut = cut
	e.result.Log, err = e.interpret(records)
	return err
}

func (e *execution) runAndDecode(steps []device.Step) (records []abi.Record, cut bool, err error) {
	data := make([]byte, e.log.Bytes)
	buffer := e.buffers[slices.Index(e.Memories, e.log)]
	if err := e.run(append(steps, device.Download{From: buffer, Data: data})...); err != nil {
		return nil, false, err
	}
	return e.decodeLog(data)
}

func (p *Plan) decodeLog(data []byte) (records []abi.Record, cut bool, err error) {
	words := make([]uint32, len(data)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	if records, cut, err = p.Code.Kernel.Log.Decode(words); err != nil {
		return nil, false, diag.From(err, diag.Device).Hint("the kernel may have written outside its buffers%s",
			diag.Optional("; %s finds that", diag.Flag("--check", "full")))
	}
	return records, cut, nil
}

// interpret gives records the form that the reference's have, so that one piece
// of code prints both.
func (p *Plan) interpret(records []abi.Record) ([]machine.Record, error) {
	ops, statements := map[*abi.Format]*mlir.Op{}, map[*abi.Format]*machine.Statement{}
	block := p.launch.Block
	out := make([]machine.Record, len(records))
	for i, r := range records {
		op := ops[r.Format]
		if op == nil {
			if op = findOp(p.launch.Kernel, r.Format); op == nil {
				return nil, diag.Errorf(p.launch.Kernel.Pos, diag.Internal, "the log has a record of line %d, where nothing prints", r.Format.Line)
			}
			ops[r.Format], statements[r.Format] = op, mlirfront.Statement(op)
		}
		id := int(r.Invocation)
		out[i] = machine.Record{
			Statement:  statements[r.Format],
			Workgroup:  [3]int{int(r.Workgroup[0]), int(r.Workgroup[1]), int(r.Workgroup[2])},
			Invocation: [3]int{id % block[0], id / block[0] % block[1], id / (block[0] * block[1])},
		}
		if op.Code != mlir.CFAssert {
			out[i].Args = printed(op, r)
		}
	}
	return out, nil
}

func findOp(kernel *mlir.Op, format *abi.Format) *mlir.Op {
	root := kernel
	for root.Parent() != nil {
		root = root.Parent()
	}
	for op := range root.Walk() {
		logs := op.Code == mlir.GPUPrintf || op.Code == mlir.VectorPrint || op.Code == mlir.CFAssert
		if logs && op.Pos.Line() == format.Line && op.Pos.Column() == format.Column {
			return op
		}
	}
	return nil
}

// printed groups the scalars of a record into the operands of the op that printed it.
func printed(op *mlir.Op, r abi.Record) []value.Value {
	args := make([]value.Value, len(op.Operands))
	next := 0
	for i, operand := range op.Operands {
		args[i].Type = mlirvalue.Type(operand.Type)
		scalar, lanes := args[i].Type.Leaf()
		for ; len(args[i].Bits) < lanes && next < len(r.Values); next++ {
			bits := uint64(value.SignExtend(r.Values[next], r.Format.Values[next].Bits))
			args[i].Bits = append(args[i].Bits, scalar.ValueBits(bits))
		}
	}
	return args
}
