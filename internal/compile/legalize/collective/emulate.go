package collective

import (
	"slices"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/diag"
)

// If one matrix op of a kernel cannot use the hardware, all are emulated. Each lane then holds a tile of the sum, with
// the rows of A and the columns of B that it needs, so a multiplication takes no shuffle and no workgroup memory.

// maxEmulatedOps bounds the scalar ops that a kernel's matrix ops may turn into.
const maxEmulatedOps = 1 << 20

// A tiler emulates matrices. The lanes of a subgroup form a grid, and each holds
// one tile of an accumulator as scalars. Of an A it holds all the rows of its tile,
// and of a B all the columns, so a multiplication needs nothing from other lanes.
//
// Where the grid does not divide a matrix, the last tiles overlap. Lanes that hold
// the same element compute the same value for it, and the first of them stores it.
type tiler struct {
	pieces
	rows, cols int // of the grid
	lanes      int // of a subgroup; those past the grid repeat it
	facts      *core.Facts
}

func (l *legalizer) emulateMatrices() error {
	k := l.kernel
	t := &tiler{lanes: min(l.size, k.Invocations()), facts: core.Analyze(k)}
	// A partial last subgroup still has to hold whole matrices.
	n := k.Invocations()
	if err := t.chooseGrid(k, min(l.size, n&-n), l.size); err != nil {
		return err
	}
	t.cut(k, t.lanePiece, t.rewrite)
	return nil
}

// chooseGrid picks the grid of lanes that takes the fewest ops.
func (t *tiler) chooseGrid(k *core.Kernel, lanes, size int) error {
	best, bestRows := 0, 0
	var obstacle, last *core.Op
	for t.rows = 1; t.rows <= lanes; t.rows *= 2 {
		t.cols = lanes / t.rows
		cost, possible := 0, true
		k.Body.Walk(func(op *core.Op) {
			if !isMatrixOp(op) {
				return
			}
			last = op
			cost += t.cost(op)
			byPosition := op.Code == core.MatrixExtract || op.Code == core.MatrixInsert
			if byPosition && (lanes != size || !t.divides(op.Args[0].Type)) {
				obstacle, possible = op, false
			}
		})
		if possible && (bestRows == 0 || cost < best) {
			best, bestRows = cost, t.rows
		}
	}
	switch {
	case bestRows == 0:
		return diag.Errorf(obstacle.Pos, diag.Input, "%s needs a %s to be shared evenly by whole subgroups of %d lanes",
			obstacle.Origin, obstacle.Args[0].Type, size).
			Hint("make the workgroup a multiple of the subgroup size, or store the matrix and load its elements")
	case best > maxEmulatedOps:
		return diag.Errorf(last.Pos, diag.Input, "emulating the matrix ops of kernel %s takes %d ops; the limit is %d",
			k.Name, best, maxEmulatedOps).Hint("use smaller matrices or a larger %s", diag.Flag("--subgroup-size"))
	}
	t.rows, t.cols = bestRows, lanes/bestRows
	return nil
}

func (t *tiler) cost(op *core.Op) int {
	cost := 0
	for _, v := range slices.Concat(op.Args, op.Results) {
		if v.Type.IsMatrix() {
			rows, cols := t.tile(v.Type)
			cost = max(cost, rows*cols)
		}
	}
	if op.Code == core.MatrixMulAdd {
		rows, cols := t.tile(op.Result().Type)
		cost += rows * cols * int(op.Args[0].Type.Cols)
	}
	return cost
}

// tile returns the size of the part of a matrix that one lane holds.
func (t *tiler) tile(m core.Type) (rows, cols int) {
	rows, cols = int(m.Rows), int(m.Cols)
	if m.Use != core.UseB {
		rows = ceilDiv(rows, t.rows)
	}
	if m.Use != core.UseA {
		cols = ceilDiv(cols, t.cols)
	}
	return rows, cols
}

// sharers returns how many lanes hold each tile of a matrix.
func (t *tiler) sharers(m core.Type) int {
	switch m.Use {
	case core.UseA:
		return t.cols
	case core.UseB:
		return t.rows
	}
	return 1
}

// divides reports whether each element of a matrix can be given to just one lane.
func (t *tiler) divides(m core.Type) bool {
	rows, cols := t.tile(m)
	return rows*cols%t.sharers(m) == 0 && rows*cols/t.sharers(m)*t.rows*t.cols == int(m.Rows)*int(m.Cols)
}

