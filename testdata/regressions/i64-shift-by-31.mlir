// NVIDIA's driver 580 multiplies a sign-extended word by -2^31 to shift it left by 31.
// vkrun: --grid 1 --block 32 --arg x=-3 --expect out=-6442450944
gpu.module @kernels {
  gpu.func @scale(%x: memref<32xi32>, %out: memref<32xi64>) kernel {
    %i = gpu.thread_id x
    %by = arith.constant 31 : i64
    %word = memref.load %x[%i] : memref<32xi32>
    %wide = arith.extsi %word : i32 to i64
    %scaled = arith.shli %wide, %by : i64
    memref.store %scaled, %out[%i] : memref<32xi64>
    gpu.return
  }
}
