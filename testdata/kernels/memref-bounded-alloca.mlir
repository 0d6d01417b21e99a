// Allocations whose sizes are not constants, but have constant bounds.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %rows = arith.addi %t, %c1 : index
    %byId = func.call @fill(%rows) : (index) -> index
    %clamped = affine.min affine_map<(n) -> (8, n - 2)>(%byId)
    %positive = affine.max affine_map<(n) -> (1, n)>(%clamped)
    %byMinimum = func.call @fill(%positive) : (index) -> index
    %big = arith.cmpi ugt, %byMinimum, %c3 : index
    %chosen = scf.if %big -> index {
      scf.yield %c3 : index
    } else {
      scf.yield %c2 : index
    }
    %byBranch = func.call @fill(%chosen) : (index) -> index
    gpu.printf "%lld %lld %lld\n", %byId, %byMinimum, %byBranch : index, index, index
    gpu.terminator
  }
  return
}

// Returns the sum of 0 to n*n - 1, by way of an n by n array.
func.func @fill(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %square = memref.alloca(%n, %n) : memref<?x?xindex>
  %flat = memref.collapse_shape %square [[0, 1]] : memref<?x?xindex> into memref<?xindex>
  %count = memref.dim %flat, %c0 : memref<?xindex>
  scf.for %i = %c0 to %count step %c1 {
    %row, %column = affine.delinearize_index %i into (%n, %n) : index, index
    memref.store %i, %square[%row, %column] : memref<?x?xindex>
  }
  %sum = scf.for %i = %c0 to %count step %c1 iter_args(%s = %c0) -> index {
    %x = memref.load %flat[%i] : memref<?xindex>
    %next = arith.addi %s, %x : index
    scf.yield %next : index
  }
  return %sum : index
}

// CHECK: 0 0 6
// CHECK-NEXT: 6 120 36
// CHECK-NEXT: 36 2016 36
