// A table too large to be part of the binary reaches the device in a buffer.
// vkrun: --grid 2 --block 1 --print out
gpu.module @kernels {
  memref.global "private" constant @table : memref<70001xi8> = dense<-3>

  gpu.func @large_constant(%out: memref<2xi8>) kernel {
    %last = arith.constant 70000 : index
    %i = gpu.block_id x
    %end = arith.muli %i, %last : index
    %table = memref.get_global @table : memref<70001xi8>
    %x = memref.load %table[%end] : memref<70001xi8>
    memref.store %x, %out[%i] : memref<2xi8>
    gpu.return
  }
}

// CHECK: [-3, -3]
