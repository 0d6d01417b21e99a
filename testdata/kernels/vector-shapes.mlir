// Ops that only move the elements of vectors, at ranks 0 to 3.

func.func @show12i32(%v: vector<12xi32>) {
  %e:12 = vector.to_elements %v : vector<12xi32>
  gpu.printf "%d %d %d %d %d %d %d %d %d %d %d %d\n", %e#0, %e#1, %e#2, %e#3, %e#4, %e#5, %e#6, %e#7, %e#8, %e#9, %e#10, %e#11 : i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32
  return
}

func.func @show4i32(%v: vector<4xi32>) {
  %e:4 = vector.to_elements %v : vector<4xi32>
  gpu.printf "%d %d %d %d\n", %e#0, %e#1, %e#2, %e#3 : i32, i32, i32, i32
  return
}

func.func @show8i32(%v: vector<8xi32>) {
  %e:8 = vector.to_elements %v : vector<8xi32>
  gpu.printf "%d %d %d %d %d %d %d %d\n", %e#0, %e#1, %e#2, %e#3, %e#4, %e#5, %e#6, %e#7 : i32, i32, i32, i32, i32, i32, i32, i32
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c18 = arith.constant 18 : index
  %a_flat = memref.alloc() : memref<18xi32>
  scf.for %i = %c0 to %c18 step %c1 {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %a_flat[%i] : memref<18xi32>
  }
  %a = memref.expand_shape %a_flat [[0, 1, 2]] output_shape [2, 3, 3] : memref<18xi32> into memref<2x3x3xi32>
  %pad = arith.constant -1 : i32
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %cube = vector.transfer_read %a[%c0, %t, %c0], %pad {in_bounds = [true, true, true]} : memref<2x3x3xi32>, vector<2x2x3xi32>
    %turned = vector.transpose %cube, [2, 0, 1] : vector<2x2x3xi32> to vector<3x2x2xi32>
    %turned_flat = vector.shape_cast %turned : vector<3x2x2xi32> to vector<12xi32>
    func.call @show12i32(%turned_flat) : (vector<12xi32>) -> ()
    %slice = vector.extract_strided_slice %turned {offsets = [1, 1], sizes = [2, 1], strides = [1, 1]} : vector<3x2x2xi32> to vector<2x1x2xi32>
    %stretched = vector.broadcast %slice : vector<2x1x2xi32> to vector<1x2x3x2xi32>
    %stretched_flat = vector.shape_cast %stretched : vector<1x2x3x2xi32> to vector<12xi32>
    func.call @show12i32(%stretched_flat) : (vector<12xi32>) -> ()
    %face = vector.extract %turned[2] : vector<2x2xi32> from vector<3x2x2xi32>
    %patched = vector.insert_strided_slice %face, %cube {offsets = [0, 0, 1], strides = [1, 1]} : vector<2x2xi32> into vector<2x2x3xi32>
    %patched_flat = vector.shape_cast %patched : vector<2x2x3xi32> to vector<12xi32>
    func.call @show12i32(%patched_flat) : (vector<12xi32>) -> ()
    %element = vector.extract %cube[1, 0, %t] : i32 from vector<2x2x3xi32>
    %point = vector.broadcast %element : i32 to vector<i32>
    %unwrapped = vector.extract %point[] : i32 from vector<i32>
    %changed = vector.insert %unwrapped, %face[1, %t] : i32 into vector<2x2xi32>
    %changed_flat = vector.shape_cast %changed : vector<2x2xi32> to vector<4xi32>
    func.call @show4i32(%changed_flat) : (vector<4xi32>) -> ()
    %woven = vector.interleave %face, %changed : vector<2x2xi32> -> vector<2x4xi32>
    %woven_flat = vector.shape_cast %woven : vector<2x4xi32> to vector<8xi32>
    func.call @show8i32(%woven_flat) : (vector<8xi32>) -> ()
    %even, %odd = vector.deinterleave %woven : vector<2x4xi32> -> vector<2x2xi32>
    %rows = vector.shuffle %odd, %even [3, 0, 1, 2] : vector<2x2xi32>, vector<2x2xi32>
    %rows_flat = vector.shape_cast %rows : vector<4x2xi32> to vector<8xi32>
    func.call @show8i32(%rows_flat) : (vector<8xi32>) -> ()
    gpu.terminator
  }
  return
}

// CHECK: 0 3 9 12 1 4 10 13 2 5 11 14
// CHECK-NEXT: 10 13 10 13 10 13 11 14 11 14 11 14
// CHECK-NEXT: 0 2 5 3 11 14 9 10 11 12 13 14
// CHECK-NEXT: 2 5 9 14
// CHECK-NEXT: 2 2 5 5 11 9 14 14
// CHECK-NEXT: 11 14 2 5 9 14 2 5
// CHECK-NEXT: 3 6 12 15 4 7 13 16 5 8 14 17
// CHECK-NEXT: 13 16 13 16 13 16 14 17 14 17 14 17
// CHECK-NEXT: 3 5 8 6 14 17 12 13 14 15 16 17
// CHECK-NEXT: 5 8 14 13
// CHECK-NEXT: 5 5 8 8 14 14 17 13
// CHECK-NEXT: 14 17 5 8 14 13 5 8
