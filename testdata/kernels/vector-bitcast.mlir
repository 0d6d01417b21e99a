// Bitcasts between elements of any width, low bits first.

func.func @show1i32(%v: vector<1xi32>) {
  %e:1 = vector.to_elements %v : vector<1xi32>
  gpu.printf "%d\n", %e#0 : i32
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
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %i = arith.index_cast %t : index to i32
    %factors = arith.constant dense<[0x12345678, 0x0F1E2D3C, 0x7BCDEF01]> : vector<3xi32>
    %splat = vector.broadcast %i : i32 to vector<3xi32>
    %shifted = arith.shli %factors, %splat : vector<3xi32>
    %triples = vector.bitcast %shifted : vector<3xi32> to vector<4xi24>
    %wide_triples = arith.extsi %triples : vector<4xi24> to vector<4xi32>
    func.call @show4i32(%wide_triples) : (vector<4xi32>) -> ()
    %word = vector.extract_strided_slice %shifted {offsets = [2], sizes = [1], strides = [1]} : vector<3xi32> to vector<1xi32>
    %nibbles = vector.bitcast %word : vector<1xi32> to vector<8xi4>
    %wide_nibbles = arith.extsi %nibbles : vector<8xi4> to vector<8xi32>
    func.call @show8i32(%wide_nibbles) : (vector<8xi32>) -> ()
    %bits = arith.trunci %nibbles : vector<8xi4> to vector<8xi1>
    %byte = vector.bitcast %bits : vector<8xi1> to vector<1xi8>
    %wide_byte = arith.extui %byte : vector<1xi8> to vector<1xi32>
    func.call @show1i32(%wide_byte) : (vector<1xi32>) -> ()
    %floats = arith.sitofp %wide_triples : vector<4xi32> to vector<4xf32>
    %longs = vector.bitcast %floats : vector<4xf32> to vector<2xi64>
    %long = vector.extract %longs[1] : i64 from vector<2xi64>
    gpu.printf "%llx\n", %long : i64
    gpu.terminator
  }
  return
}

// CHECK: 3430008 2964498 69406 8113647
// CHECK-NEXT: 1 0 -1 -2 -3 -4 -5 7
// CHECK-NEXT: 213
// CHECK-NEXT: 4af79bde47878f00
// CHECK-NEXT: 6860016 5928996 138812 -549922
// CHECK-NEXT: 2 0 -2 -3 -5 -7 7 -1
// CHECK-NEXT: 248
// CHECK-NEXT: c906422048078f00
