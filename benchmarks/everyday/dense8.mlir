// A quantized layer, one byte at a time: 32 unsigned inputs, 32 signed weights for each of 64 units, and the best unit's score.
// vkrun: -D N=2097152 --small N=512 --grid ${N / 256} --block 256 --arg x=wide --arg w=wide
!inputs = memref<${N}x32xi8>
gpu.module @kernels {
  gpu.func @dense8(%x: !inputs, %w: memref<64x32xi8>, %y: memref<${N}xi32>) kernel {
    %i = gpu.global_id x
    %zero = arith.constant 0 : i32
    %score = affine.for %unit = 0 to 64 iter_args(%best = %zero) -> i32 {
      %dot = affine.for %k = 0 to 32 iter_args(%sum = %zero) -> i32 {
        %input = memref.load %x[%i, %k] : !inputs
        %weight = memref.load %w[%unit, %k] : memref<64x32xi8>
        %a = arith.extui %input : i8 to i32
        %b = arith.extsi %weight : i8 to i32
        %product = arith.muli %a, %b : i32
        %next = arith.addi %sum, %product : i32
        affine.yield %next : i32
      }
      %better = arith.maxsi %best, %dot : i32
      affine.yield %better : i32
    }
    memref.store %score, %y[%i] : memref<${N}xi32>
    gpu.return
  }
}
