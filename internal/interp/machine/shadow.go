package machine

// A buffer that is only read costs a bit an element. One that is written costs 4 bytes an element, and 4 more for each
// of: being read, being read by several invocations, having a tolerance, and being tainted. Float atomics cost 8 more,
// and a kernel that uses the result of an atomic keeps a copy of what it overwrites.

// shadows is the shadow memory of a run of cells: their error bounds and taints. Each part is
// allocated on first use.
type shadows struct {
	count   int64
	reserve Reserver
	errs    []packedErr
	taints  []taint
	// One of sums and briefSums holds what float atomics have added to each cell since it was last stored.
	sums      []atomicSum
	briefSums []briefSum
}

// load completes a scalar from the span cells that start at i.
func (s *shadows) load(bits uint64, i, span int64, integer bool) scalar {
	x := scalar{bits: bits}
	for ; span > 0; i, span = i+1, span-1 {
		if s.errs != nil {
			x.err = max(x.err, s.errs[i].unpack())
		}
		if s.taints != nil {
			x.taint = max(x.taint, s.taints[i])
		}
	}
	if integer && x.err != 0 { // the bits of an inexact float
		x.err, x.taint = 0, max(x.taint, unbounded)
	}
	return x
}

func (s *shadows) store(x scalar, i, span int64) {
	if x.err != 0 && s.errs == nil {
		s.errs = shadowOf[packedErr](s.reserve, s.count)
	}
	if x.taint != 0 && s.taints == nil {
		s.taints = shadowOf[taint](s.reserve, s.count)
	}
	for ; span > 0; i, span = i+1, span-1 {
		if s.errs != nil {
			s.errs[i] = packErr(x.err)
		}
		if s.taints != nil {
			s.taints[i] = x.taint
		}
	}
}

// overwrite is a plain store, which ends any sum of atomics.
func (s *shadows) overwrite(x scalar, i, span int64) {
	s.store(x, i, span)
	s.endSum(i)
}

// merge raises the error bound and the taint of the cells to those of x.
func (s *shadows) merge(x scalar, i, span int64) {
	old := s.load(0, i, span, false)
	s.store(scalar{err: max(x.err, old.err), taint: max(x.taint, old.taint)}, i, span)
}