// lanePiece says that a lane holds a matrix as the scalars of its tile, row by row.
func (t *tiler) lanePiece(m core.Type) (core.Type, int) {
	rows, cols := t.tile(m)
	return m.Elem(), rows * cols
}

func (t *tiler) rewrite(b *core.Builder, op *core.Op) *core.Value {
	switch op.Code {
	case core.MatrixLoad:
		t.load(b, op)
	case core.MatrixStore:
		t.store(b, op)
	case core.MatrixMulAdd:
		t.multiply(b, op)
	case core.MatrixSplat:
		t.fill(op.Result(), func(int) *core.Value { return op.Args[0] })
	case core.MatrixMap:
		t.fill(op.Result(), func(i int) *core.Value { return b.Inline(op.Blocks[0], t.at(op.Args, i), &t.copies)[0] })
	case core.MatrixExtract:
		return t.extract(b, op)
	case core.MatrixInsert:
		t.insert(b, op)
	}
	return nil
}

// place returns this lane's row and column in the grid.
func (t *tiler) place(b *core.Builder) (row, col *core.Value) {
	lane := b.ID(core.LaneID, 0)
	row = b.BinaryInt(core.LShr, lane, log2(t.cols))
	return b.BinaryInt(core.And, row, int64(t.rows-1)), b.BinaryInt(core.And, lane, int64(t.cols-1))
}

// runs cuts a lane's tile into runs that are adjacent and aligned in memory, and
// visits each with its index there and the places of its elements in the tile.
func (t *tiler) runs(b *core.Builder, op *core.Op, m core.Type, visit func(index *core.Value, places []int)) {
	type axis struct {
		first        *core.Value // the tile's first row or column
		length, step int         // in the tile
	}
	index := op.Args[0]
	stride := b.Resize(op.Args[1], index.Type, false)
	along := func(place *core.Value, whole, length, step int) axis {
		if length == whole {
			return axis{b.Int(index.Type, 0), length, step}
		}
		first := b.BinaryInt(core.Mul, place, int64(length))
		if t.facts.Max(first) > uint64(whole-length) {
			first = b.BinaryInt(core.UMin, first, int64(whole-length))
		}
		return axis{b.Resize(first, index.Type, false), length, step}
	}
	rows, cols := t.tile(m)
	row, col := t.place(b)
	major, minor := along(row, int(m.Rows), rows, cols), along(col, int(m.Cols), cols, 1)
	if op.Flags.Has(core.ColumnMajor) {
		major, minor = minor, major
	}
	corner := b.Binary(core.Add, index, b.Binary(core.Add, b.Binary(core.Mul, major.first, stride), minor.first))
	lanes := core.MaxAccessBits / int(m.Bits)
	for minor.length%lanes != 0 || !t.facts.MultipleOf(corner, lanes) || !t.facts.MultipleOf(stride, lanes) {
		lanes /= 2
	}
	for i := range major.length {
		start := b.Binary(core.Add, corner, b.BinaryInt(core.Mul, stride, int64(i)))
		for j := 0; j < minor.length; j += lanes {
			places := make([]int, lanes)
			for n := range places {
				places[n] = i*major.step + (j+n)*minor.step
			}
			visit(b.BinaryInt(core.Add, start, int64(j)), places)
		}
	}
}

func (t *tiler) load(b *core.Builder, op *core.Op) {
	m := op.Result().Type
	rows, cols := t.tile(m)
	held := make([]*core.Value, rows*cols)
	t.runs(b, op, m, func(index *core.Value, places []int) {
		for i, v := range b.LoadWide(op.Mem, m.Elem(), len(places), index) {
			held[places[i]] = v
		}
	})
	t.held[op.Result()] = held
}

func (t *tiler) store(b *core.Builder, op *core.Op) {
	held, m := t.held[op.Args[2]], op.Args[2].Type
	t.runs(b, op, m, func(index *core.Value, places []int) {
		values := make([]*core.Value, len(places))
		for i, place := range places {
			values[i] = held[place]
		}
		store := func() []*core.Value {
			b.Store(op.Mem, index, values...)
			return nil
		}
		if first := t.isFirstToHold(b, m, places[len(places)-1]); first != nil {
			b.If(first, store, func() []*core.Value { return nil })
		} else {
			store()
		}
	})
}

