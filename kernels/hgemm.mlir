// Multiplies f16 matrices into an f32 one, on cooperative matrices: C = A B.
//
// A workgroup makes a BM x BN tile of C, and a subgroup 32 rows of it; vkrun cuts these matrices to the
// shapes of the device's tensor cores. B passes through workgroup memory in slices 64 deep, double-buffered.
//
// No two subgroups share a row of A. Each lane fetches 16 bytes of one, and stores them to the scratch memory as
// the elements that it holds of a matrix on NVIDIA's devices. That reorders the terms of each sum, so the rows
// of B are staged in the same order. The result is right for any layout; where vkrun's probe finds that one,
// A stays in registers, and one barrier is left of each slice.
//
// A slice of a row of A is two chunks of 32. Odd rows fetch the second one first, so that two rows'
// lanes read different halves of their cache lines at once.
//
// vkrun: -D M=4096 -D N=4096 -D K=4096 -D BM=${M % 256 == 0 ? 256 : 128} -D BN=128 -D BAND=8
// vkrun: --small M=128 --small N=192 --small K=128 --small BM=64 --small BN=64
// vkrun: --grid ${N / BN * (M / BM)} --block ${BM} --subgroup-size 32
// vkrun: -D STEPS=${BN * 8 / BM} -D HIGH=${M / BM % BAND == 0 ? BAND : 1}
// vkrun: --require 'M % BM == 0 && N % BN == 0 && K % 64 == 0'
// vkrun: --require 'BM % 32 == 0 && BN % 16 == 0 && BN * 8 % BM == 0'

!a = memref<${M}x${K}xf16>
!b = memref<${K}x${N}xf16>
!c = memref<${M}x${N}xf32>
// Padding the rows of a matrix avoids bank conflicts.
!stages = memref<2x64x${BN + 8}xf16, #gpu.address_space<workgroup>>
!scratch = memref<${BM}x24xf16, #gpu.address_space<workgroup>>
!a_next = memref<2x4x8xf16, #gpu.address_space<private>>
!b_next = memref<${STEPS}x8xf16, #gpu.address_space<private>>
// The product is made transposed, which takes a lane's halves of A in the order that they are fetched.
!a_part = !gpu.mma_matrix<16x32xf16, "BOp">
!b_part = !gpu.mma_matrix<${BN}x16xf16, "AOp">
!sums = !gpu.mma_matrix<${BN}x32xf32, "COp">

