package profile

import (
	"encoding/csv"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// exchange loads a vector from workgroup memory on line 9 and stores one on line 11, each lane at the element that it is given.
const exchange = `gpu.module @m {
gpu.func @k(%elements: memref<32xindex>, %y: memref<32xVECTOR>) workgroup(%s: memref<512xVECTOR, 3>) kernel {
  %id = gpu.thread_id x
  %n = gpu.block_dim x %end = arith.constant 512 : index
  %ones = arith.constant dense<1> : VECTOR
  scf.for %j = %id to %end step %n { memref.store %ones, %s[%j] : memref<512xVECTOR, 3> }
  gpu.barrier
  %at = memref.load %elements[%id] : memref<32xindex>
  %v = memref.load %s[%at] : memref<512xVECTOR, 3>
  gpu.barrier
  memref.store %v, %s[%at] : memref<512xVECTOR, 3>
  memref.store %v, %y[%id] : memref<32xVECTOR>
  gpu.return } }`

func TestPassesAreWhatAGPUCounts(t *testing.T) {
	table, err := os.ReadFile("testdata/wavefronts.tsv")
	require.NoError(t, err)
	reader := csv.NewReader(strings.NewReader(string(table)))
	reader.Comma, reader.Comment = '\t', '#'
	rows, err := reader.ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 30)
	for _, row := range rows {
		for column, vector := range []string{"vector<2xi32>", "vector<4xi32>"} {
			r := setup{}.run(t, text(strings.ReplaceAll(exchange, "VECTOR", vector)), "--grid 1 --block 32 --allow data-race --arg elements="+row[4])
			got := []string{fmt.Sprint(r.on(t, 9).Transactions), fmt.Sprint(r.on(t, 11).Transactions)}
			assert.Equal(t, []string{row[column], row[column+2]}, got, "a load and a store of %s at %s", vector, row[4])
		}
	}
}
