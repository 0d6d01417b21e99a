// A matrix of 4-bit weights times a vector, a row for each invocation. Each word has eight weights and a scale.
// vkrun: -D N=262144 --small N=512 --grid ${N / 256} --block 256 --arg w=wide
!words = memref<64x${N}xi32>
!scales = memref<64x${N}xf16>
gpu.module @kernels {
  gpu.func @dequant4(%w: !words, %scales: !scales, %x: memref<512xf32>, %y: memref<${N}xf32>) kernel {
    %i = gpu.global_id x
    %zero = arith.constant 0.0 : f32
    %four = arith.constant 4 : i32
    %middle = arith.constant 8 : i32
    %mask = arith.constant 15 : i32
    %total = affine.for %k = 0 to 64 iter_args(%sum = %zero) -> f32 {
      %word = memref.load %w[%k, %i] : !words
      %group = affine.for %j = 0 to 8 iter_args(%partial = %zero) -> f32 {
        %place = arith.index_cast %j : index to i32
        %shift = arith.muli %place, %four : i32
        %shifted = arith.shrui %word, %shift : i32
        %nibble = arith.andi %shifted, %mask : i32
        %centred = arith.subi %nibble, %middle : i32
        %weight = arith.sitofp %centred : i32 to f32
        %input = affine.load %x[%k * 8 + %j] : memref<512xf32>
        %next = math.fma %weight, %input, %partial : f32
        affine.yield %next : f32
      }
      %narrow = memref.load %scales[%k, %i] : !scales
      %scale = arith.extf %narrow : f16 to f32
      %next = math.fma %group, %scale, %sum : f32
      affine.yield %next : f32
    }
    memref.store %total, %y[%i] : memref<${N}xf32>
    gpu.return
  }
}
