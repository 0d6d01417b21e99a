package machine

import (
	"math"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/value"
)

// Cooperative matrices, as tensor cores multiply them.
//
// A subgroup of S lanes holds element e of a matrix, in row-major order, in lane
// e mod S of register e div S. Lanes past the last element repeat the first ones.

// Matrix is a cooperative matrix, with each lane's share of it.
type Matrix struct {
	Rows, Columns int
	Elem          *value.Type
	Regs          []Reg
}

// MatrixSize returns how many registers a matrix of so many elements takes.
func (b *Builder) MatrixSize(elements int) int {
	size := b.SubgroupSize()
	return (elements + size - 1) / size
}

// checkWholeSubgroups emits the check that every lane of a subgroup takes part, and returns its size.
func (b *Builder) checkWholeSubgroups() int {
	site, size := b.site, b.cooperate().subgroup
	b.emit(1, func(w *worker, ls lanes) {
		w.subgroups(ls, func(members lanes, first, end int) {
			if end-first < size {
				w.fault(diag.BarrierDivergence, site, members[0], "needs all %d lanes of a subgroup, but the block leaves this one %d", size, end-first)
			}
			w.checkConvergence(site, members, first, end, wholeSubgroup)
		})
	})
	return size
}

// ConstantMatrix returns the registers of a matrix whose elements lie in data in row-major order.
func (b *Builder) ConstantMatrix(elements int, elem *value.Type, data []byte) []Reg {
	size, c := b.cooperate().subgroup, newCodec(elem, b.indexBits)
	ids := make([]Reg, b.MatrixSize(elements))
	for i := range ids {
		ids[i] = b.preset(func(lane int) scalar {
			return scalar{bits: c.read(data, int64((i*size+lane%size)%elements)*c.size)}
		})
	}
	return ids
}

// TransferMatrix emits the load or the store of a matrix whose first element is at an
// address. Its rows, or its columns if it is transposed, start lead elements apart.
func (b *Builder) TransferMatrix(kind AccessKind, at Address, matrix Matrix, lead int64, transposed bool) {
	regs, rows, columns := matrix.Regs, int64(matrix.Rows), int64(matrix.Columns)
	site, size := b.site, b.checkWholeSubgroups()
	a := b.newAccess(kind, at, matrix.Elem)
	a.matrix, a.subgroupMask = true, uint16(size&-size-1)
	lines, length := rows, columns
	if transposed {
		lines, length = length, lines
	}
	a.extent, a.tile = (lines-1)*lead*a.elemSize+length*a.size, tileShape{lines, length * a.size, lead * a.elemSize}
	// Where the matrix lies along the Ref's own dimensions, it must fit each.
	if rank := len(at.Indices); rank == 1 || rank > 1 && lead == 0 {
		a.reach[rank-1] = (a.extent - 1) / a.elemSize
	} else if rank > 1 && a.ref.Strides[rank-2] == b.Constant(lead) {
		if a.reach[rank-1] = (length*a.size - 1) / a.elemSize; rank == 2 {
			a.reach[0] = lines - 1
		}
	}
	offsets := make([]int64, len(regs)*size)
	for i := range offsets {
		e := int64(i) % (rows * columns)
		line, along := e/columns, e%columns
		if transposed {
			line, along = along, line
		}
		offsets[i] = line*lead*a.elemSize + along*a.size
	}
	cost, results := 12*len(regs), []Reg(nil)
	if kind == Load {
		cost, results = 6*len(regs), regs
	}
	b.emitAccess(a, cost, results, func(w *worker, m *memory, ls lanes) {
		w.tiles.corners = append(w.tiles.corners[:0], w.addrs...)
		corners := w.tiles.corners
		w.subgroups(ls, func(members lanes, _, _ int) {
			if i := slices.IndexFunc(members, func(l uint16) bool { return corners[l] != corners[members[0]] }); i >= 0 {
				w.fault(diag.UndefinedBehavior, site, members[i], "is given different places by the lanes of one subgroup")
			}
		})
		for i, id := range regs {
			w.subgroups(ls, func(members lanes, first, _ int) {
				for _, l := range members {
					w.addrs[l] = corners[l] + offsets[i*size+int(l)-first]
				}
			})
			if kind == Load {
				w.read(a.memOp, m, 0, ls, w.reg(id))
			} else {
				w.write(a.memOp, m, 0, ls, w.reg(id))
			}
		}
	})
}

