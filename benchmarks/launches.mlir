// A host loop of 1,000 small launches, which shows what one launch costs.
//
// CHECK: 1000

module attributes {gpu.container_module} {
  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %size = arith.constant 64 : index
    %launches = arith.constant 1000 : index
    %counts = memref.alloc() : memref<64xi32>
    scf.for %n = %c0 to %launches step %c1 {
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                 threads(%x, %y, %z) in (%sx = %size, %sy = %c1, %sz = %c1) {
        %one = arith.constant 1 : i32
        %old = memref.load %counts[%x] : memref<64xi32>
        %new = arith.addi %old, %one : i32
        memref.store %new, %counts[%x] : memref<64xi32>
        gpu.terminator
      }
    }
    %count = memref.load %counts[%c0] : memref<64xi32>
    vector.print %count : i32
    return
  }
}
