package opt

import (
	"hash/maphash"

	"github.com/vkrun/vkrun/internal/compile/core"
)

// expression identifies what an op with up to three arguments computes.
type expression struct {
	mem     *core.Memory
	imm     int64
	args    [3]int32 // their IDs, from 1
	epoch   int32
	result  core.Type
	flags   core.Flags
	code    core.Code
	results uint8
}

// expressions is a scoped hash table of the ops that are available for CSE. Its entries are a
// stack, so leaving a block takes no lookup, and only the buckets are read at random.
// The zero value is empty.
type expressions struct {
	entries []available
	buckets []int32 // the number from 1 of each one's latest entry
}

type available struct {
	key  expression
	op   *core.Op
	hash uint32
	next int32 // the number from 1 of the entry before it in its bucket
}

var expressionSeed = maphash.MakeSeed()

// intern returns the available op that computes key. If there is none, op becomes it.
func (e *expressions) intern(key expression, op *core.Op) *core.Op {
	if 2*len(e.entries) >= len(e.buckets) {
		e.buckets = make([]int32, max(64, 4*len(e.buckets)))
		for i := range e.entries {
			e.link(i)
		}
	}
	hash := uint32(maphash.Comparable(expressionSeed, key))
	for n := *e.bucket(hash); n != 0; n = e.entries[n-1].next {
		if entry := &e.entries[n-1]; entry.key == key {
			return entry.op
		}
	}
	e.entries = append(e.entries, available{key: key, op: op, hash: hash})
	e.link(len(e.entries) - 1)
	return op
}

func (e *expressions) bucket(hash uint32) *int32 { return &e.buckets[hash&uint32(len(e.buckets)-1)] }

func (e *expressions) link(i int) {
	entry := &e.entries[i]
	head := e.bucket(entry.hash)
	entry.next, *head = *head, int32(i+1)
}

// forget removes all but the first n entries.
func (e *expressions) forget(n int) {
	for i := len(e.entries) - 1; i >= n; i-- {
		*e.bucket(e.entries[i].hash) = e.entries[i].next
	}
	e.entries = e.entries[:n]
}