// isFirstToHold returns whether no earlier lane holds the element at a place of this lane's tile,
// or nil if that is so in every lane.
func (t *tiler) isFirstToHold(b *core.Builder, m core.Type, place int) (first *core.Value) {
	require := func(cond *core.Value) {
		if first != nil {
			cond = b.Binary(core.And, first, cond)
		}
		first = cond
	}
	rows, cols := t.tile(m)
	for axis, along := range []struct{ tiles, whole, length, at int }{
		{t.rows, int(m.Rows), rows, place / cols}, {t.cols, int(m.Cols), cols, place % cols},
	} {
		// The tile that is moved back to fit adds only its end, and those after it add nothing.
		adding := along.whole / along.length
		if along.at >= along.length-along.whole%along.length {
			adding++
		}
		if adding < along.tiles {
			row, col := t.place(b)
			require(b.BinaryInt(core.ULt, []*core.Value{row, col}[axis], int64(adding)))
		}
	}
	if t.rows*t.cols < t.lanes {
		require(b.BinaryInt(core.ULt, b.ID(core.LaneID, 0), int64(t.rows*t.cols)))
	}
	return first
}

// multiply sums 16-bit floats in f32 and rounds once, as hardware does.
func (t *tiler) multiply(b *core.Builder, op *core.Op) {
	result := op.Result().Type.Elem()
	work, mul, add, flags := result, core.Mul, core.Add, core.Flags(0)
	if result.IsFloat() {
		mul, add, flags = core.FMul, core.FAdd, core.Contract
		if result.Bits < 32 {
			work = core.F32
		}
	}
	widen := func(matrix *core.Value, signed bool) []*core.Value {
		values := slices.Clone(t.held[matrix])
		for i, v := range values {
			if work.IsFloat() {
				values[i] = convert(b, v, work)
			} else {
				values[i] = b.Resize(v, work, signed)
			}
		}
		return values
	}
	arithmetic := func(code core.Code, x, y *core.Value) *core.Value {
		return b.Append(&core.Op{Code: code, Flags: flags, Args: []*core.Value{x, y}}, work).Result()
	}
	left, right := widen(op.Args[0], op.Flags.Has(core.SignedA)), widen(op.Args[1], op.Flags.Has(core.SignedB))
	sums := widen(op.Args[2], true)
	_, cols := t.tile(op.Result().Type)
	depth := int(op.Args[0].Type.Cols)
	t.fill(op.Result(), func(i int) *core.Value {
		sum := sums[i]
		for k := range depth {
			sum = arithmetic(add, sum, arithmetic(mul, left[i/cols*depth+k], right[k*cols+i%cols]))
		}
		return convert(b, sum, result)
	})
}

// share returns this lane's number among the lanes that hold the same tile of a matrix.
// Sharer s of n owns the tile's elements s, s+n, s+2n and so on.
func (t *tiler) share(b *core.Builder, m core.Type) *core.Value {
	row, col := t.place(b)
	switch m.Use {
	case core.UseA:
		return col
	case core.UseB:
		return row
	}
	return b.Int(core.I32, 0)
}

func (t *tiler) extract(b *core.Builder, op *core.Op) *core.Value {
	m, held := op.Args[0].Type, t.held[op.Args[0]]
	place := b.Binary(core.Add, b.BinaryInt(core.Mul, op.Args[1], int64(t.sharers(m))), t.share(b, m))
	v := held[0]
	for i := 1; i < len(held); i++ {
		v = b.Select(b.BinaryInt(core.Eq, place, int64(i)), held[i], v)
	}
	return v
}

// insert updates every lane's copy of the elements that the sharers replace.
func (t *tiler) insert(b *core.Builder, op *core.Op) {
	m, held := op.Args[0].Type, slices.Clone(t.held[op.Args[0]])
	sharers := t.sharers(m)
	for s := range sharers {
		from := func(v *core.Value) *core.Value {
			if v.IsConst() || sharers == 1 {
				return v
			}
			row, col := t.place(b)
			if m.Use == core.UseA {
				col = b.Int(core.I32, int64(s))
			} else {
				row = b.Int(core.I32, int64(s))
			}
			return b.Emit(core.Shuffle, v.Type, v, b.Binary(core.Add, b.BinaryInt(core.Mul, row, int64(t.cols)), col))
		}
		position, v := from(op.Args[1]), from(op.Args[2])
		for i := s; i < len(held); i += sharers {
			held[i] = b.Select(b.BinaryInt(core.Eq, position, int64(i/sharers)), v, held[i])
		}
	}
	t.held[op.Result()] = held
}
