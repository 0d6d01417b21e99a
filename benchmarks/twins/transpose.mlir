// The twin of ../glsl/transpose.comp: the same launch, accesses and arithmetic.
//
// vkrun: -D N=8192 --small N=256 --grid ${N / 64}x${N / 64} --block 32x8

!matrix = memref<${N}x${N}xf32>
!tile = memref<64x65xf32, #gpu.address_space<workgroup>>

gpu.module @twins {
  gpu.func @transpose(%a: !matrix, %unused: memref<4xf32>, %c: !matrix) workgroup(%s: !tile) kernel {
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %gx = gpu.block_id x
    %gy = gpu.block_id y
    affine.for %j = 0 to 64 step 8 {
      affine.for %i = 0 to 64 step 32 {
        %v = affine.load %a[%gy * 64 + %y + %j, %gx * 64 + %x + %i] : !matrix
        affine.store %v, %s[%y + %j, %x + %i] : !tile
      }
    }
    gpu.barrier
    affine.for %j = 0 to 64 step 8 {
      affine.for %i = 0 to 64 step 32 {
        %v = affine.load %s[%x + %i, %y + %j] : !tile
        affine.store %v, %c[%gx * 64 + %y + %j, %gy * 64 + %x + %i] : !matrix
      }
    }
    gpu.return
  }
}
