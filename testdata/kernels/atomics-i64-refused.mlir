// A maximum cannot be made a word at a time.
// vkrun: --grid 1 --block 4 --without Int64
// UNSUPPORTED: reference
gpu.module @kernels {
  gpu.func @atomics_i64_refused(%peak: memref<1xi64>) kernel {
    %c0 = arith.constant 0 : index
    %t = gpu.thread_id x
    %x = arith.index_cast %t : index to i64
    // expected-error @+1 {{memref.atomic_rmw on i64 needs 64-bit atomics}}
    %old = memref.atomic_rmw maxs %x, %peak[%c0] : (i64, memref<1xi64>) -> i64
    gpu.return
  }
}
