// memref.view reads bytes as other types, in a buffer and in private memory.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %bytes = memref.alloc() : memref<32xi8>
  scf.for %i = %c0 to %c32 step %c1 {
    %x = arith.index_cast %i : index to i8
    memref.store %x, %bytes[%i] : memref<32xi8>
  }
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %shift = arith.muli %t, %c8 : index
    %words = memref.view %bytes[%shift][%c2] : memref<32xi8> to memref<?xi32>
    %word = memref.load %words[%c1] : memref<?xi32>
    %longs = memref.view %bytes[%c8][] : memref<32xi8> to memref<3x1xi64>
    %long = memref.load %longs[%t, %c0] : memref<3x1xi64>

    %scratch = memref.alloca() {alignment = 8} : memref<16xi8>
    %floats = memref.view %scratch[%c4][] : memref<16xi8> to memref<3xf32>
    %halves = memref.view %scratch[%c4][] : memref<16xi8> to memref<3x2xi16>
    %float = arith.sitofp %word : i32 to f32
    memref.store %float, %floats[%t] : memref<3xf32>
    %half = memref.load %halves[%t, %c1] : memref<3x2xi16>
    %high = arith.extui %half : i16 to i32
    gpu.printf "%x %llx %x\n", %word, %long, %high : i32, i64, i32
    gpu.terminator
  }
  return
}

// CHECK: 7060504 f0e0d0c0b0a0908 4ce0
// CHECK-NEXT: f0e0d0c 1716151413121110 4d70
// CHECK-NEXT: 17161514 1f1e1d1c1b1a1918 4db8
