// Fused attention on cooperative matrices: O = softmax(Q K^T / sqrt(D)) V, from f16 into f32.
//
// A workgroup takes BLOCK queries of one head, a subgroup 32 of them, and goes through
// the keys BK at a time, so the scores never reach a buffer. The softmax runs online:
// each invocation keeps one query's largest score and sum of weights so far, and the
// output is scaled down whenever the largest grows.
//
// A cooperative matrix (a tensor core fragment) has an opaque layout, so scores and weights
// pass between matrices and invocations through workgroup memory, PART keys at a time. Where
// vkrun has probed the device's layout they stay in registers, and two barriers are left of each step.
//
// vkrun: -D HEADS=64 -D SEQ=4096 -D D=64 -D BLOCK=128 -D BK=${D > 128 ? 16 : D > 64 ? 32 : 64} -D PART=16
// vkrun: --small HEADS=2 --small SEQ=128 --small BLOCK=32 --small BK=32
// vkrun: --grid ${SEQ / BLOCK}x${HEADS} --block ${BLOCK} --subgroup-size 32 -D STEPS=${BK * D / 8 / BLOCK} -D PARTS=${BK / PART}
// vkrun: --require 'SEQ % BLOCK == 0 && SEQ % BK == 0'
// vkrun: --require 'BLOCK % 32 == 0 && BK % PART == 0 && PART % 16 == 0 && D % 16 == 0 && BK * D % (8 * BLOCK) == 0'

!in = memref<${HEADS}x${SEQ}x${D}xf16>
!out = memref<${HEADS}x${SEQ}x${D}xf32>
// Padding the rows of each array avoids bank conflicts. Scores and weights take turns in the scratch memory.
!slice = memref<${BK}x${D + 8}xf16, #gpu.address_space<workgroup>>
!scratch = memref<${BLOCK * (PART + 4) * 4}xi8, #gpu.address_space<workgroup>>
!scores = memref<${BLOCK}x${PART + 4}xf32, #gpu.address_space<workgroup>>
!weights = memref<${BLOCK}x${PART + 8}xf16, #gpu.address_space<workgroup>>
!factors = memref<${BLOCK}xf32, #gpu.address_space<workgroup>>
!next = memref<${STEPS}x8xf16, #gpu.address_space<private>>
!q = !gpu.mma_matrix<32x${D}xf16, "AOp">
!kt = !gpu.mma_matrix<${D}x${PART}xf16, "BOp">
!s = !gpu.mma_matrix<32x${PART}xf32, "COp">
!p = !gpu.mma_matrix<32x${PART}xf16, "AOp">
!v = !gpu.mma_matrix<${PART}x${D}xf16, "BOp">
!o = !gpu.mma_matrix<32x${D}xf32, "COp">
!row = vector<${BK}xf32>
!parts = vector<${PARTS}x${PART}xf32>