// tiles is a worker's room for matrix ops.
type tiles struct {
	corners []int64
	a, b    factor
}

// factor is one subgroup's A by rows, or its B by columns.
type factor struct {
	values, errs []float64
	lines        []line
}

// line sums up a row or a column.
type line struct {
	norm float64 // Euclidean
	// grain is the greatest power of two that divides every element, or 0 if that is too small to matter.
	grain   float64
	terms   int // that may not be zero
	inexact bool
	taint   taint
}

// gather reads the matrix of the subgroup that starts at a lane.
func (f *factor) gather(w *worker, m Matrix, first int, byColumns bool, choices *choices) {
	typ, regs, rows, columns, size := m.Elem, m.Regs, m.Rows, m.Columns, w.launch.subgroup
	count, depth, rowStep, columnStep := rows, columns, columns, 1
	if byColumns {
		count, depth, rowStep, columnStep = columns, rows, 1, rows
	}
	f.values, f.errs = slices.Grow(f.values[:0], rows*columns)[:rows*columns], slices.Grow(f.errs[:0], rows*columns)[:rows*columns]
	f.lines = append(f.lines[:0], make([]line, count)...)
	format, index, lane := formatOf(typ), 0, 0
	for row := range rows {
		for column := range columns {
			x, at := w.reg(regs[index]).get(uint16(first+lane)), row*rowStep+column*columnStep
			if lane++; lane == size {
				index, lane = index+1, 0
			}
			var v approx
			switch {
			case format != nil:
				v = choices.operand(format, x.bits, x.err)
			case typ.Sign == value.Unsigned:
				v.v = float64(zeroExtend(x.bits, uint(typ.Bits)))
			default:
				v.v = float64(int64(x.bits))
			}
			f.values[at], f.errs[at] = v.v, v.e
			if x.taint != 0 || v.e != 0 {
				l := &f.lines[at/depth]
				l.taint, l.inexact = max(l.taint, x.taint), l.inexact || v.e != 0
			}
		}
	}
	for i := range f.lines {
		values := f.values[i*depth:][:depth]
		f.lines[i].norm = math.Sqrt(dot(values, values))
		if choices == nil && format != nil {
			f.lines[i].measure(values)
		}
	}
}

// measure sets the grain and the terms of a line.
func (l *line) measure(values []float64) {
	const finest = 0x1p-6
	if l.terms = len(values); l.inexact {
		return
	}
	zeros, grain := 0, 1/finest
	for _, v := range values {
		if math.Float64bits(v)<<1 == 0 {
			zeros++
		} else if grain >= finest {
			grain = min(grain, grainOf(v))
		}
	}
	if l.terms -= zeros; grain >= finest {
		l.grain = grain
	}
}

// exactSum reports whether every partial sum of c and some multiples of grain is
// representable, with a bit to spare for a unit that aligns terms before it normalizes them.
func exactSum(f *format, grain float64, c approx, reach float64) bool {
	if c.v != 0 {
		grain = min(grain, grainOf(c.v))
	}
	return c.e == 0 && grain >= f.minNormal && reach <= min(grain/f.ulp, f.max) && (c.v != 0 || !math.Signbit(c.v))
}

func dot(x, y []float64) float64 {
	var sums [4]float64
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		sums[0] += float64(x[0] * y[0])
		sums[1] += float64(x[1] * y[1])
		sums[2] += float64(x[2] * y[2])
		sums[3] += float64(x[3] * y[3])
	}
	for i := range x {
		sums[0] += float64(x[i] * y[i])
	}
	return (sums[0] + sums[1]) + (sums[2] + sums[3])
}

