// Layer normalization by row: x - mean cancels, and rsqrt is inexact.
// vkrun: --grid 8 --block 64 --arg in=1..3

!in = memref<8x512xf32>
!out = memref<8x512xf32>

gpu.module @kernels {
  gpu.func @layernorm(%in: !in, %out: !out) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %steps = arith.constant 8 : index
    %zero = arith.constant 0.0 : f32
    %count = arith.constant 512.0 : f32
    %epsilon = arith.constant 1.0e-5 : f32
    %row = gpu.block_id x
    %id = gpu.thread_id x
    %own_sum = scf.for %i = %c0 to %steps step %c1 iter_args(%sum = %zero) -> f32 {
      %col = affine.apply affine_map<(i, id) -> (i * 64 + id)>(%i, %id)
      %x = memref.load %in[%row, %col] : !in
      %next = arith.addf %sum, %x : f32
      scf.yield %next : f32
    }
    %total = gpu.all_reduce add %own_sum uniform {} : (f32) -> f32
    %mean = arith.divf %total, %count : f32
    %own_squares = scf.for %k = %c0 to %steps step %c1 iter_args(%sum = %zero) -> f32 {
      %col = affine.apply affine_map<(i, id) -> (i * 64 + id)>(%k, %id)
      %x = memref.load %in[%row, %col] : !in
      %d = arith.subf %x, %mean : f32
      %next = math.fma %d, %d, %sum : f32
      scf.yield %next : f32
    }
    %squares = gpu.all_reduce add %own_squares uniform {} : (f32) -> f32
    %variance = arith.divf %squares, %count : f32
    %padded = arith.addf %variance, %epsilon : f32
    %scale = math.rsqrt %padded : f32
    scf.for %i = %c0 to %steps step %c1 {
      %col = affine.apply affine_map<(i, id) -> (i * 64 + id)>(%i, %id)
      %x = memref.load %in[%row, %col] : !in
      %d = arith.subf %x, %mean : f32
      %result = arith.mulf %d, %scale : f32
      memref.store %result, %out[%row, %col] : !out
    }
    gpu.return
  }
}
