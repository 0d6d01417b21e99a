// vector.print in a kernel writes what it writes on the host.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %i = arith.index_cast %t : index to i32
    %k = arith.constant dense<[[1, -2], [30, 400]]> : vector<2x2xi32>
    %all = vector.broadcast %i : i32 to vector<2x2xi32>
    %ints = arith.muli %k, %all : vector<2x2xi32>
    %floats = arith.sitofp %ints : vector<2x2xi32> to vector<2x2xf32>
    %bytes = arith.trunci %ints : vector<2x2xi32> to vector<2x2xi8>
    %bits = arith.cmpi slt, %ints, %k : vector<2x2xi32>
    vector.print str "100%d of "
    vector.print %t : index
    vector.print %floats : vector<2x2xf32>
    vector.print %bytes : vector<2x2xi8>
    vector.print %bits : vector<2x2xi1>
    gpu.terminator
  }
  return
}

// CHECK: 100%d of 0
// CHECK-NEXT: ( ( 0, 0 ), ( 0, 0 ) )
// CHECK-NEXT: ( ( 0, 0 ), ( 0, 0 ) )
// CHECK-NEXT: ( ( 1, 0 ), ( 1, 1 ) )
// CHECK-NEXT: 100%d of 1
// CHECK-NEXT: ( ( 1, -2 ), ( 30, 400 ) )
// CHECK-NEXT: ( ( 1, -2 ), ( 30, -112 ) )
// CHECK-NEXT: ( ( 0, 0 ), ( 0, 0 ) )
// CHECK-NEXT: 100%d of 2
// CHECK-NEXT: ( ( 2, -4 ), ( 60, 800 ) )
// CHECK-NEXT: ( ( 2, -4 ), ( 60, 32 ) )
// CHECK-NEXT: ( ( 0, 1 ), ( 0, 0 ) )
