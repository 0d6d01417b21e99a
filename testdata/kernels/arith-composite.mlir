// Ops that become several: rounded divisions, carries, and tests of floats.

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

func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %steps = vector.step : vector<4xindex>
    %lanes = arith.index_cast %steps : vector<4xindex> to vector<4xi32>
    %i = arith.index_cast %t : index to i32
    %rows = vector.broadcast %i : i32 to vector<4xi32>
    %shifts = arith.muli %rows, %lanes : vector<4xi32>
    %start = arith.constant dense<[0, -7, 7, 0x40000000]> : vector<4xi32>
    %x = arith.shli %start, %shifts : vector<4xi32>
    %y = arith.constant dense<[-3, -3, 4, -5]> : vector<4xi32>
    %up = arith.ceildivsi %x, %y : vector<4xi32>
    func.call @show4i32(%up) : (vector<4xi32>) -> ()
    %down = arith.floordivsi %x, %y : vector<4xi32>
    func.call @show4i32(%down) : (vector<4xi32>) -> ()
    %unsigned = arith.ceildivui %x, %y : vector<4xi32>
    func.call @show4i32(%unsigned) : (vector<4xi32>) -> ()
    %sum, %carry = arith.addui_extended %x, %y : vector<4xi32>, vector<4xi1>
    %carried = arith.select %carry, %sum, %lanes : vector<4xi1>, vector<4xi32>
    func.call @show4i32(%carried) : (vector<4xi32>) -> ()

    %table = arith.constant dense<[[0.0, -0.5, 1.5, 0x7FC00000], [0xFF800000, -1.2e-38, 3.0e38, 1.5]]> : vector<2x4xf32>
    %first = vector.extract %table[0] : vector<4xf32> from vector<2x4xf32>
    %second = vector.extract %table[1] : vector<4xf32> from vector<2x4xf32>
    %odd = arith.trunci %i : i32 to i1
    %floats = arith.select %odd, %second, %first : vector<4xf32>
    %finite = math.isfinite %floats : vector<4xf32>
    %nan = math.isnan %floats : vector<4xf32>
    %unordered = arith.cmpf uge, %floats, %second : vector<4xf32>
    %two = vector.shuffle %finite, %nan [0, 1, 2, 3, 4, 5, 6, 7] : vector<4xi1>, vector<4xi1>
    %three = vector.shuffle %two, %unordered [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11] : vector<8xi1>, vector<4xi1>
    %flags = arith.extui %three : vector<12xi1> to vector<12xi32>
    func.call @show12i32(%flags) : (vector<12xi32>) -> ()
    gpu.terminator
  }
  return
}

// CHECK: 0 3 2 -214748364
// CHECK-NEXT: 0 2 1 -214748365
// CHECK-NEXT: 0 1 2 1
// CHECK-NEXT: 0 -10 2 1073741819
// CHECK-NEXT: 1 1 1 0 0 0 0 1 1 0 0 1
// CHECK-NEXT: 0 5 7 0
// CHECK-NEXT: 0 4 7 0
// CHECK-NEXT: 0 1 7 0
// CHECK-NEXT: 0 -17 2 3
// CHECK-NEXT: 0 1 1 1 0 0 0 0 1 1 1 1