// element returns c plus the product of a row of A and a column of B.
func (t *tiles) element(row, column, depth int, c scalar, f *format, bits uint, unit *matrixUnit) scalar {
	x, y := t.a.values[row*depth:][:depth], t.b.values[column*depth:][:depth]
	rowLine, columnLine := &t.a.lines[row], &t.b.lines[column]
	m := max(c.taint, rowLine.taint, columnLine.taint)
	if f == nil { // sums of 8-bit products are exact in a float64
		return scalar{bits: signExtend(c.bits+uint64(int64(dot(x, y))), bits), taint: m}
	}
	sum := unit.operand(f, c.bits, c.err)
	if rowLine.inexact || columnLine.inexact {
		ex, ey := t.a.errs[row*depth:][:depth], t.b.errs[column*depth:][:depth]
		for k := range x {
			sum.e += float64(math.Abs(x[k])*ey[k]) + float64((math.Abs(y[k])+ey[k])*ex[k])
		}
	}
	// No partial sum is beyond reach. The order is the device's, and matrix units may truncate each step.
	reach := math.Abs(sum.v) + float64(rowLine.norm*columnLine.norm) + sum.e
	if unit.choices != nil {
		sum.v = unit.multiplyAdd(f, x, y, sum.v)
	} else {
		if grain := rowLine.grain * columnLine.grain; finite(reach) && (grain == 0 || !exactSum(f, grain, sum, reach)) {
			slip := float64(float64(min(rowLine.terms, columnLine.terms)+1) * (float64(f.ulp*reach) + f.minNormal))
			if sum.e += slip; reach+slip > f.max {
				sum.e = infinite
			}
		}
		sum.v += dot(x, y)
	}
	r := scalar{taint: m}
	if unit.plain() {
		r.bits, r.err = f.roundResult(sum)
	} else {
		r.bits, r.err = unit.round(f, sum, c.bits)
	}
	return r
}

// MatrixMultiplyAdd emits left·right + sum (MMA), and returns the registers of a matrix like sum.
func (b *Builder) MatrixMultiplyAdd(left, right, sum Matrix) []Reg {
	size, results := b.checkWholeSubgroups(), b.Temps(len(sum.Regs))
	rows, columns, depth := sum.Rows, sum.Columns, left.Columns
	f, bits, unit := formatOf(sum.Elem), b.Bits(sum.Elem), newMatrixUnit(b.rounder())
	if f != nil {
		b.code.flops += int64(2 * rows * columns * depth / size)
	}
	b.emit(len(results)*(50+2*depth)+16*(len(left.Regs)+len(right.Regs)), func(w *worker, ls lanes) {
		for _, id := range results {
			w.clean(w.reg(id), ls)
		}
		w.subgroups(ls, func(members lanes, first, _ int) {
			if len(members) < size {
				for _, id := range results {
					for _, l := range members {
						w.reg(id).set(l, scalar{taint: faulted})
					}
				}
				return
			}
			w.tiles.a.gather(w, left, first, false, unit.choices)
			w.tiles.b.gather(w, right, first, true, unit.choices)
			row, column := 0, 0
			for i, id := range results {
				for _, l := range members {
					w.reg(id).set(l, w.tiles.element(row, column, depth, w.reg(sum.Regs[i]).get(l), f, bits, unit))
					if column++; column == columns {
						row, column = (row+1)%rows, 0
					}
				}
			}
		})
	})
	return results
}

// A device shares a matrix among lanes in its own way. So an extracted element is
// tainted until it is inserted into a matrix again, as in an elementwise function.

// MatrixExtract emits the reading of an element of the lane's share of a matrix.
func (b *Builder) MatrixExtract(m Matrix, index Reg) Reg {
	x := b.Lookup(m.Regs, index, "reads past the lane's share of the matrix")
	return b.scalarOp(5, []Reg{x}, func(s []scalar) scalar { return scalar{s[0].bits, s[0].err, matrixLayout} })
}

// MatrixInsert returns the registers of a matrix with an element of the lane's share replaced by x.
func (b *Builder) MatrixInsert(m Matrix, index, x Reg) []Reg {
	x = b.copyOf(x)
	b.emit(1, func(w *worker, ls lanes) {
		for _, l := range ls {
			if r := w.reg(x); r.tainted && r.taints[l] == matrixLayout {
				r.taints[l] = 0
			}
		}
	})
	results := make([]Reg, len(m.Regs))
	for i, old := range m.Regs {
		results[i] = b.Select(m.Elem, b.CompareInts(Equal, false, index, b.Constant(int64(i))), x, old)
	}
	return results
}
