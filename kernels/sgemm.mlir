// Multiplies f32 matrices: C = A B.
//
// A workgroup makes a BM x BN tile of C and an invocation TM x TN of it, in registers.
// Slices of A and B, BK deep, are double-buffered in workgroup memory: while one
// is multiplied, the next is prefetched from the buffers. So are the operands in registers.
//
// vkrun: -D M=4096 -D N=4096 -D K=4096 --small M=256 --small N=384 --small K=96
// vkrun: -D BM=128 -D BN=128 -D BK=8 -D TM=8 -D TN=8
// vkrun: -D BLOCK=${BM * BN / (TM * TN)} --grid ${N / BN}x${M / BM} --block ${BLOCK}
// vkrun: -D A_STEPS=${BM * BK / 4 / BLOCK} -D B_STEPS=${BN * BK / 4 / BLOCK}
// vkrun: --require 'M % BM == 0 && N % BN == 0 && K % BK == 0'
// vkrun: --require 'TM % 4 == 0 && TN % 4 == 0 && BM % (4 * TM) == 0 && BN % (8 * TN) == 0'
// vkrun: --require 'BK % 4 == 0 && BM * BK % (4 * BLOCK) == 0 && BN * BK % (4 * BLOCK) == 0'

!a = memref<${M}x${K}xf32>
!b = memref<${K}x${N}xf32>
!c = memref<${M}x${N}xf32>
// A is staged transposed. The padding keeps the transposing stores free of bank conflicts.
!a_stages = memref<2x${BK}x${BM + 4}xf32, #gpu.address_space<workgroup>>
!b_stages = memref<2x${BK}x${BN}xf32, #gpu.address_space<workgroup>>
!next = memref<${A_STEPS + B_STEPS}x4xf32, #gpu.address_space<private>>
!operands = memref<2x${TM + TN}xf32, #gpu.address_space<private>>
!sums = memref<${TM}x${TN}xf32, #gpu.address_space<private>>
!patch = vector<${TM}x${TN}xf32>

// The four floats of each slice that an invocation moves at a step.
#a_row = affine_map<(id, step) -> ((step * ${BLOCK} + id) floordiv ${BK / 4})>
#a_col = affine_map<(id, step) -> (((step * ${BLOCK} + id) mod ${BK / 4}) * 4)>
#b_row = affine_map<(id, step) -> ((step * ${BLOCK} + id) floordiv ${BN / 4})>
#b_col = affine_map<(id, step) -> (((step * ${BLOCK} + id) mod ${BN / 4}) * 4)>
// An invocation's sums are 4x4 patches spread evenly over the tile. Each warp of 32
// covers 4 by 8 neighbouring patches, so that its reads are broadcasts with no bank conflict.
#row = affine_map<(id, i) ->
  (((id floordiv ${4 * BN / TN}) * 4 + (id mod 32) floordiv 8) * 4 + i * ${BM / TM})>