// The eight halves of a slice that an invocation moves at a step.
#key = affine_map<(id, step) -> ((step * ${BLOCK} + id) floordiv ${D / 8})>
#feature = affine_map<(id, step) -> (((step * ${BLOCK} + id) mod ${D / 8}) * 8)>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    // Reads this invocation's part of the BK rows from `first` into registers.
    func.func @fetch(%from: !in, %first: index, %next: !next) {
      %id = gpu.thread_id x
      %head = gpu.block_id y
      affine.for %step = 0 to ${STEPS} {
        %r = affine.apply #key(%id, %step)
        %c = affine.apply #feature(%id, %step)
        %v = affine.vector_load %from[%head, %first + %r, %c] : !in, vector<8xf16>
        affine.vector_store %v, %next[%step, 0] : !next, vector<8xf16>
      }
      return
    }

    // Moves what was fetched into workgroup memory.
    func.func @stage(%next: !next, %slice: !slice) {
      %id = gpu.thread_id x
      affine.for %step = 0 to ${STEPS} {
        %r = affine.apply #key(%id, %step)
        %c = affine.apply #feature(%id, %step)
        %v = affine.vector_load %next[%step, 0] : !next, vector<8xf16>
        affine.vector_store %v, %slice[%r, %c] : !slice, vector<8xf16>
      }
      return
    }

    // Multiplies each row by its query's factor: with a stride of 0, every column is the same.
    func.func @scale_rows(%o: !o, %factor: f32, %factors: !factors, %row: index) -> !o {
      %id = gpu.thread_id x
      memref.store %factor, %factors[%id] : !factors
      gpu.barrier
      %by = gpu.subgroup_mma_load_matrix %factors[%row] {leadDimension = 0 : index, transpose} : !factors -> !o
      %scaled = gpu.subgroup_mma_elementwise mulf %o, %by : (!o, !o) -> !o
      return %scaled : !o
    }

    // Returns the scores of this invocation's query.
    func.func @score(%mq: !q, %keys: !slice, %scratch: !scratch, %row: index) -> !row {
      %id = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %zero = arith.constant 0.0 : f32
      %zeros = gpu.subgroup_mma_constant_matrix %zero : !s
      %none = vector.broadcast %zero : f32 to !parts
      %scores = memref.view %scratch[%c0][] : !scratch to !scores
      %parts = affine.for %i = 0 to ${PARTS} iter_args(%before = %none) -> !parts {
        %key = affine.apply affine_map<(i) -> (i * ${PART})>(%i)
        %mk = gpu.subgroup_mma_load_matrix %keys[%key, %c0] {leadDimension = ${D + 8} : index, transpose} : !slice -> !kt
        %ms = gpu.subgroup_mma_compute %mq, %mk, %zeros : !q, !kt -> !s
        gpu.subgroup_mma_store_matrix %ms, %scores[%row, %c0] {leadDimension = ${PART + 4} : index} : !s, !scores
        gpu.barrier
        %part = vector.load %scores[%id, %c0] : !scores, vector<${PART}xf32>
        %after = vector.insert %part, %before[%i] : vector<${PART}xf32> into !parts
        gpu.barrier
        affine.yield %after : !parts
      }
      %s = vector.shape_cast %parts : !parts to !row
      return %s : !row
    }

    // Adds the values to the output, by the weights that each invocation has for its query.
    func.func @weigh(%e: !row, %values: !slice, %output: !o, %scratch: !scratch, %row: index) -> !o {
      %id = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %parts = vector.shape_cast %e : !row to !parts
      %weights = memref.view %scratch[%c0][] : !scratch to !weights
      %sum = affine.for %i = 0 to ${PARTS} iter_args(%before = %output) -> !o {
        %key = affine.apply affine_map<(i) -> (i * ${PART})>(%i)
        %part = vector.extract %parts[%i] : vector<${PART}xf32> from !parts
        %halves = arith.truncf %part : vector<${PART}xf32> to vector<${PART}xf16>
        vector.store %halves, %weights[%id, %c0] : !weights, vector<${PART}xf16>
        gpu.barrier
        %mp = gpu.subgroup_mma_load_matrix %weights[%row, %c0] {leadDimension = ${PART + 8} : index} : !weights -> !p
        %mv = gpu.subgroup_mma_load_matrix %values[%key, %c0] {leadDimension = ${D + 8} : index} : !slice -> !v
        %after = gpu.subgroup_mma_compute %mp, %mv, %before : !p, !v -> !o
        gpu.barrier
        affine.yield %after : !o
      }
      return %sum : !o
    }

    gpu.func @attention(%q: !in, %k: !in, %v: !in, %o: !out)
        workgroup(%keys: !slice, %values: !slice, %scratch: !scratch, %factors: !factors)
        private(%next_keys: !next, %next_values: !next) kernel {
      %id = gpu.thread_id x
      %subgroup = gpu.subgroup_id : index
      %group = gpu.block_id x
      %head = gpu.block_id y
      %row = affine.apply affine_map<(subgroup) -> (subgroup * 32)>(%subgroup)
      %query = affine.apply affine_map<(group, row) -> (group * ${BLOCK} + row)>(%group, %row)
      %c0 = arith.constant 0 : index
      %seq = arith.constant ${SEQ} : index
      %bk = arith.constant ${BK} : index
      %zero = arith.constant 0.0 : f32
      %one = arith.constant 1.0 : f32
      %lowest = arith.constant -1.0e30 : f32
      // exp(s / sqrt(D)) is exp2(s * scale).
      %depth = arith.constant ${D}.0 : f32
      %log2e = arith.constant 1.44269504 : f32
      %root = math.rsqrt %depth : f32
      %scale = arith.mulf %root, %log2e : f32
      %scales = vector.broadcast %scale : f32 to !row
      %no_output = gpu.subgroup_mma_constant_matrix %zero : !o
      %mq = gpu.subgroup_mma_load_matrix %q[%head, %query, %c0] {leadDimension = ${D} : index} : !in -> !q

      func.call @fetch(%k, %c0, %next_keys) : (!in, index, !next) -> ()
      func.call @stage(%next_keys, %keys) : (!next, !slice) -> ()
      gpu.barrier
      %output, %largest, %total = scf.for %first = %c0 to %seq step %bk
          iter_args(%acc = %no_output, %max = %lowest, %sum = %zero) -> (!o, f32, f32) {
        // The last iteration fetches its own keys again, which saves a branch.
        %ahead = affine.min affine_map<(first) -> (first + ${BK}, ${SEQ - BK})>(%first)
        func.call @fetch(%k, %ahead, %next_keys) : (!in, index, !next) -> ()
        func.call @fetch(%v, %first, %next_values) : (!in, index, !next) -> ()
        %s = func.call @score(%mq, %keys, %scratch, %row) : (!q, !slice, !scratch, index) -> !row
        func.call @stage(%next_keys, %keys) : (!next, !slice) -> ()
        func.call @stage(%next_values, %values) : (!next, !slice) -> ()

        %top = vector.reduction <maxnumf>, %s fastmath<nnan, nsz> : !row into f32
        %scaled_top = arith.mulf %top, %scale : f32
        %new_max = arith.maxnumf %max, %scaled_top : f32
        %shift = arith.negf %new_max : f32
        %shifts = vector.broadcast %shift : f32 to !row
        %exponents = vector.fma %s, %scales, %shifts : !row
        %e = math.exp2 %exponents : !row
        %drop = arith.subf %max, %new_max : f32
        %factor = math.exp2 %drop : f32


        %kept = func.call @scale_rows(%acc, %factor, %factors, %row) : (!o, f32, !factors, index) -> !o
        %new_acc = func.call @weigh(%e, %values, %kept, %scratch, %row) : (!row, !slice, !o, !scratch, index) -> !o
        %added = vector.reduction <add>, %e fastmath<reassoc> : !row into f32
        %new_sum = math.fma %sum, %factor, %added : f32
        scf.yield %new_acc, %new_max, %new_sum : !o, f32, f32
      } {loop_annotation = #llvm.loop_annotation<unroll = <disable = true>>}

      %inverse = arith.divf %one, %total : f32
      %result = func.call @scale_rows(%output, %inverse, %factors, %row) : (!o, f32, !factors, index) -> !o
      gpu.subgroup_mma_store_matrix %result, %o[%head, %query, %c0] {leadDimension = ${D} : index} : !o, !out
      gpu.return
    }
  }
}
