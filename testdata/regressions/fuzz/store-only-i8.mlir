// Where i8 can be stored but not computed in, the optimizer must not move a sum into it.
// vkrun: --grid 1 --block 4 --without Int8
gpu.module @kernels {
  gpu.func @fuzz(%in: memref<4xi8>, %out: memref<4xi8>) kernel {
    %i = gpu.thread_id x
    %x = memref.load %in[%i] : memref<4xi8>
    %six = arith.constant 6 : i8
    %low = arith.andi %x, %six : i8
    %sum = arith.addi %low, %six : i8
    memref.store %sum, %out[%i] : memref<4xi8>
    gpu.return
  }
}
