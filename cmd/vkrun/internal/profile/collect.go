package profile

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/bench"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
)

// Run profiles a program, at its full size unless the request is for the small one. The driver of a device
// that is given is asked for its figures. The profile is nil unless the run has succeeded.
func Run(ctx context.Context, session *engine.Session, request engine.Request, model Model, device spec.Optional[string], words diag.Spelling) (*Report, *engine.Report) {
	c := &collector{
		Report:   &Report{Schema: Schema, Source: request.Source.Name, Model: model, Kernels: []*Kernel{}, words: words},
		accesses: map[accessKey]*Access{}, branches: map[origin]*Branch{}, lines: map[Place]*Line{},
	}
	request.FullSize, request.Stdout = !request.Small, io.Discard
	request.Profile = &engine.Profiling{MemoryModel: machine.MemoryModel(model), Driver: device, Counted: c.add}
	run := session.Run(ctx, request)
	if !run.Succeeded() {
		return nil, run
	}
	c.Status, c.Warnings, c.Notes = run.Status, report.Messages(words.All(run.Warnings)), report.Messages(words.All(run.Notes))
	for _, u := range run.Undecided {
		c.Undecided = append(c.Undecided, words.Diagnostic(u.Diagnostic).Message)
	}
	c.finish()
	return c.Report, run
}

// collector sums the counts of instructions by their place in the source, over all launches.
type collector struct {
	*Report
	accesses map[accessKey]*Access
	branches map[origin]*Branch
	lines    map[Place]*Line
}

// origin tells one access or branch of the source from the others.
type origin struct {
	Place
	order int
}

// origin joins the instructions that an op of MLIR became. Those of a shader stay apart: it is
// not unrolled, and GLSL's have no columns, so that all of a line have one place.
func (k *Kernel) origin(site *machine.Site) origin {
	if k.isMLIR {
		return origin{Place: k.place(site.Pos)}
	}
	return origin{k.place(site.Pos), site.Order}
}

type accessKey struct {
	origin
	kind, space, memory string
}

func (k *Kernel) place(pos diag.Pos) Place {
	if pos = cmp.Or(pos, k.pos); !pos.IsValid() {
		return Place{Kernel: k.Name}
	}
	return Place{k.Name, pos.File.Name, pos.Line(), pos.Column()}
}

// wholeLine returns the place of the line that another is in.
func (p Place) wholeLine() Place { return Place{p.Kernel, p.File, p.Line, 0} }

// kernel returns the entry for a launch, with the launch added to it.
func (c *collector) kernel(l engine.Profiled) *Kernel {
	c.afterSample = c.afterSample || slices.ContainsFunc(c.Kernels, func(k *Kernel) bool { return k.Sampled })
	p, i := l.Profile, slices.IndexFunc(c.Kernels, func(k *Kernel) bool { return k.Name == l.Kernel.QualifiedName })
	if i < 0 {
		i, c.Kernels = len(c.Kernels), append(c.Kernels, &Kernel{
			Name: l.Kernel.QualifiedName, Block: spec.DimsOf(p.Block), SubgroupSize: p.SubgroupSize, pos: l.Kernel.Pos, isMLIR: l.Kernel.Op() != nil,
			Device: l.Device.Name, Code: bench.DescribeCode(l.Statistics),
		})
		if k := c.Kernels[i]; k.isMLIR {
			k.vectors = k.vectorsOf(l.Kernel.Op())
		}
	}
	k := c.Kernels[i]
	k.Launches, k.Workgroups, k.Counted = k.Launches+1, k.Workgroups+p.Workgroups, k.Counted+p.Counted
	k.Sampled, k.Needed, k.Flops = k.Counted < k.Workgroups, k.Needed+p.Bytes, k.Flops+p.Flops
	k.BufferBytes, k.WorkgroupBytes = max(k.BufferBytes, p.BufferBytes), max(k.WorkgroupBytes, p.WorkgroupBytes)
	return k
}

// countsAt returns the counts that a place adds to: those of its line and of its kernel.
func (c *collector) countsAt(k *Kernel, pos diag.Pos) [2]*Counts {
	at := k.place(pos).wholeLine()
	if c.lines[at] == nil {
		c.lines[at] = &Line{Place: at, file: cmp.Or(pos, k.pos).File}
	}
	return [2]*Counts{&c.lines[at].Counts, &k.Counts}
}

func (c *collector) add(l engine.Profiled) {
	k, p := c.kernel(l), l.Profile
	size, invocations := int64(p.SubgroupSize), spec.DimsOf(p.Block).Count()
	subgroups := (invocations + size - 1) / size
	k.subgroups += subgroups * p.Workgroups
	var issued int64
	for _, count := range p.Instructions {
		if issued += count.Issued; count.Issued == 0 {
			continue
		}
		for _, sum := range c.countsAt(k, count.Pos) {
			sum.add(&Counts{Lanes: count.Lanes, slots: count.Issued * size})
			sum.Instructions[count.Class] += count.Issued
		}
	}
	for _, count := range p.Accesses {
		if c.addAccess(k, count); !count.Workgroup {
			issued += bufferRequestCost * count.Requests
		}
	}
	k.unfilled += float64(float64(issued) * (1 - ratio(invocations, subgroups*size)))
	for _, count := range p.Branches {
		at := k.origin(count.Site)
		b := cmp.Or(c.branches[at], &Branch{Place: at.Place, order: at.order})
		c.branches[at], b.Executed, b.Divergent = b, b.Executed+count.Executed, b.Divergent+count.Divergent
		if b.idle += ratio(count.Idle+(slowInstructionCost-1)*count.IdleSlow, size); count.Executed == 0 {
			continue
		}
		for _, sum := range c.countsAt(k, count.Pos) {
			sum.add(&Counts{Branched: count.Executed, Divergent: count.Divergent})
		}
	}
}

