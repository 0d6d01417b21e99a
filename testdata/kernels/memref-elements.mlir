// Memrefs of vectors and of complex numbers, constant tables and a global that a kernel changes.

memref.global "private" constant @roots : memref<3xcomplex<f32>> = dense<[(1.0, 0.0), (-0.5, 0.75), (-0.5, -0.75)]>
memref.global "private" @counts : memref<3xi32> = dense<[7, 8, 9]>

func.func @show4i32(%v: vector<4xi32>) {
  %e:4 = vector.to_elements %v : vector<4xi32>
  gpu.printf "%d %d %d %d\n", %e#0, %e#1, %e#2, %e#3 : i32, i32, i32, i32
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %a_flat = memref.alloc() : memref<4xi32>
  scf.for %i = %c0 to %c4 step %c1 {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %a_flat[%i] : memref<4xi32>
  }
  %a = memref.expand_shape %a_flat [[0, 1]] output_shape [2, 2] : memref<4xi32> into memref<2x2xi32>
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %rows = memref.alloca() : memref<3xvector<2x2xi32>>
    %seed = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi32>
    %i = arith.index_cast %t : index to i32
    %splat = vector.broadcast %i : i32 to vector<2x2xi32>
    %scaled = arith.muli %seed, %splat : vector<2x2xi32>
    memref.store %scaled, %rows[%t] : memref<3xvector<2x2xi32>>
    %back = memref.load %rows[%t] : memref<3xvector<2x2xi32>>
    %back_flat = vector.shape_cast %back : vector<2x2xi32> to vector<4xi32>
    func.call @show4i32(%back_flat) : (vector<4xi32>) -> ()

    %as_vector = vector.type_cast %a : memref<2x2xi32> to memref<vector<2x2xi32>>
    %whole = memref.load %as_vector[] : memref<vector<2x2xi32>>
    %whole_flat = vector.shape_cast %whole : vector<2x2xi32> to vector<4xi32>
    func.call @show4i32(%whole_flat) : (vector<4xi32>) -> ()

    %roots = memref.get_global @roots : memref<3xcomplex<f32>>
    %z = memref.load %roots[%t] : memref<3xcomplex<f32>>
    %re = complex.re %z : complex<f32>
    %im = complex.im %z : complex<f32>
    %table = arith.constant dense<[[0.5, 1.5, 2.5], [-1.0, -2.0, -3.0]]> : tensor<2x3xf16>
    %entry = tensor.extract %table[%c1, %t] : tensor<2x3xf16>
    %flags = arith.constant dense<[true, false, true]> : tensor<3xi1>
    %flag = tensor.extract %flags[%t] : tensor<3xi1>
    %counts = memref.get_global @counts : memref<3xi32>
    %before = memref.atomic_rmw addi %i, %counts[%t] : (i32, memref<3xi32>) -> i32
    %after = memref.load %counts[%t] : memref<3xi32>
    gpu.printf "%g %g %g %d %d %d\n", %re, %im, %entry, %flag, %before, %after : f32, f32, f16, i1, i32, i32
    gpu.terminator
  }
  return
}

// CHECK: 0 0 0 0
// CHECK-NEXT: 0 1 2 3
// CHECK-NEXT: 1 0 -1 1 7 7
// CHECK-NEXT: 1 2 3 4
// CHECK-NEXT: 0 1 2 3
// CHECK-NEXT: -0.5 0.75 -2 0 8 9
// CHECK-NEXT: 2 4 6 8
// CHECK-NEXT: 0 1 2 3
// CHECK-NEXT: -0.5 -0.75 -3 1 9 11
