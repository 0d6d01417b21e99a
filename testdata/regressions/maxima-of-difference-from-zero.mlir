// A score starts at 0, so its first difference is a negation, which NVIDIA's driver 580 drops under two maxima.
// vkrun: --grid 1 --block 32 --disable unroll --arg cost=5 --arg x=-100 --arg y=-200 --expect out=-5
gpu.module @kernels {
  gpu.func @score(%cost: memref<32xi32>, %x: memref<32xi32>, %y: memref<32xi32>, %out: memref<32xi32>) kernel {
    %i = gpu.thread_id x
    %zero = arith.constant 0 : i32
    %c = memref.load %cost[%i] : memref<32xi32>
    %a = memref.load %x[%i] : memref<32xi32>
    %b = memref.load %y[%i] : memref<32xi32>
    %last = affine.for %k = 0 to 1 iter_args(%score = %zero) -> i32 {
      %less = arith.subi %score, %c : i32
      %better = arith.maxsi %less, %a : i32
      %best = arith.maxsi %better, %b : i32
      affine.yield %best : i32
    }
    memref.store %last, %out[%i] : memref<32xi32>
    gpu.return
  }
}
