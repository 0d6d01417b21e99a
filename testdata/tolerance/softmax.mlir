// Softmax by row: two reductions, exp and a division.
// vkrun: --grid 8 --block 64 --arg in=-8..8

!in = memref<8x512xf32>
!out = memref<8x512xf32>

gpu.module @kernels {
  gpu.func @softmax(%in: !in, %out: !out) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %steps = arith.constant 8 : index
    %zero = arith.constant 0.0 : f32
    %lowest = arith.constant 0xFF800000 : f32
    %row = gpu.block_id x
    %id = gpu.thread_id x
    %own_max = scf.for %i = %c0 to %steps step %c1 iter_args(%max = %lowest) -> f32 {
      %col = affine.apply affine_map<(i, id) -> (i * 64 + id)>(%i, %id)
      %x = memref.load %in[%row, %col] : !in
      %next = arith.maximumf %max, %x : f32
      scf.yield %next : f32
    }
    %max = gpu.all_reduce maximumf %own_max uniform {} : (f32) -> f32
    %own_sum = scf.for %k = %c0 to %steps step %c1 iter_args(%sum = %zero) -> f32 {
      %col = affine.apply affine_map<(i, id) -> (i * 64 + id)>(%k, %id)
      %x = memref.load %in[%row, %col] : !in
      %shifted = arith.subf %x, %max : f32
      %e = math.exp %shifted : f32
      %next = arith.addf %sum, %e : f32
      scf.yield %next : f32
    }
    %sum = gpu.all_reduce add %own_sum uniform {} : (f32) -> f32
    scf.for %i = %c0 to %steps step %c1 {
      %col = affine.apply affine_map<(i, id) -> (i * 64 + id)>(%i, %id)
      %x = memref.load %in[%row, %col] : !in
      %shifted = arith.subf %x, %max : f32
      %e = math.exp %shifted : f32
      %result = arith.divf %e, %sum : f32
      memref.store %result, %out[%row, %col] : !out
    }
    gpu.return
  }
}
