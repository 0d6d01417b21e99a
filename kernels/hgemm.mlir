// Multiplies f16 matrices into an f32 one, on cooperative matrices: C = A B.
//
// A workgroup makes a BM x BN tile of C and a subgroup WM x WN of it; vkrun cuts these
// matrices to the shapes that the device multiplies. Slices of A and B, BK deep, pass
// through workgroup memory, and the next is on its way while one is multiplied. With
// two STAGES of that memory a slice needs one barrier; with one, two.
//
// vkrun: -D M=4096 -D N=4096 -D K=4096 -D BM=128 -D BN=128 -D BK=32 -D WM=64 -D WN=64 -D STAGES=2
// vkrun: --small M=128 --small N=192 --small K=96 --small BM=64 --small BN=64 --small WM=32 --small WN=32 --small STAGES=1
// vkrun: -D BLOCK=${BM * BN / (WM * WN) * 32} --grid ${N / BN}x${M / BM} --block ${BLOCK} --subgroup-size 32
// vkrun: -D A_STEPS=${BM * BK / 8 / BLOCK} -D B_STEPS=${BN * BK / 8 / BLOCK}
// vkrun: --require 'M % BM == 0 && N % BN == 0 && K % BK == 0'
// vkrun: --require 'BM % WM == 0 && BN % WN == 0 && WM % 16 == 0 && WN % 16 == 0 && BK % 16 == 0'
// vkrun: --require 'BM * BK % (8 * BLOCK) == 0 && BN * BK % (8 * BLOCK) == 0'

!a = memref<${M}x${K}xf16>
!b = memref<${K}x${N}xf16>
!c = memref<${M}x${N}xf32>
// The padding puts the rows of a matrix in different banks.
!a_stages = memref<${STAGES}x${BM}x${BK + 8}xf16, #gpu.address_space<workgroup>>
!b_stages = memref<${STAGES}x${BK}x${BN + 8}xf16, #gpu.address_space<workgroup>>
!next = memref<${A_STEPS + B_STEPS}x8xf16, #gpu.address_space<private>>
!a_part = !gpu.mma_matrix<${WM}x16xf16, "AOp">
!b_part = !gpu.mma_matrix<16x${WN}xf16, "BOp">
!sums = !gpu.mma_matrix<${WM}x${WN}xf32, "COp">

// The eight halves of each slice that an invocation moves at a step.
#a_row = affine_map<(id, step) -> ((step * ${BLOCK} + id) floordiv ${BK / 8})>
#a_col = affine_map<(id, step) -> (((step * ${BLOCK} + id) mod ${BK / 8}) * 8)>
#b_row = affine_map<(id, step) -> ((step * ${BLOCK} + id) floordiv ${BN / 8})>
#b_col = affine_map<(id, step) -> (((step * ${BLOCK} + id) mod ${BN / 8}) * 8)>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    // Reads this invocation's part of the slices at depth k into registers.
    func.func @fetch(%a: !a, %b: !b, %k: index, %next: !next) {
      %id = gpu.thread_id x
      %across = gpu.block_id x
      %down = gpu.block_id y
      affine.for %step = 0 to ${A_STEPS} {
        %r = affine.apply #a_row(%id, %step)
        %c = affine.apply #a_col(%id, %step)
        %v = affine.vector_load %a[%down * ${BM} + %r, %k + %c] : !a, vector<8xf16>
        affine.vector_store %v, %next[%step, 0] : !next, vector<8xf16>
      }
      affine.for %step = 0 to ${B_STEPS} {
        %r = affine.apply #b_row(%id, %step)
        %c = affine.apply #b_col(%id, %step)
        %v = affine.vector_load %b[%k + %r, %across * ${BN} + %c] : !b, vector<8xf16>
        affine.vector_store %v, %next[${A_STEPS} + %step, 0] : !next, vector<8xf16>
      }
      return
    }

    // Moves what was fetched into a stage.
    func.func @stage(%next: !next, %stage: index, %as: !a_stages, %bs: !b_stages) {
      %id = gpu.thread_id x
      affine.for %step = 0 to ${A_STEPS} {
        %r = affine.apply #a_row(%id, %step)
        %c = affine.apply #a_col(%id, %step)
        %v = affine.vector_load %next[%step, 0] : !next, vector<8xf16>
        affine.vector_store %v, %as[%stage, %r, %c] : !a_stages, vector<8xf16>
      }
      affine.for %step = 0 to ${B_STEPS} {
        %r = affine.apply #b_row(%id, %step)
        %c = affine.apply #b_col(%id, %step)
        %v = affine.vector_load %next[${A_STEPS} + %step, 0] : !next, vector<8xf16>
        affine.vector_store %v, %bs[%stage, %r, %c] : !b_stages, vector<8xf16>
      }
      return
    }

    gpu.func @hgemm(%a: !a, %b: !b, %c: !c)
        workgroup(%as: !a_stages, %bs: !b_stages) private(%next: !next) kernel {
      %subgroup = gpu.subgroup_id : index
      %across = gpu.block_id x
      %down = gpu.block_id y
      %row = affine.apply affine_map<(subgroup) -> ((subgroup floordiv ${BN / WN}) * ${WM})>(%subgroup)
      %col = affine.apply affine_map<(subgroup) -> ((subgroup mod ${BN / WN}) * ${WN})>(%subgroup)
      %c0 = arith.constant 0 : index
      %zero = arith.constant 0.0 : f32
      %zeros = gpu.subgroup_mma_constant_matrix %zero : !sums
      func.call @fetch(%a, %b, %c0, %next) : (!a, !b, index, !next) -> ()
      %sums = affine.for %slice = 0 to ${K / BK} iter_args(%before = %zeros) -> !sums {
        %stage = affine.apply affine_map<(slice) -> (slice mod ${STAGES})>(%slice)
        affine.if affine_set<() : (${STAGES - 1} == 0)>() {
          gpu.barrier
        }
        func.call @stage(%next, %stage, %as, %bs) : (!next, index, !a_stages, !b_stages) -> ()
        gpu.barrier
        // The last turn fetches its own slice again, which saves a branch.
        %ahead = affine.min affine_map<(slice) -> ((slice + 1) * ${BK}, ${K - BK})>(%slice)
        func.call @fetch(%a, %b, %ahead, %next) : (!a, !b, index, !next) -> ()
        %after = affine.for %k = 0 to ${BK} step 16 iter_args(%acc = %before) -> !sums {
          %ma = gpu.subgroup_mma_load_matrix %as[%stage, %row, %k] {leadDimension = ${BK + 8} : index} : !a_stages -> !a_part
          %mb = gpu.subgroup_mma_load_matrix %bs[%stage, %k, %col] {leadDimension = ${BN + 8} : index} : !b_stages -> !b_part
          %sum = gpu.subgroup_mma_compute %ma, %mb, %acc : !a_part, !b_part -> !sums
          affine.yield %sum : !sums
        }
        affine.yield %after : !sums
      }
      %i = affine.apply affine_map<(down, row) -> (down * ${BM} + row)>(%down, %row)
      %j = affine.apply affine_map<(across, col) -> (across * ${BN} + col)>(%across, %col)
      gpu.subgroup_mma_store_matrix %sums, %c[%i, %j] {leadDimension = ${N} : index} : !sums, !c
      gpu.return
    }
  }
}
