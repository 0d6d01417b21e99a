// Every way to describe the same memory anew.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c24 = arith.constant 24 : index
  %a_flat = memref.alloc() : memref<24xi32>
  scf.for %i = %c0 to %c24 step %c1 {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %a_flat[%i] : memref<24xi32>
  }
  %a = memref.expand_shape %a_flat [[0, 1]] output_shape [4, 6] : memref<24xi32> into memref<4x6xi32>
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %dynamic = memref.cast %a : memref<4x6xi32> to memref<?x?xi32>
    %transposed = memref.transpose %dynamic (i, j) -> (j, i) : memref<?x?xi32> to memref<?x?xi32, strided<[1, ?]>>
    %x0 = memref.load %transposed[%c5, %t] : memref<?x?xi32, strided<[1, ?]>>
    %which = arith.remui %t, %c2 : index
    %size = memref.dim %transposed, %which : memref<?x?xi32, strided<[1, ?]>>

    %window = memref.subview %dynamic[1, %t] [%c2, 2] [%c2, 2] : memref<?x?xi32> to memref<?x2xi32, strided<[?, 2], offset: ?>>
    %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %window
        : memref<?x2xi32, strided<[?, 2], offset: ?>> -> memref<i32>, index, index, index, index, index
    %again = memref.reinterpret_cast %base to offset: [%offset], sizes: [2], strides: [%strides#0]
        : memref<i32> to memref<2xi32, strided<[?], offset: ?>>
    %x1 = memref.load %again[%c1] : memref<2xi32, strided<[?], offset: ?>>

    %column = memref.subview %a[0, %t] [4, 1] [1, 1] : memref<4x6xi32> to memref<4x1xi32, strided<[6, 1], offset: ?>>
    %collapsed = memref.collapse_shape %column [[0, 1]] : memref<4x1xi32, strided<[6, 1], offset: ?>> into memref<4xi32, strided<[6], offset: ?>>
    %square = memref.expand_shape %collapsed [[0, 1]] output_shape [2, 2]
        : memref<4xi32, strided<[6], offset: ?>> into memref<2x2xi32, strided<[12, 6], offset: ?>>
    %x2 = memref.load %square[%c1, %c1] : memref<2x2xi32, strided<[12, 6], offset: ?>>

    %shape = memref.alloca() : memref<3xindex>
    memref.store %c3, %shape[%c0] : memref<3xindex>
    memref.store %c2, %shape[%c1] : memref<3xindex>
    memref.store %c4, %shape[%c2] : memref<3xindex>
    %reshaped = memref.reshape %dynamic(%shape) : (memref<?x?xi32>, memref<3xindex>) -> memref<?x?x?xi32>
    %x3 = memref.load %reshaped[%t, %c1, %c2] : memref<?x?x?xi32>

    %unranked = memref.cast %reshaped : memref<?x?x?xi32> to memref<*xi32>
    %rank = memref.rank %unranked : memref<*xi32>
    %last = memref.dim %unranked, %c2 : memref<*xi32>
    gpu.printf "%d %d %d %d\n", %x0, %x1, %x2, %x3 : i32, i32, i32, i32
    gpu.printf "%lld %lld %lld %lld %lld\n", %size, %offset, %strides#0, %rank, %last : index, index, index, index, index
    gpu.terminator
  }
  return
}

// CHECK: 5 18 18 6
// CHECK-NEXT: 6 6 12 3 4
// CHECK-NEXT: 11 19 19 14
// CHECK-NEXT: 4 7 12 3 4
// CHECK-NEXT: 17 20 20 22
// CHECK-NEXT: 6 8 12 3 4
