package mlirfront

import (
	"fmt"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
)

func init() {
	define(evalBallot, mlir.GPUBallot)
	define(evalOnLaneZero, mlir.GPUWarpExecuteOnLane0)
}

func evalBallot(t *translator, op *mlir.Op) {
	typ := op.Result().Type
	own := t.IntFunction(t.bits(typ), func(x []int64) int64 { return x[0] & (1 << uint64(x[1])) }, t.scalarOperand(0), t.LaneID()) // true is -1
	t.result(t.SubgroupReduce(t.combiner("or", typ), own, 0, 1, false))
}

// subgroupBarrier emits a barrier that all the lanes of a subgroup have to reach.
func (t *translator) subgroupBarrier() {
	t.SubgroupReduce(t.combiner("or", mlir.I1), t.Constant(0), 0, 1, true) // for its check of convergence
	t.SubgroupBarrier()
}

func evalOnLaneZero(t *translator, op *mlir.Op) {
	t.kernel()
	id, size, body := t.scalarOperand(0), op.IntAttr("warp_size"), op.Body()
	var first machine.Reg // the warp's lane 0, within the subgroup
	if op.ExchangesInWarp() {
		if size > int64(t.SubgroupSize()) {
			t.Refuse("%s has %d lanes, but a subgroup has %d; use %s", op.Name(), size, t.SubgroupSize(), diag.Flag("--subgroup-size", size))
		}
		t.Promise([]machine.Reg{id, t.LaneID()}, func(n []int64) bool { return n[0] == n[1]%size }, func(n []int64) string {
			return fmt.Sprintf("is given the lane id %d by lane %d of a warp of %d", n[0], n[1]%size, size)
		})
		first = t.Int(machine.AndI, 64, t.LaneID(), t.Constant(-size))
	}
	var args []machine.Reg
	for i, v := range op.Group("args") {
		whole := body.Args[i].Type
		if whole == v.Type {
			args = append(args, t.regsOf(v)...)
			continue
		}
		byLane := make([][]machine.Reg, size)
		for lane := range byLane {
			byLane[lane] = t.ReadLane(t.regsOf(v), t.add(first, t.Constant(int64(lane))))
		}
		for at := range positions(whole.Shape) {
			lane, element := holder(whole, v.Type, at)
			args = append(args, byLane[lane][element])
		}
	}
	wholes := body.Terminator().Operands
	types := t.scalarTypes(wholes)
	yielded := t.If(t.compareInts("eq", id, t.Constant(0)), types,
		func() []machine.Reg { return t.region(op.Regions[0], args, mlir.TypesOf(wholes)) },
		func() []machine.Reg { return slices.Repeat([]machine.Reg{t.Constant(0)}, len(types)) })
	var results []machine.Reg
	for i, v := range wholes {
		n := t.size(v.Type)
		results, yielded = append(results, t.ownShare(t.ReadLane(yielded[:n], first), v.Type, op.Results[i].Type, id)...), yielded[n:]
	}
	t.result(results...)
}

// ownShare returns the elements of a vector that the lane with some id holds.
func (t *translator) ownShare(all []machine.Reg, whole, share *mlir.Type, id machine.Reg) []machine.Reg {
	if whole == share {
		return all
	}
	choices := make([][]machine.Reg, t.size(share))
	for at := range positions(whole.Shape) { // which meets the holders of each element in order
		_, element := holder(whole, share, at)
		choices[element] = append(choices[element], all[place(whole.Shape, at)])
	}
	own := make([]machine.Reg, len(choices))
	for i := range own {
		own[i] = t.Lookup(choices[i], id, "is given a lane id outside its warp")
	}
	return own
}

// holder returns the lane that holds a position of a distributed vector, and where in its share.
func holder(whole, share *mlir.Type, at []int64) (lane, element int64) {
	for dim, i := range at {
		n := share.Shape[dim]
		lane, element = lane*(whole.Shape[dim]/n)+i/n, element*n+i%n
	}
	return lane, element
}
