package schedule_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vkrun/vkrun/internal/testenv/testkernel"
)

// product returns a matmul of 37x40 by 40x45, whose right operand %w some ops make of %b.
func product(operand string) string {
	return testkernel.Source("(%a: memref<37x40xf32>, %b: memref<40x45xf32>, %table: memref<40xi8>, %c: memref<37x45xf32>)", `
		%i = gpu.block_id x
		%j = gpu.block_id y
		%c1 = arith.constant 1 : index
		%c40 = arith.constant 40 : index
		%zero = arith.constant 0.0 : f32
		affine.for %k = 0 to 40 {
		  %v = memref.load %a[%i, %k] : memref<37x40xf32>
		  %old = memref.load %c[%i, %j] : memref<37x45xf32>
		  `+operand+`
		  %term = arith.mulf %v, %w : f32
		  %new = arith.addf %old, %term : f32
		  memref.store %new, %c[%i, %j] : memref<37x45xf32>
		}`)
}

func TestReadsThatAreNotLinearAreStaged(t *testing.T) {
	const padded = `%row = arith.subi %k, %c1 : index
		%within = arith.cmpi ult, %row, %c40 : index
		%w = scf.if %within -> f32 {
		  %x = memref.load %b[%row, %j] : memref<40x45xf32>
		  scf.yield %x : f32
		} else {
		  scf.yield %zero : f32
		}`
	runner := testkernel.NewRunner(t)
	for name, c := range map[string]struct {
		operand string
		staged  bool
	}{
		"one row for a group": {"%w = affine.load %b[%k floordiv 3, symbol(%j)] : memref<40x45xf32>", true},
		"rows from a table": {`%listed = memref.load %table[%k] : memref<40xi8>
			%row = arith.index_cast %listed : i8 to index
			%w = memref.load %b[%row, %j] : memref<40x45xf32>`, true},
		"padding":                 {padded, true},
		"padding that is the sum": {strings.Replace(padded, "yield %zero", "yield %old", 1), false},
	} {
		schedule := schedules(runner.Pass(t, product(c.operand), "--grid 37x45 --block 1 --arg table=0..39"+onSim))[0]
		assert.Equal(t, c.staged, strings.HasSuffix(schedule, "%a and %b through workgroup memory"), "%s: %s", name, schedule)
	}
}
