// NVIDIA's driver 580 holds the i8 -(-128) to be above 1, also where it comes from a selection.
// vkrun: --grid 1 --block 32 --arg x=-128 --arg y=1 --expect out=1
gpu.module @kernels {
  gpu.func @negate(%x: memref<32xi8>, %y: memref<32xi8>, %out: memref<32xi32>) kernel {
    %i = gpu.thread_id x
    %minus = arith.constant -1 : i8
    %other = arith.constant -5 : i8
    %a = memref.load %x[%i] : memref<32xi8>
    %b = memref.load %y[%i] : memref<32xi8>
    %same = arith.cmpi eq, %a, %b : i8
    %chosen = arith.select %same, %other, %a : i8
    %negated = arith.muli %minus, %chosen : i8
    %below = arith.cmpi slt, %negated, %b : i8
    %result = arith.extui %below : i1 to i32
    memref.store %result, %out[%i] : memref<32xi32>
    gpu.return
  }
}
