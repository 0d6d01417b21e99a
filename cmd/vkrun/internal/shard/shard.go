// Package shard divides numbered work among machines that do not talk to each other.
package shard

import (
	"fmt"
	"strconv"
	"strings"
)

// MaxCount is the most shards that work can be divided into.
const MaxCount = 1 << 20

// A Shard is part Index of Count, counted from 1.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// Whole is all of the work.
var Whole = Shard{1, 1}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// Valid reports whether the shard is one of its count.
func (s Shard) Valid() bool { return 1 <= s.Index && s.Index <= s.Count && s.Count <= MaxCount }

// Owns reports whether item i, counted from 0, belongs to the shard. Neighbours,
// which often cost alike, go to different shards.
func (s Shard) Owns(i int) bool { return i%s.Count == s.Index-1 }

// Choose returns the shard that the value of --shard names. Without one it is this
// task's part of a Slurm job array, and outside an array the whole.
func Choose(flag string, getenv func(string) string) (Shard, error) {
	if flag == "" {
		return fromSlurm(getenv)
	}
	index, count, _ := strings.Cut(flag, "/")
	s := Shard{number(index), number(count)}
	if !s.Valid() {
		return s, fmt.Errorf("--shard %s: want I/N with I from 1 to N, such as 2/8, and N at most %d", flag, MaxCount)
	}
	return s, nil
}

func fromSlurm(getenv func(string) string) (Shard, error) {
	if getenv("SLURM_ARRAY_TASK_ID") == "" {
		return Whole, nil
	}
	value := func(name string) int { return number(getenv("SLURM_ARRAY_TASK_" + name)) }
	id, count := value("ID"), value("COUNT")
	first, last, step := max(value("MIN"), 0), value("MAX"), max(value("STEP"), 1)
	if count > 1 && last > first && (last-first)%(count-1) == 0 {
		step = (last - first) / (count - 1) // Slurm gives 1 for a list such as 1,3,5
	}
	if count == 1 && id > 1 {
		return Shard{}, fmt.Errorf("task %d is alone in its Slurm job array, which does not say of how many shards it is one; "+
			"to repeat a shard give --shard I/N, and for all of the work --shard 1/1", id)
	}
	s := Shard{(id-first)/step + 1, count}
	if id < first || !s.Valid() || (id-first)%step != 0 || last >= 0 && (last-first)/step+1 != count {
		return s, fmt.Errorf("cannot tell the shard of task %s of this Slurm job array; "+
			"submit it with an evenly spaced --array such as 1-8, or give --shard I/N", getenv("SLURM_ARRAY_TASK_ID"))
	}
	return s, nil
}

// number reads a decimal number; anything else is -1.
func number(text string) int {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return -1
	}
	return int(n)
}
