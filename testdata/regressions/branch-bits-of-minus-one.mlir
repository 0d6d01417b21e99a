// Mesa 22 takes this choice for a negated, converted bool, and gives the bits of -0 in place of 0.
// vkrun: --grid 1 --block 2 --arg in=0,1 -O0
gpu.module @kernels {
  gpu.func @choose(%in: memref<2xi1>, %out: memref<2xi32>) kernel {
    %i = gpu.thread_id x
    %c = memref.load %in[%i] : memref<2xi1>
    %zero = arith.constant 0 : i32
    %bits = arith.constant 0xbf800000 : i32
    %r = scf.if %c -> i32 {
      scf.yield %zero : i32
    } else {
      scf.yield %bits : i32
    }
    memref.store %r, %out[%i] : memref<2xi32>
    gpu.return
  }
}