#col = affine_map<(id, j) ->
  ((((id floordiv 32) mod ${BN / TN / 8}) * 8 + id mod 8) * 4 + j * ${BN / TN})>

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
        %v = affine.vector_load %a[%down * ${BM} + %r, %k + %c] : !a, vector<4xf32>
        affine.vector_store %v, %next[%step, 0] : !next, vector<4xf32>
      }
      affine.for %step = 0 to ${B_STEPS} {
        %r = affine.apply #b_row(%id, %step)
        %c = affine.apply #b_col(%id, %step)
        %v = affine.vector_load %b[%k + %r, %across * ${BN} + %c] : !b, vector<4xf32>
        affine.vector_store %v, %next[${A_STEPS} + %step, 0] : !next, vector<4xf32>
      }
      return
    }

    // Moves what was fetched into a stage.
    func.func @stage(%next: !next, %stage: index, %as: !a_stages, %bs: !b_stages) {
      %id = gpu.thread_id x
      affine.for %step = 0 to ${A_STEPS} {
        %r = affine.apply #a_row(%id, %step)
        %c = affine.apply #a_col(%id, %step)
        affine.for %e = 0 to 4 {
          %v = affine.load %next[%step, %e] : !next
          affine.store %v, %as[%stage, %c + %e, %r] : !a_stages
        }
      }
      affine.for %step = 0 to ${B_STEPS} {
        %r = affine.apply #b_row(%id, %step)
        %c = affine.apply #b_col(%id, %step)
        %v = affine.vector_load %next[${A_STEPS} + %step, 0] : !next, vector<4xf32>
        affine.vector_store %v, %bs[%stage, %r, %c] : !b_stages, vector<4xf32>
      }
      return
    }

    // Reads this invocation's column of A and row of B, at depth k of a stage, into registers.
    func.func @read(%stage: index, %k: index, %as: !a_stages, %bs: !b_stages, %operands: !operands) {
      %id = gpu.thread_id x
      affine.for %i = 0 to ${TM} step 4 {
        %r = affine.apply #row(%id, %i)
        %v = affine.vector_load %as[%stage, %k, %r] : !a_stages, vector<4xf32>
        affine.vector_store %v, %operands[%k mod 2, %i] : !operands, vector<4xf32>
      }
      affine.for %j = 0 to ${TN} step 4 {
        %c = affine.apply #col(%id, %j)
        %v = affine.vector_load %bs[%stage, %k, %c] : !b_stages, vector<4xf32>
        affine.vector_store %v, %operands[%k mod 2, ${TM} + %j] : !operands, vector<4xf32>
      }
      return
    }

    // Adds the outer product of the operands of depth k to the sums.
    func.func @multiply(%k: index, %operands: !operands, %sums: !sums) {
      %c0 = arith.constant 0 : index
      %column = affine.vector_load %operands[%k mod 2, 0] : !operands, vector<${TM}xf32>
      %row = affine.vector_load %operands[%k mod 2, ${TM}] : !operands, vector<${TN}xf32>
      %old = vector.load %sums[%c0, %c0] : !sums, !patch
      %new = vector.outerproduct %column, %row, %old : vector<${TM}xf32>, vector<${TN}xf32>
      vector.store %new, %sums[%c0, %c0] : !sums, !patch
      return
    }

    // Multiplies the slices in a stage, and moves the next into the other. The last product
    // follows the barrier, where it covers the wait for the next slices' first operands.
    func.func @advance(%a: !a, %b: !b, %slice: index, %stage: index, %as: !a_stages, %bs: !b_stages,
                       %next: !next, %operands: !operands, %sums: !sums) {
      %c0 = arith.constant 0 : index
      %last = arith.constant ${BK - 1} : index
      affine.for %k = 0 to ${BK - 1} {
        %deeper = affine.apply affine_map<(k) -> (k + 1)>(%k)
        func.call @read(%stage, %deeper, %as, %bs, %operands) : (index, index, !a_stages, !b_stages, !operands) -> ()
        func.call @multiply(%k, %operands, %sums) : (index, !operands, !sums) -> ()
      }
      %other = affine.apply affine_map<(stage) -> (1 - stage)>(%stage)
      func.call @stage(%next, %other, %as, %bs) : (!next, index, !a_stages, !b_stages) -> ()
      gpu.barrier
      func.call @read(%other, %c0, %as, %bs, %operands) : (index, index, !a_stages, !b_stages, !operands) -> ()
      // Past the end, the last slices are fetched again, which saves a branch.
      %ahead = affine.min affine_map<(slice) -> ((slice + 2) * ${BK}, ${K - BK})>(%slice)
      func.call @fetch(%a, %b, %ahead, %next) : (!a, !b, index, !next) -> ()
      func.call @multiply(%last, %operands, %sums) : (index, !operands, !sums) -> ()
      return
    }

    gpu.func @sgemm(%a: !a, %b: !b, %c: !c)
        workgroup(%as: !a_stages, %bs: !b_stages) private(%next: !next, %operands: !operands, %sums: !sums) kernel {
      %id = gpu.thread_id x
      %across = gpu.block_id x
      %down = gpu.block_id y
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %second = arith.constant ${min(BK, K - BK)} : index
      %zeros = arith.constant dense<0.0> : !patch
      vector.store %zeros, %sums[%c0, %c0] : !sums, !patch
      func.call @fetch(%a, %b, %c0, %next) : (!a, !b, index, !next) -> ()
      func.call @stage(%next, %c0, %as, %bs) : (!next, index, !a_stages, !b_stages) -> ()
      gpu.barrier
      func.call @read(%c0, %c0, %as, %bs, %operands) : (index, index, !a_stages, !b_stages, !operands) -> ()
      func.call @fetch(%a, %b, %second, %next) : (!a, !b, index, !next) -> ()
      // Two slices at a time, so that each stage's addresses are constants. The second loop takes an odd one.
      affine.for %even = 0 to ${K / BK - 1} step 2 {
        %odd = arith.addi %even, %c1 : index
        func.call @advance(%a, %b, %even, %c0, %as, %bs, %next, %operands, %sums)
          : (!a, !b, index, index, !a_stages, !b_stages, !next, !operands, !sums) -> ()
        func.call @advance(%a, %b, %odd, %c1, %as, %bs, %next, %operands, %sums)
          : (!a, !b, index, index, !a_stages, !b_stages, !next, !operands, !sums) -> ()
      }
      affine.for %slice = ${K / BK / 2 * 2} to ${K / BK} {
        func.call @advance(%a, %b, %slice, %c0, %as, %bs, %next, %operands, %sums)
          : (!a, !b, index, index, !a_stages, !b_stages, !next, !operands, !sums) -> ()
      }
      affine.for %i = 0 to ${TM} step 4 {
        affine.for %j = 0 to ${TN} step 4 {
          %r = affine.apply #row(%id, %i)
          %col = affine.apply #col(%id, %j)
          affine.for %e = 0 to 4 {
            %v = affine.vector_load %sums[%i + %e, %j] : !sums, vector<4xf32>
            affine.vector_store %v, %c[%down * ${BM} + %r + %e, %across * ${BN} + %col] : !c, vector<4xf32>
          }
        }
      }
      gpu.return
    }
  }
}
