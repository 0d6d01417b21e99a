// Affine divisions of negative numbers, index splitting, and loops with several bounds.

func.func @sums(%a: memref<4x6xi32>, %n: index) -> (i32, i32, i32) {
  %zero = arith.constant 0 : i32
  %bounded = affine.for %i = max affine_map<()[n] -> (n - 1, 0)>()[%n] to min affine_map<()[n] -> (n * 3, 5)>()[%n] step 2
      iter_args(%sum = %zero) -> i32 {
    %term = affine.if affine_set<(i)[n] : (i - n >= 0, i mod 2 == 0)>(%i)[%n] -> i32 {
      %pair = affine.vector_load %a[symbol(%n), %i] : memref<4x6xi32>, vector<2xi32>
      %product = vector.reduction <mul>, %pair : vector<2xi32> into i32
      affine.yield %product : i32
    } else {
      %single = affine.load %a[3 - symbol(%n), %i + 1] : memref<4x6xi32>
      affine.yield %single : i32
    }
    %next = arith.addi %sum, %term : i32
    affine.yield %next : i32
  }
  %r:2 = affine.parallel (%i, %j) = (0, 1) to (symbol(%n), 6) step (1, 2) reduce ("addi", "muli") -> (i32, i32) {
    %x = affine.load %a[%i, %j] : memref<4x6xi32>
    affine.yield %x, %x : i32, i32
  }
  return %bounded, %r#0, %r#1 : i32, i32, i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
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
             threads(%t, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %x = affine.apply affine_map<(i) -> (i * 7 - 13)>(%t)
    %by4 = affine.apply affine_map<(i) -> (i floordiv 4 * 100 + i ceildiv 4 * 10 + i mod 4)>(%x)
    %by3 = affine.apply affine_map<(i)[n] -> (i floordiv n * 100 + i ceildiv n * 10 + i mod n)>(%x)[%c3]
    %parts:3 = affine.delinearize_index %x into (%c3, 2) : index, index, index
    %whole = affine.linearize_index [%parts#2, %parts#1, %parts#0] by (2, %c5, 7) : index
    gpu.printf "%lld %lld %lld %lld %lld %lld\n", %by4, %by3, %parts#0, %parts#1, %parts#2, %whole : index, index, index, index, index, index
    %r:3 = func.call @sums(%a, %t) : (memref<4x6xi32>, index) -> (i32, i32, i32)
    gpu.printf "%d %d %d\n", %r#0, %r#1, %r#2 : i32, i32, i32
    gpu.terminator
  }
  return
}

// CHECK: -427 -538 -3 2 1 46
// CHECK-NEXT: 0 0 1
// CHECK-NEXT: -208 -220 -1 0 0 -1
// CHECK-NEXT: 85 9 15
// CHECK-NEXT: 11 11 0 0 1 35
// CHECK-NEXT: 18 36 10395
// CHECK-NEXT: 220 232 1 1 0 8
// CHECK-NEXT: 509 81 34459425
