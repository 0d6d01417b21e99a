package opt

import "github.com/vkrun/vkrun/internal/compile/core"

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

// expressions is a scoped table of the ops that are available for CSE. The zero value is empty.
type expressions struct {
	ops map[expression]*core.Op
	// entries has the keys of ops, oldest first.
	entries []expression
}

// intern returns the available op that computes key. If there is none, op becomes it.
func (e *expressions) intern(key expression, op *core.Op) *core.Op {
	if earlier := e.ops[key]; earlier != nil {
		return earlier
	}
	if e.ops == nil {
		e.ops = map[expression]*core.Op{}
	}
	e.ops[key], e.entries = op, append(e.entries, key)
	return op
}

// forget removes all but the first n entries.
func (e *expressions) forget(n int) {
	for _, key := range e.entries[n:] {
		delete(e.ops, key)
	}
	e.entries = e.entries[:n]
}
