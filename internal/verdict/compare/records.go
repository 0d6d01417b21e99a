package compare

import (
	"hash/crc64"
	"math"
	"sync"

	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/value/input"
)

// Atomics often permute records whose fields lie in several buffers, or in the rows of one, such as keys and
// their values. Sorting each buffer would not see the fields come apart. So permuted buffers with
// as many rows as each other also have a hash of their records, which ignores the order of the rows.

// linkRecords makes the first survey of each such group follow the records of all.
func linkRecords(surveys []*Survey, want Reference) {
	first := map[int64]*Survey{}
	for _, s := range surveys {
		if s == nil || len(s.permuted) == 0 || len(s.operand.View.Sizes) == 0 {
			continue
		}
		view := s.operand.View
		if _, dense := value.Contiguous(view); (dense || s.scattered) && view.Sizes[0] > 1 {
			if first[view.Sizes[0]] == nil {
				first[view.Sizes[0]] = s
			}
			first[view.Sizes[0]].fields = append(first[view.Sizes[0]].fields, s)
		}
	}
	for rows, s := range first {
		if len(s.fields) == 1 && s.count() == rows {
			s.fields = nil // a record is one scalar
		} else {
			s.records = series{scalar: value.I64, want: s.hashRecords(want)}
		}
	}
}

var crcTable = sync.OnceValue(func() *crc64.Table { return crc64.MakeTable(crc64.ECMA) })

// hashRecords returns one hash, or none if the survey follows no records. With no result, the run is the device's.
func (s *Survey) hashRecords(run Reference) []uint64 {
	if s.fields == nil {
		return nil
	}
	rows := s.operand.View.Sizes[0]
	var fields [][]byte
	for _, field := range s.fields {
		buffer, _ := run.Of(field.operand.View.Buffer)
		fields = append(fields, field.canonicalBytes(gather(field.operand.View, buffer.Data)))
	}
	var sum uint64
	for row, table := int64(0), crcTable(); row < rows; row++ {
		var hash uint64
		for _, data := range fields {
			size := int64(len(data)) / rows
			hash = crc64.Update(hash, table, data[row*size:][:size])
		}
		sum += input.Random(0, hash)
	}
	return []uint64{sum}
}

// canonical returns one value for all that a device may give for each other, so that they hash alike:
// for the NaNs, and for the zeros with the subnormal numbers.
func (s *Survey) canonical(x uint64) uint64 {
	if !s.scalar.IsFloat() {
		return x
	}
	switch number := s.scalar.Number(x); {
	case math.IsNaN(number):
		return math.MaxUint64
	case s.scalar.Bits > 8 && math.Abs(number) < s.scalar.LeastNormal():
		return 0
	}
	return x
}

// canonicalBytes returns some scalars in their canonical form.
func (s *Survey) canonicalBytes(data []byte) []byte {
	if !s.scalar.IsFloat() {
		return data
	}
	result := make([]byte, len(data))
	for at := int64(0); at < int64(len(data)); at += s.size() {
		value.Store(result[at:], int(s.size()), s.canonical(s.load(data, at)))
	}
	return result
}

// addRecords takes a variant's records. If they are others than the reference's, they say nothing of the device.
func (s *Survey) addRecords(variant Reference) {
	for i, hash := range s.hashRecords(variant) {
		distance := 0.0
		if hash != s.records.want[i] {
			distance = math.Inf(1)
		}
		s.records.enter(i, distance)
	}
	s.records.variants++
}
