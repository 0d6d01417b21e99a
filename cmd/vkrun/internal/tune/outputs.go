package tune

import (
	"math"

	"github.com/vkrun/vkrun/internal/array"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/reference"
)

// The reference vouches that a candidate does what its source says, but values
// that leave out half the work change what the source says. So candidates are
// also held against each other, on a sample of what they leave in their arguments.

const (
	sampledScalars = 4096
	// agreement is the share of the typical magnitude by which two right results may
	// differ. It is wide, for sums in any order in a 16-bit type.
	agreement = 0.05
)

// output is a sample of one argument.
type output struct {
	name    string
	typ     *mlir.Type
	bytes   int
	exact   bool
	scalars []float64
}

func sampleOutputs(run *engine.Report) []output {
	outputs := make([]output, len(run.Args))
	for i, arg := range run.Args {
		view := arg.Value.View
		if view == nil {
			continue
		}
		scalar, _ := array.Leaf(view.Elem)
		data, size := view.Buffer.Data, reference.ElemSize(scalar)
		o := output{name: arg.Name, typ: arg.Value.Type, bytes: len(data), exact: !scalar.IsFloat()}
		count := len(data) / size
		for n := range min(count, sampledScalars) {
			at := count - 1 - n
			if count > sampledScalars && n > 0 { // the last, and others at random
				at = int(array.Random(0, uint64(n)) % uint64(count))
			}
			o.scalars = append(o.scalars, array.Number(scalar, array.Load(data[at*size:], size)))
		}
		outputs[i] = o
	}
	return outputs
}

// firstDifferent names an argument of the same type in both whose contents disagree, or is "".
func firstDifferent(want, got []output) string {
	for i, w := range want[:min(len(want), len(got))] {
		if g := got[i]; w.typ == g.typ && w.bytes == g.bytes && !w.agrees(g) {
			return w.name
		}
	}
	return ""
}

func (o output) agrees(other output) bool {
	typical := 0.0
	for _, x := range o.scalars {
		if !math.IsNaN(x) && !math.IsInf(x, 0) {
			typical += math.Abs(x) / float64(len(o.scalars))
		}
	}
	for i, x := range o.scalars {
		y := other.scalars[i]
		near := !o.exact && !math.IsInf(x, 0) && math.Abs(x-y) <= agreement*max(typical, math.Abs(x))
		if x != y && !near && (!math.IsNaN(x) || !math.IsNaN(y)) {
			return false
		}
	}
	return true
}
