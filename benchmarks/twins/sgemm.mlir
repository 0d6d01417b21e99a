// The twin of ../glsl/sgemm.comp: the same launch, accesses and arithmetic.
//
// vkrun: -D N=4096 --small N=128 --grid ${N / 128}x${N / 128} --block 256

!matrix = memref<${N}x${N}xf32>
!as = memref<2x8x132xf32, #gpu.address_space<workgroup>>
!bs = memref<2x8x128xf32, #gpu.address_space<workgroup>>
!sums = memref<8x8xf32, #gpu.address_space<private>>
!four = vector<4xf32>

gpu.module @twins {
  gpu.func @sgemm(%a: !matrix, %b: !matrix, %c: !matrix) workgroup(%as: !as, %bs: !bs) private(%sums: !sums) kernel {
    %t = gpu.thread_id x
    %gx = gpu.block_id x
    %gy = gpu.block_id y
    %tx = affine.apply affine_map<(t) -> (((t floordiv 32) mod 2) * 32 + (t mod 8) * 4)>(%t)
    %ty = affine.apply affine_map<(t) -> ((t floordiv 64) * 16 + ((t mod 32) floordiv 8) * 4)>(%t)
    %c0 = arith.constant 0 : index
    %zeros = arith.constant dense<0.0> : vector<8x8xf32>
    vector.store %zeros, %sums[%c0, %c0] : !sums, vector<8x8xf32>
    %first_a = affine.vector_load %a[%gy * 128 + %t floordiv 2, (%t mod 2) * 4] : !matrix, !four
    %first_b = affine.vector_load %b[%t floordiv 32, %gx * 128 + (%t mod 32) * 4] : !matrix, !four
    %last:2 = affine.for %k = 0 to ${N} step 8 iter_args(%pa = %first_a, %pb = %first_b) -> (!four, !four) {
      %p = affine.apply affine_map<(k) -> ((k floordiv 8) mod 2)>(%k)
      affine.for %i = 0 to 4 {
        %v = vector.extract %pa[%i] : f32 from !four
        affine.store %v, %as[%p, (%t mod 2) * 4 + %i, %t floordiv 2] : !as
      }
      affine.vector_store %pb, %bs[%p, %t floordiv 32, (%t mod 32) * 4] : !bs, !four
      gpu.barrier
      %next:2 = affine.if affine_set<(k) : (${N - 9} - k >= 0)>(%k) -> (!four, !four) {
        %va = affine.vector_load %a[%gy * 128 + %t floordiv 2, %k + 8 + (%t mod 2) * 4] : !matrix, !four
        %vb = affine.vector_load %b[%k + 8 + %t floordiv 32, %gx * 128 + (%t mod 32) * 4] : !matrix, !four
        affine.yield %va, %vb : !four, !four
      } else {
        affine.yield %pa, %pb : !four, !four
      }
      affine.for %q = 0 to 8 {
        affine.for %i = 0 to 8 step 4 {
          affine.for %j = 0 to 8 step 4 {
            %va = affine.vector_load %as[%p, %q, %ty + %i * 16] : !as, !four
            %vb = affine.vector_load %bs[%p, %q, %tx + %j * 16] : !bs, !four
            %old = vector.load %sums[%i, %j] : !sums, vector<4x4xf32>
            %new = vector.outerproduct %va, %vb, %old : !four, !four
            vector.store %new, %sums[%i, %j] : !sums, vector<4x4xf32>
          }
        }
      }
      affine.yield %next#0, %next#1 : !four, !four
    }
    affine.for %i = 0 to 8 {
      affine.for %j = 0 to 8 step 4 {
        %v = affine.vector_load %sums[%i, %j] : !sums, !four
        affine.vector_store %v, %c[%gy * 128 + (%i floordiv 4) * 64 + %ty + %i mod 4, %gx * 128 + %tx + %j * 16] : !matrix, !four
      }
    }
    gpu.return
  }
}
