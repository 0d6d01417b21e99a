// A product of N x N matrices in tiles of 16 x 16, as in matmul.cl.
// vkrun: -D N=128 --grid ${N / 16}x${N / 16} --block 16x16

!matrix = memref<${N}x${N}xf32>
!tile = memref<16x16xf32, #gpu.address_space<workgroup>>

gpu.module @kernels {
  gpu.func @matmul(%a: !matrix, %b: !matrix, %c: !matrix) workgroup(%as: !tile, %bs: !tile) kernel {
    %col = gpu.global_id x
    %row = gpu.global_id y
    %tx = gpu.thread_id x
    %ty = gpu.thread_id y
    %zero = arith.constant 0.0 : f32
    %total = affine.for %k = 0 to ${N} step 16 iter_args(%sum = %zero) -> f32 {
      %x = affine.load %a[%row, %k + %tx] : !matrix
      %y = affine.load %b[%k + %ty, %col] : !matrix
      memref.store %x, %as[%ty, %tx] : !tile
      memref.store %y, %bs[%ty, %tx] : !tile
      gpu.barrier
      %next = affine.for %i = 0 to 16 iter_args(%partial = %sum) -> f32 {
        %p = memref.load %as[%ty, %i] : !tile
        %q = memref.load %bs[%i, %tx] : !tile
        %more = math.fma %p, %q, %partial : f32
        affine.yield %more : f32
      }
      gpu.barrier
      affine.yield %next : f32
    }
    memref.store %total, %c[%row, %col] : !matrix
    gpu.return
  }
}
