// Transfers that leave the memref, with permutations, broadcasts and masks.

func.func @show6i32(%v: vector<6xi32>) {
  %e:6 = vector.to_elements %v : vector<6xi32>
  gpu.printf "%d %d %d %d %d %d\n", %e#0, %e#1, %e#2, %e#3, %e#4, %e#5 : i32, i32, i32, i32, i32, i32
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c20 = arith.constant 20 : index
  %a_flat = memref.alloc() : memref<20xi32>
  scf.for %i = %c0 to %c20 step %c1 {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %a_flat[%i] : memref<20xi32>
  }
  %a = memref.expand_shape %a_flat [[0, 1]] output_shape [4, 5] : memref<20xi32> into memref<4x5xi32>
  %pad = arith.constant -1 : i32
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %row = arith.addi %t, %c1 : index
    %column = arith.muli %t, %c2 : index
    %clipped = vector.transfer_read %a[%row, %column], %pad : memref<4x5xi32>, vector<2x3xi32>
    %clipped_flat = vector.shape_cast %clipped : vector<2x3xi32> to vector<6xi32>
    func.call @show6i32(%clipped_flat) : (vector<6xi32>) -> ()
    %mask = vector.create_mask %c2, %row : vector<3x2xi1>
    %turned = vector.transfer_read %a[%t, %c1], %pad, %mask {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<4x5xi32>, vector<2x3xi32>
    %turned_flat = vector.shape_cast %turned : vector<2x3xi32> to vector<6xi32>
    func.call @show6i32(%turned_flat) : (vector<6xi32>) -> ()
    %repeated = vector.transfer_read %a[%row, %t], %pad {in_bounds = [false, true], permutation_map = affine_map<(i, j) -> (i, 0)>}
        : memref<4x5xi32>, vector<3x2xi32>
    %repeated_flat = vector.shape_cast %repeated : vector<3x2xi32> to vector<6xi32>
    func.call @show6i32(%repeated_flat) : (vector<6xi32>) -> ()
    %point = vector.transfer_read %a[%t, %c3], %pad : memref<4x5xi32>, vector<i32>

    %tile = memref.alloca() : memref<2x3xi32>
    %zeros = arith.constant dense<0> : vector<2x3xi32>
    vector.transfer_write %zeros, %tile[%c0, %c0] {in_bounds = [true, true]} : vector<2x3xi32>, memref<2x3xi32>
    vector.transfer_write %turned, %tile[%c0, %t], %mask {permutation_map = affine_map<(i, j) -> (j, i)>} : vector<2x3xi32>, memref<2x3xi32>
    vector.transfer_write %point, %tile[%c1, %c0] : vector<i32>, memref<2x3xi32>
    %written = vector.transfer_read %tile[%c0, %c0], %pad : memref<2x3xi32>, vector<2x3xi32>
    %written_flat = vector.shape_cast %written : vector<2x3xi32> to vector<6xi32>
    func.call @show6i32(%written_flat) : (vector<6xi32>) -> ()
    gpu.terminator
  }
  return
}

// CHECK: 5 6 7 10 11 12
// CHECK-NEXT: 1 6 -1 -1 -1 -1
// CHECK-NEXT: 5 5 10 10 15 15
// CHECK-NEXT: 1 0 0 3 0 0
// CHECK-NEXT: 12 13 14 17 18 19
// CHECK-NEXT: 6 11 -1 7 12 -1
// CHECK-NEXT: 11 11 16 16 -1 -1
// CHECK-NEXT: 0 6 7 8 11 12
// CHECK-NEXT: 19 -1 -1 -1 -1 -1
// CHECK-NEXT: 11 16 -1 12 17 -1
// CHECK-NEXT: 17 17 -1 -1 -1 -1
// CHECK-NEXT: 0 0 11 13 0 16
