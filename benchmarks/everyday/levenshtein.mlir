// The edit distance of each word of 16 bytes from one text of 96, with a row of the table in a private array.
// vkrun: -D N=1048576 --small N=256 --grid ${N / 256} --block 256 --arg words=97..122 --arg text=97..122
!words = memref<${N}x16xi8>
!row = memref<16xi32, #gpu.address_space<private>>
gpu.module @kernels {
  gpu.func @levenshtein(%words: !words, %text: memref<96xi8>, %y: memref<${N}xi32>) private(%row: !row) kernel {
    %i = gpu.global_id x
    %one = arith.constant 1 : i32
    affine.for %j = 0 to 16 {
      %place = arith.index_cast %j : index to i32
      %length = arith.addi %place, %one : i32
      affine.store %length, %row[%j] : !row
    }
    affine.for %k = 0 to 96 {
      %letter = affine.load %text[%k] : memref<96xi8>
      %corner = arith.index_cast %k : index to i32
      %edge = arith.addi %corner, %one : i32
      %r:2 = affine.for %j = 0 to 16 iter_args(%diagonal = %corner, %left = %edge) -> (i32, i32) {
        %own = memref.load %words[%i, %j] : !words
        %above = affine.load %row[%j] : !row
        %differs = arith.cmpi ne, %own, %letter : i8
        %cost = arith.extui %differs : i1 to i32
        %replaced = arith.addi %diagonal, %cost : i32
        %nearer = arith.minui %above, %left : i32
        %skipped = arith.addi %nearer, %one : i32
        %distance = arith.minui %replaced, %skipped : i32
        affine.store %distance, %row[%j] : !row
        affine.yield %above, %distance : i32, i32
      }
    }
    %last = affine.load %row[15] : !row
    memref.store %last, %y[%i] : memref<${N}xi32>
    gpu.return
  }
}
