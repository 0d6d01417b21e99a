// Atomic updates by a region, with every invocation after the same elements.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c20 = arith.constant 20 : index
  %words = memref.alloc() : memref<2xi32>
  scf.for %i = %c0 to %c2 step %c1 {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %words[%i] : memref<2xi32>
  }
  %bytes = memref.alloc() : memref<4xi8>
  scf.for %i = %c0 to %c4 step %c1 {
    %x = arith.index_cast %i : index to i8
    memref.store %x, %bytes[%i] : memref<4xi8>
  }
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c3, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c20, %sy = %c1, %sz = %c1) {
    %i = arith.index_cast %t : index to i32
    %old = memref.generic_atomic_rmw %words[%c1] : memref<2xi32> {
  ^bb0(%current: i32):
      %square = arith.muli %i, %i : i32
      %sum = arith.addi %current, %square : i32
      memref.atomic_yield %sum : i32
    }
    %byte = arith.trunci %i : i32 to i8
    %slot = arith.remui %t, %c3 : index
    %old_byte = memref.generic_atomic_rmw %bytes[%slot] : memref<4xi8> {
  ^bb0(%current: i8):
      %sum = arith.subi %current, %byte : i8
      memref.atomic_yield %sum : i8
    }
    gpu.terminator
  }
  %w = vector.load %words[%c0] : memref<2xi32>, vector<2xi32>
  vector.print %w : vector<2xi32>
  %v = vector.load %bytes[%c0] : memref<4xi8>, vector<4xi8>
  vector.print %v : vector<4xi8>
  return
}

// CHECK: ( 0, 7411 )
// CHECK-NEXT: ( 67, 47, 87, 3 )
