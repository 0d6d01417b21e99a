package machine

import "slices"

// A binary may state how the lanes of its device share a matrix. The machine holds the matrix in
// its own way all the same, and these two ops reach the lanes in which it has the elements.

// MatrixElements emits the reading of a matrix's element for each lane. Elements are numbered row by row.
func (b *Builder) MatrixElements(m Matrix, elements []int) Reg {
	size, result := b.checkWholeSubgroups(), b.temp()
	b.emit(5, func(w *worker, ls lanes) {
		w.clean(w.reg(result), ls)
		w.subgroups(ls, func(members lanes, first, _ int) {
			for _, l := range members {
				x := scalar{taint: faulted}
				if e := elements[int(l)-first]; len(members) == size {
					x = w.reg(m.Regs[e/size]).get(uint16(first + e%size))
				}
				w.reg(result).set(l, x)
			}
		})
	})
	return result
}

// SetMatrixElements returns the registers of a matrix in which each lane has replaced an element by its x.
func (b *Builder) SetMatrixElements(m Matrix, elements []int, x Reg) []Reg {
	size, results := b.checkWholeSubgroups(), slices.Clone(m.Regs)
	for _, e := range elements {
		if i := e / size; results[i] == m.Regs[i] {
			results[i] = b.copyOf(m.Regs[i])
		}
	}
	b.emit(5, func(w *worker, ls lanes) {
		w.subgroups(ls, func(members lanes, first, _ int) {
			if len(members) < size {
				return
			}
			for lane, e := range elements {
				w.reg(results[e/size]).set(uint16(first+e%size), w.reg(x).get(members[lane]))
			}
		})
	})
	return results
}
