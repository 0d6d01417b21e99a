// Masked, compressed and scattered accesses, with every lane on, some and none.

func.func @show14i32(%v: vector<14xi32>) {
  %e:14 = vector.to_elements %v : vector<14xi32>
  gpu.printf "%d %d %d %d %d %d %d %d %d %d %d %d %d %d\n", %e#0, %e#1, %e#2, %e#3, %e#4, %e#5, %e#6, %e#7, %e#8, %e#9, %e#10, %e#11, %e#12, %e#13 : i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32
  return
}

func.func @show4i32(%v: vector<4xi32>) {
  %e:4 = vector.to_elements %v : vector<4xi32>
  gpu.printf "%d %d %d %d\n", %e#0, %e#1, %e#2, %e#3 : i32, i32, i32, i32
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c10 = arith.constant 10 : index
  %c18 = arith.constant 18 : index
  %a_flat = memref.alloc() : memref<18xi32>
  scf.for %i = %c0 to %c18 step %c1 {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %a_flat[%i] : memref<18xi32>
  }
  %a = memref.expand_shape %a_flat [[0, 1]] output_shape [3, 6] : memref<18xi32> into memref<3x6xi32>
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %count = arith.muli %t, %c2 : index
    %prefix = vector.create_mask %count : vector<4xi1>
    %holes = vector.shuffle %prefix, %prefix [0, 2, 1, 3] : vector<4xi1>, vector<4xi1>
    %others = arith.constant dense<[-1, -2, -3, -4]> : vector<4xi32>
    %loaded = vector.maskedload %a[%c1, %c2], %holes, %others : memref<3x6xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    func.call @show4i32(%loaded) : (vector<4xi32>) -> ()
    %expanded = vector.expandload %a[%c2, %t], %holes, %others : memref<3x6xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    func.call @show4i32(%expanded) : (vector<4xi32>) -> ()
    %places = arith.constant dense<[3, 0, -1, 1]> : vector<4xi16>
    %gathered = vector.gather %a[%t, %c1] [%places], %holes, %others : memref<3x6xi32>, vector<4xi16>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    func.call @show4i32(%gathered) : (vector<4xi32>) -> ()

    %scratch = memref.alloca() : memref<14xi32>
    %zeros = arith.constant dense<0> : vector<14xi32>
    vector.store %zeros, %scratch[%c0] : memref<14xi32>, vector<14xi32>
    vector.maskedstore %scratch[%c0], %holes, %others : memref<14xi32>, vector<4xi1>, vector<4xi32>
    vector.compressstore %scratch[%c4], %holes, %others : memref<14xi32>, vector<4xi1>, vector<4xi32>
    vector.scatter %scratch[%c10] [%places], %holes, %others : memref<14xi32>, vector<4xi16>, vector<4xi1>, vector<4xi32>
    %stored = vector.load %scratch[%c0] : memref<14xi32>, vector<14xi32>
    func.call @show14i32(%stored) : (vector<14xi32>) -> ()
    gpu.terminator
  }
  return
}

// CHECK: -1 -2 -3 -4
// CHECK-NEXT: -1 -2 -3 -4
// CHECK-NEXT: -1 -2 -3 -4
// CHECK-NEXT: 0 0 0 0 0 0 0 0 0 0 0 0 0 0
// CHECK-NEXT: 8 -2 10 -4
// CHECK-NEXT: 13 -2 14 -4
// CHECK-NEXT: 10 -2 6 -4
// CHECK-NEXT: -1 0 -3 0 -1 -3 0 0 0 -3 0 0 0 -1
// CHECK-NEXT: 8 9 10 11
// CHECK-NEXT: 14 15 16 17
// CHECK-NEXT: 16 13 12 14
// CHECK-NEXT: -1 -2 -3 -4 -1 -2 -3 -4 0 -3 -2 -4 0 -1
