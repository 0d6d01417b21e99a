// Contractions with batches, transposed and narrow operands, and reductions over several dimensions.

func.func @show2i32(%v: vector<2xi32>) {
  %e:2 = vector.to_elements %v : vector<2xi32>
  gpu.printf "%d %d\n", %e#0, %e#1 : i32, i32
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

func.func @show9f32(%v: vector<9xf32>) {
  %e:9 = vector.to_elements %v : vector<9xf32>
  gpu.printf "%g %g %g %g %g %g %g %g %g\n", %e#0, %e#1, %e#2, %e#3, %e#4, %e#5, %e#6, %e#7, %e#8 : f32, f32, f32, f32, f32, f32, f32, f32, f32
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
    %lhs = vector.transfer_read %a[%c0, %t, %c0], %pad {in_bounds = [true, true, true]} : memref<2x3x3xi32>, vector<2x2x3xi32>
    %rhs = arith.constant dense<[[[1, -2, 3], [0, 5, -1]], [[2, 2, -7], [4, 0, 1]]]> : vector<2x2x3xi32>
    %ones = arith.constant dense<1> : vector<2x2x2xi32>
    %batched = vector.contract {
        indexing_maps = [affine_map<(b, i, j, k) -> (b, i, k)>, affine_map<(b, i, j, k) -> (j, b, k)>, affine_map<(b, i, j, k) -> (b, j, i)>],
        iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
        %lhs, %rhs, %ones : vector<2x2x3xi32>, vector<2x2x3xi32> into vector<2x2x2xi32>
    %batched_flat = vector.shape_cast %batched : vector<2x2x2xi32> to vector<8xi32>
    func.call @show8i32(%batched_flat) : (vector<8xi32>) -> ()
    %start = arith.constant dense<[100, 0]> : vector<2xi32>
    %sums = vector.multi_reduction <add>, %batched, %start [0, 2] : vector<2x2x2xi32> to vector<2xi32>
    func.call @show2i32(%sums) : (vector<2xi32>) -> ()
    %least = vector.multi_reduction <minsi>, %batched, %pad [0, 1, 2] : vector<2x2x2xi32> to i32
    %scaled = vector.outerproduct %sums, %least, %start : vector<2xi32>, i32
    func.call @show2i32(%scaled) : (vector<2xi32>) -> ()
    %floor = arith.constant dense<3000> : vector<2x2xi32>
    %greatest = vector.outerproduct %sums, %sums, %floor {kind = #vector.kind<maxsi>} : vector<2xi32>, vector<2xi32>
    %greatest_flat = vector.shape_cast %greatest : vector<2x2xi32> to vector<4xi32>
    func.call @show4i32(%greatest_flat) : (vector<4xi32>) -> ()

    %face = vector.extract %lhs[1] : vector<2x3xi32> from vector<2x2x3xi32>
    %halves = arith.sitofp %face : vector<2x3xi32> to vector<2x3xf16>
    %floats = arith.extf %halves : vector<2x3xf16> to vector<2x3xf32>
    %quarter = arith.constant dense<0.25> : vector<3x3xf32>
    %gram = vector.contract {
        indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
        iterator_types = ["parallel", "parallel", "reduction"]}
        %floats, %floats, %quarter : vector<2x3xf32>, vector<2x3xf32> into vector<3x3xf32>
    %gram_flat = vector.shape_cast %gram : vector<3x3xf32> to vector<9xf32>
    func.call @show9f32(%gram_flat) : (vector<9xf32>) -> ()
    gpu.terminator
  }
  return
}

// CHECK: 5 11 -11 -20 40 52 48 63
// CHECK-NEXT: 208 80
// CHECK-NEXT: -4060 -1600
// CHECK-NEXT: 43264 16640 16640 6400
// CHECK-NEXT: 225.25 246.25 267.25 246.25 269.25 292.25 267.25 292.25 317.25
// CHECK-NEXT: 11 17 -20 -29 52 64 63 78
// CHECK-NEXT: 244 92
// CHECK-NEXT: -6976 -2668
// CHECK-NEXT: 59536 22448 22448 8464
// CHECK-NEXT: 369.25 396.25 423.25 396.25 425.25 454.25 423.25 454.25 485.25