func (c *collector) addAccess(k *Kernel, count machine.AccessCount) {
	traffic := Traffic{count.Requests, count.Transactions, count.Ideal, count.Serialized}
	key, counts := accessKey{k.origin(count.Site), count.Kind, buffer, count.Memory}, &Counts{Buffer: traffic}
	if count.Workgroup {
		key.space, counts = workgroup, &Counts{Workgroup: traffic}
	}
	a := cmp.Or(c.accesses[key], &Access{Place: key.Place, Kind: key.kind, Space: key.space, Memory: key.memory, order: key.order})
	if c.accesses[key] == nil && k.isMLIR {
		if a.vectorBytes = k.vectors[key.Place]; count.Workgroup {
			a.Memory = asWritten(a.Memory, k.pos.File.Text)
		}
	}
	if c.accesses[key] = a; count.Requests == 0 {
		return
	}
	if a.Requests == 0 || count.Worst.Waste() > a.worst.Waste() {
		a.worst = count.Worst
	}
	a.add(traffic)
	if a.reloaded += count.Reloaded; count.Requests > a.widest {
		a.Width, a.widest = count.Worst.Width, count.Requests
	}
	for _, sum := range c.countsAt(k, count.Pos) {
		sum.add(counts)
	}
}

// vectorsOf returns, for each load or store of a vector in a kernel, the bytes in a row of that vector.
func (k *Kernel) vectorsOf(kernel *mlir.Op) map[Place]int64 {
	bytes := map[Place]int64{}
	for op := range kernel.Walk() {
		var vector *mlir.Type
		switch {
		case slices.Contains([]mlir.Code{mlir.VectorLoad, mlir.VectorMaskedLoad, mlir.VectorTransferRead, mlir.AffineVectorLoad}, op.Code):
			vector = op.Result().Type
		case slices.Contains([]mlir.Code{mlir.VectorStore, mlir.VectorTransferWrite, mlir.AffineVectorStore}, op.Code):
			vector = op.Operands[0].Type
		case op.Code == mlir.VectorMaskedStore:
			vector = op.Operands[len(op.Operands)-1].Type
		}
		if vector != nil && vector.Rank() > 0 {
			bytes[k.place(op.Pos)] = vector.Shape[vector.Rank()-1] * int64(vector.Scalar().Bits) / 8
		}
	}
	return bytes
}

// asWritten gives the name of workgroup memory back the sign that it has in MLIR, and lacks in the binary.
func asWritten(name, source string) string {
	for _, sign := range []string{"%", "@"} {
		if strings.Contains(source, sign+name) {
			return sign + name
		}
	}
	return name
}

func (t *Traffic) add(other Traffic) {
	*t = Traffic{t.Requests + other.Requests, t.Transactions + other.Transactions, t.Ideal + other.Ideal, t.Serialized + other.Serialized}
}

func (c *Counts) add(other *Counts) {
	if c.Instructions == nil {
		c.Instructions = map[machine.InstructionClass]int64{}
	}
	for class, n := range other.Instructions {
		c.Instructions[class] += n
	}
	c.Lanes, c.slots = c.Lanes+other.Lanes, c.slots+other.slots
	c.Branched, c.Divergent = c.Branched+other.Branched, c.Divergent+other.Divergent
	c.Buffer.add(other.Buffer)
	c.Workgroup.add(other.Workgroup)
}

// issued returns the instructions of all classes.
func (c *Counts) issued() (n int64) {
	for _, count := range c.Instructions {
		n += count
	}
	return n
}

// total returns the counts of all kernels together.
func (r *Report) total() *Counts {
	total := &Counts{}
	for _, k := range r.Kernels {
		total.add(&k.Counts)
	}
	total.derive(r.Model)
	return total
}

// derive fills in what follows from the counts.
func (c *Counts) derive(m Model) {
	c.add(&Counts{}) // JSON is to have an object for no instructions too
	c.Active, c.Cost = ratio(c.Lanes, c.slots), c.cost(m)
}

// ratio is 0 where there is nothing to divide by.
func ratio[N int64 | float64](n, of N) float64 {
	if of == 0 {
		return 0
	}
	return float64(n) / float64(of)
}

func (p Place) compare(other Place) int {
	return cmp.Or(cmp.Compare(p.File, other.File), p.Line-other.Line, p.Column-other.Column, cmp.Compare(p.Kernel, other.Kernel))
}

// inOrder returns a map's values, in a list that is not nil.
func inOrder[K comparable, V any](m map[K]V, compare func(a, b V) int) []V {
	return append([]V{}, slices.SortedFunc(maps.Values(m), compare)...)
}

// finish puts the report in the order of the source, and draws its conclusions.
func (c *collector) finish() {
	c.Lines = inOrder(c.lines, func(a, b *Line) int { return a.compare(b.Place) })
	c.Branches = inOrder(c.branches, func(a, b *Branch) int { return cmp.Or(a.compare(b.Place), a.order-b.order) })
	c.Accesses = inOrder(c.accesses, func(a, b *Access) int {
		return cmp.Or(a.compare(b.Place), a.order-b.order, cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Space, b.Space), cmp.Compare(a.Memory, b.Memory))
	})
	for _, l := range c.Lines {
		l.derive(c.Model)
	}
	for _, k := range c.Kernels {
		k.derive(c.Model)
		k.Moved, k.Intensity = k.Buffer.Transactions*int64(c.Model.SectorBytes), ratio(k.Flops, k.Needed)
		k.Barriers, k.Occupancy = ratio(k.Instructions[machine.BarrierInstruction], k.subgroups), occupancyOf(k)
	}
	c.advise()
}