// Tiles go down a band of HIGH before going across, so that concurrent workgroups share more of A and B in the cache.
#top = affine_map<(tile) -> (((tile floordiv ${HIGH * N / BN}) * ${HIGH} + tile mod ${HIGH}) * ${BM})>
#left = affine_map<(tile) -> (((tile floordiv ${HIGH}) mod ${N / BN}) * ${BN})>
// The first of an invocation's four rows of A, which are eight apart.
#a_row = affine_map<(id) -> ((id floordiv 32) * 32 + (id mod 32) floordiv 4)>
// The eight halves of a slice of B that an invocation moves at a step.
#b_row = affine_map<(id, step) -> ((step * ${BM} + id) floordiv ${BN / 8})>
#b_col = affine_map<(id, step) -> (((step * ${BM} + id) mod ${BN / 8}) * 8)>
// Of each 32 terms, pair i of lane j's eight becomes pair 4i + j.
#reordered = affine_map<(k) -> ((k floordiv 32) * 32 + ((k mod 8) floordiv 2) * 8 + ((k mod 32) floordiv 8) * 2 + k mod 2)>
#wrapped = affine_map<(depth) -> (depth mod ${K})>
#stage = affine_map<(depth) -> ((depth floordiv 64) mod 2)>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    // Reads this invocation's part of a slice of A into registers. Past the end it reads the
    // first one again, which saves a branch.
    func.func @fetch_a(%a: !a, %top: index, %depth: index, %next: !a_next) {
      %id = gpu.thread_id x
      %k = affine.apply #wrapped(%depth)
      %r = affine.apply #a_row(%id)
      affine.for %turn = 0 to 2 {
        affine.for %i = 0 to 4 {
          %v = affine.vector_load %a[%top + %r + %i * 8, %k + ((%turn + %id floordiv 4) mod 2) * 32 + (%id mod 4) * 8] : !a, vector<8xf16>
          affine.vector_store %v, %next[%turn, %i, 0] : !a_next, vector<8xf16>
        }
      }
      return
    }

    // Makes a matrix of one of the four quarters of what the subgroup has fetched.
    func.func @take_a(%next: !a_next, %quarter: index, %scratch: !scratch) -> !a_part {
      %id = gpu.thread_id x
      %r = affine.apply #a_row(%id)
      %parity = affine.apply affine_map<(id) -> ((id floordiv 4) mod 2)>(%id)
      %odd = arith.index_cast %parity : index to i1
      affine.for %i = 0 to 4 {
        affine.for %pair = 0 to 2 {
          %at = affine.apply affine_map<(quarter, pair) -> ((quarter mod 2) * 4 + pair * 2)>(%quarter, %pair)
          %of_even = affine.vector_load %next[%quarter floordiv 2, %i, %at] : !a_next, vector<2xf16>
          %of_odd = affine.vector_load %next[1 - %quarter floordiv 2, %i, %at] : !a_next, vector<2xf16>
          %even_word = vector.bitcast %of_even : vector<2xf16> to vector<1xi32>
          %odd_word = vector.bitcast %of_odd : vector<2xf16> to vector<1xi32>
          %word = arith.select %odd, %odd_word, %even_word : vector<1xi32>
          %v = vector.bitcast %word : vector<1xi32> to vector<2xf16>
          affine.vector_store %v, %scratch[%r + %i * 8, %pair * 8 + (%id mod 4) * 2] : !scratch, vector<2xf16>
        }
      }
      gpu.barrier
      %subgroup = gpu.subgroup_id : index
      %row = affine.apply affine_map<(subgroup) -> (subgroup * 32)>(%subgroup)
      %c0 = arith.constant 0 : index
      %part = gpu.subgroup_mma_load_matrix %scratch[%row, %c0] {leadDimension = 24 : index, transpose} : !scratch -> !a_part
      gpu.barrier
      return %part : !a_part
    }

    // Likewise for a slice of B.
    func.func @fetch_b(%b: !b, %left: index, %depth: index, %next: !b_next) {
      %id = gpu.thread_id x
      %k = affine.apply #wrapped(%depth)
      affine.for %step = 0 to ${STEPS} {
        %r = affine.apply #b_row(%id, %step)
        %c = affine.apply #b_col(%id, %step)
        %v = affine.vector_load %b[%k + %r, %left + %c] : !b, vector<8xf16>
        affine.vector_store %v, %next[%step, 0] : !b_next, vector<8xf16>
      }
      return
    }

    // Moves the slice of B that was fetched for a depth into workgroup memory.
    func.func @stage_b(%next: !b_next, %depth: index, %stages: !stages) {
      %id = gpu.thread_id x
      %stage = affine.apply #stage(%depth)
      affine.for %step = 0 to ${STEPS} {
        %k = affine.apply #b_row(%id, %step)
        %r = affine.apply #reordered(%k)
        %c = affine.apply #b_col(%id, %step)
        %v = affine.vector_load %next[%step, 0] : !b_next, vector<8xf16>
        affine.vector_store %v, %stages[%stage, %r, %c] : !stages, vector<8xf16>
      }
      return
    }

    // Returns 16 rows of the slice of B at a depth.
    func.func @take_b(%stages: !stages, %depth: index, %row: index) -> !b_part {
      %stage = affine.apply #stage(%depth)
      %c0 = arith.constant 0 : index
      %part = gpu.subgroup_mma_load_matrix %stages[%stage, %row, %c0] {leadDimension = ${BN + 8} : index, transpose} : !stages -> !b_part
      return %part : !b_part
    }

    gpu.func @hgemm(%a: !a, %b: !b, %c: !c)
        workgroup(%stages: !stages, %scratch: !scratch) // -D BN=64 fits these in 32 KiB.
        private(%a_next: !a_next, %b_next: !b_next) kernel {
      %tile = gpu.block_id x
      %top = affine.apply #top(%tile)
      %left = affine.apply #left(%tile)
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c3 = arith.constant 3 : index
      %c16 = arith.constant 16 : index
      %c32 = arith.constant 32 : index
      %c48 = arith.constant 48 : index
      %zero = arith.constant 0.0 : f32
      %zeros = gpu.subgroup_mma_constant_matrix %zero : !sums
      func.call @fetch_b(%b, %left, %c0, %b_next) : (!b, index, index, !b_next) -> ()
      func.call @fetch_a(%a, %top, %c0, %a_next) : (!a, index, index, !a_next) -> ()
      func.call @stage_b(%b_next, %c0, %stages) : (!b_next, index, !stages) -> ()
      %first_a = func.call @take_a(%a_next, %c2, %scratch) : (!a_next, index, !scratch) -> !a_part
      gpu.barrier
      %first_b = func.call @take_b(%stages, %c0, %c0) : (!stages, index, index) -> !b_part
      // Each step multiplies 16 terms, and reads ahead for the next. The order of these lines was tuned too.
      %sums:3 = affine.for %depth = 0 to ${K} step 64 iter_args(%sum0 = %zeros, %b0 = %first_b, %a2 = %first_a) -> (!sums, !b_part, !a_part) {
        %ahead = affine.apply affine_map<(depth) -> (depth + 64)>(%depth)
        %b1 = func.call @take_b(%stages, %depth, %c16) : (!stages, index, index) -> !b_part
        %a0 = func.call @take_a(%a_next, %c0, %scratch) : (!a_next, index, !scratch) -> !a_part
        %sum1 = gpu.subgroup_mma_compute %b0, %a0, %sum0 : !b_part, !a_part -> !sums
        %b2 = func.call @take_b(%stages, %depth, %c32) : (!stages, index, index) -> !b_part
        %a1 = func.call @take_a(%a_next, %c1, %scratch) : (!a_next, index, !scratch) -> !a_part
        func.call @fetch_b(%b, %left, %ahead, %b_next) : (!b, index, index, !b_next) -> ()
        %sum2 = gpu.subgroup_mma_compute %b1, %a1, %sum1 : !b_part, !a_part -> !sums
        %b3 = func.call @take_b(%stages, %depth, %c48) : (!stages, index, index) -> !b_part
        %a3 = func.call @take_a(%a_next, %c3, %scratch) : (!a_next, index, !scratch) -> !a_part
        func.call @stage_b(%b_next, %ahead, %stages) : (!b_next, index, !stages) -> ()
        %sum3 = gpu.subgroup_mma_compute %b2, %a2, %sum2 : !b_part, !a_part -> !sums
        gpu.barrier
        %next_b = func.call @take_b(%stages, %ahead, %c0) : (!stages, index, index) -> !b_part
        %sum4 = gpu.subgroup_mma_compute %b3, %a3, %sum3 : !b_part, !a_part -> !sums
        func.call @fetch_a(%a, %top, %ahead, %a_next) : (!a, index, index, !a_next) -> ()
        %next_a = func.call @take_a(%a_next, %c2, %scratch) : (!a_next, index, !scratch) -> !a_part
        affine.yield %sum4, %next_b, %next_a : !sums, !b_part, !a_part
      } {loop_annotation = #llvm.loop_annotation<unroll = <disable = true>>}
      %subgroup = gpu.subgroup_id : index
      %i = affine.apply affine_map<(top, subgroup) -> (top + subgroup * 32)>(%top, %subgroup)
      gpu.subgroup_mma_store_matrix %sums#0, %c[%i, %left] {leadDimension = ${N} : index, transpose} : !sums, !c
      gpu.return
    }
  }
}
