// Multiplies a matrix of 4-bit weights by an f16 vector, with f32 sums: y = A x.
//
// A[i, j] is (q[i, j] - 8) * scales[i, j / GROUP], as in GPTQ's symmetric form. A word of
// `packed` holds eight unsigned q, the first in its lowest bits.
//
// A workgroup takes BATCH rows at once, so that each piece of x that it reads serves
// them all. An invocation reads WIDTH weights of each, and scales only their sum.
//
// vkrun: -D ROWS=16384 -D COLS=32768 -D GROUP=128 -D BLOCK=128 -D BATCH=8 -D WIDTH=32
// vkrun: --small ROWS=37 --small COLS=4480
// vkrun: --grid ${ceildiv(ROWS, BATCH)} --block ${BLOCK}
// vkrun: --require 'COLS % GROUP == 0 && GROUP % WIDTH == 0 && WIDTH % 8 == 0'
// vkrun: --require 'BLOCK % 8 == 0 && BATCH <= BLOCK'

!packed = memref<${ROWS}x${COLS / 8}xi32>
!scales = memref<${ROWS}x${COLS / GROUP}xf16>
!x = memref<${COLS}xf16>
!y = memref<${ROWS}xf16>
!sums = vector<${BATCH}xf32>
!words = vector<${BATCH}x${WIDTH / 8}xi32>
!halves = vector<${BATCH}xf16>
!floats = vector<${BATCH}x${WIDTH}xf32>
// Padding the rows avoids bank conflicts.
!parts = memref<${BATCH}x${BLOCK + 4}xf32, #gpu.address_space<workgroup>>
#matvec = {
  indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>],
  iterator_types = ["parallel", "reduction"]
}

module attributes {gpu.container_module} {
  gpu.module @kernels {
    // Reads each row's weights from a column on, and their scale.
    func.func @fetch(%packed: !packed, %scales: !scales, %first: index, %col: index) -> (!words, !halves) {
      %no_words = arith.constant dense<0> : !words
      %no_halves = arith.constant dense<0.0> : !halves
      %all:2 = affine.for %r = 0 to ${BATCH} iter_args(%words = %no_words, %halves = %no_halves) -> (!words, !halves) {
        // Past the last row, the last is read again and not stored.
        %row = affine.min affine_map<(first, r) -> (first + r, ${ROWS - 1})>(%first, %r)
        %word = affine.apply affine_map<(col) -> (col floordiv 8)>(%col)
        %group = affine.apply affine_map<(col) -> (col floordiv ${GROUP})>(%col)
        %q = vector.load %packed[%row, %word] : !packed, vector<${WIDTH / 8}xi32>
        %scale = memref.load %scales[%row, %group] : !scales
        %more_words = vector.insert %q, %words[%r] : vector<${WIDTH / 8}xi32> into !words
        %more_halves = vector.insert %scale, %halves[%r] : f16 into !halves
        affine.yield %more_words, %more_halves : !words, !halves
      }
      return %all#0, %all#1 : !words, !halves
    }

    gpu.func @gemv4(%packed: !packed, %scales: !scales, %x: !x, %y: !y) workgroup(%parts: !parts) kernel {
      %id = gpu.thread_id x
      %batch = gpu.block_id x
      %first = affine.apply affine_map<(batch) -> (batch * ${BATCH})>(%batch)
      %start = affine.apply affine_map<(id) -> (id * ${WIDTH})>(%id)
      %zeros = arith.constant dense<0.0> : !sums
      %eights = arith.constant dense<8> : vector<${BATCH}x${WIDTH}xi32>
      %sums = affine.for %col = %start to ${COLS} step ${BLOCK * WIDTH} iter_args(%acc = %zeros) -> !sums {
        %words, %halves = func.call @fetch(%packed, %scales, %first, %col) : (!packed, !scales, index, index) -> (!words, !halves)
        %x16 = vector.load %x[%col] : !x, vector<${WIDTH}xf16>
        %x32 = arith.extf %x16 : vector<${WIDTH}xf16> to vector<${WIDTH}xf32>
        %q = vector.bitcast %words : !words to vector<${BATCH}x${WIDTH}xi4>
        %wide = arith.extui %q : vector<${BATCH}x${WIDTH}xi4> to vector<${BATCH}x${WIDTH}xi32>
        %centred = arith.subi %wide, %eights : vector<${BATCH}x${WIDTH}xi32>
        %weights = arith.sitofp %centred : vector<${BATCH}x${WIDTH}xi32> to !floats
        %dots = vector.contract #matvec %weights, %x32, %zeros : !floats, vector<${WIDTH}xf32> into !sums
        %factors = arith.extf %halves : !halves to !sums
        %more = vector.fma %dots, %factors, %acc : !sums
        affine.yield %more : !sums
      } {loop_annotation = #llvm.loop_annotation<unroll = <disable = true>>}
      affine.for %r = 0 to ${BATCH} {
        %mine = vector.extract %sums[%r] : f32 from !sums
        affine.store %mine, %parts[%r, %id] : !parts
      }
      gpu.barrier
      // One invocation for each row adds its parts, which leaves the other subgroups no work.
      affine.if affine_set<(id, first) : (${BATCH - 1} - id >= 0, ${ROWS - 1} - first - id >= 0)>(%id, %first) {
        %none = arith.constant dense<0.0> : vector<8xf32>
        %eight = affine.for %k = 0 to ${BLOCK} step 8 iter_args(%acc = %none) -> vector<8xf32> {
          %part = affine.vector_load %parts[%id, %k] : !parts, vector<8xf32>
          %more = arith.addf %acc, %part : vector<8xf32>
          affine.yield %more : vector<8xf32>
        }
        %sum = vector.reduction <add>, %eight : vector<8xf32> into f32
        %result = arith.truncf %sum : f32 to f16
        affine.store %result, %y[%first + %id] : !y
      }
      gpu.return
    }
  }
}
