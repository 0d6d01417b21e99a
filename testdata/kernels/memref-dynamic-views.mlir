// Reshapes with sizes that only the launch knows, and a view that runs backwards.
// Element (i, j, k) is 30i + 5j + k, so invocation t reads 65 + t, 77 + 20t, 7 + 30t and 60 + 5t.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c13 = arith.constant 13 : index
  %c120 = arith.constant 120 : index
  %a_flat = memref.alloc() : memref<120xi32>
  scf.for %i = %c0 to %c120 step %c1 {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %a_flat[%i] : memref<120xi32>
  }
  %a = memref.expand_shape %a_flat [[0, 1, 2]] output_shape [4, 6, 5] : memref<120xi32> into memref<4x6x5xi32>
  %dynamic = memref.cast %a : memref<4x6x5xi32> to memref<?x?x?xi32>
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %rows = memref.collapse_shape %dynamic [[0, 1], [2]] : memref<?x?x?xi32> into memref<?x?xi32>
    %x0 = memref.load %rows[%c13, %t] : memref<?x?xi32>
    %split = memref.expand_shape %rows [[0, 1, 2], [3]] output_shape [%c2, 3, %c4, %c5] : memref<?x?xi32> into memref<?x3x?x?xi32>
    %x1 = memref.load %split[%c1, %t, %c3, %c2] : memref<?x3x?x?xi32>
    %point = memref.subview %dynamic[%t, 1, 2] [1, 1, 1] [1, 1, 1] : memref<?x?x?xi32> to memref<i32, strided<[], offset: ?>>
    %aligned = memref.assume_alignment %point, 4 : memref<i32, strided<[], offset: ?>>
    %x2 = memref.load %aligned[] : memref<i32, strided<[], offset: ?>>
    %backwards = memref.subview %dynamic[3, %t, 4] [2, 1, 3] [-1, 1, -2] : memref<?x?x?xi32> to memref<2x3xi32, strided<[?, -2], offset: ?>>
    %x3 = memref.alloca_scope -> i32 {
      %copy = memref.alloca(%c2) : memref<?x3xi32>
      memref.copy %backwards, %copy : memref<2x3xi32, strided<[?, -2], offset: ?>> to memref<?x3xi32>
      %last = memref.load %copy[%c1, %c2] : memref<?x3xi32>
      memref.alloca_scope.return %last : i32
    }
    gpu.printf "%d %d %d %d\n", %x0, %x1, %x2, %x3 : i32, i32, i32, i32
    gpu.terminator
  }
  return
}

// CHECK: 65 77 7 60
// CHECK-NEXT: 66 97 37 65
// CHECK-NEXT: 67 117 67 70
