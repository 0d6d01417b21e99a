// A matrix product through workgroup memory, whose sums cancel and may or may not be fused.
// vkrun: --grid 4x4 --block 8x8 --arg a=-1..1 --arg b=-1..1

!a = memref<32x256xf32>
!b = memref<256x32xf32>
!out = memref<32x32xf32>
!tile = memref<8x8xf32, #gpu.address_space<workgroup>>

gpu.module @kernels {
  gpu.func @matmul(%a: !a, %b: !b, %out: !out) workgroup(%as: !tile, %bs: !tile) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %steps = arith.constant 32 : index
    %zero = arith.constant 0.0 : f32
    %tx = gpu.thread_id x
    %ty = gpu.thread_id y
    %col = gpu.global_id x
    %row = gpu.global_id y
    %result = scf.for %k = %c0 to %steps step %c1 iter_args(%sum = %zero) -> f32 {
      %ka = affine.apply affine_map<(k, id) -> (k * 8 + id)>(%k, %tx)
      %kb = affine.apply affine_map<(k, id) -> (k * 8 + id)>(%k, %ty)
      %x = memref.load %a[%row, %ka] : !a
      %y = memref.load %b[%kb, %col] : !b
      memref.store %x, %as[%ty, %tx] : !tile
      memref.store %y, %bs[%ty, %tx] : !tile
      gpu.barrier
      %next = scf.for %i = %c0 to %c8 step %c1 iter_args(%partial = %sum) -> f32 {
        %p = memref.load %as[%ty, %i] : !tile
        %q = memref.load %bs[%i, %tx] : !tile
        %more = math.fma %p, %q, %partial : f32
        scf.yield %more : f32
      }
      gpu.barrier
      scf.yield %next : f32
    }
    memref.store %result, %out[%row, %col] : !out
    gpu.return
  }
}
