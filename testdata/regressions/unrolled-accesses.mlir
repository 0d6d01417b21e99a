// With both loops unrolled, lavapipe takes minutes to compile this kernel.
// vkrun: --grid 1 --block 2 --rounds 2
gpu.module @kernels {
  gpu.func @running(%a: memref<2x64x18xi32>, %b: memref<18x2x64xi32>, %c: memref<64x2x18xi32>, %sums: memref<2x19xi32>) kernel {
    %id = gpu.thread_id x
    affine.for %i = 0 to 18 {
      affine.for %j = 0 to 64 {
        %old = affine.load %sums[symbol(%id), %i] : memref<2x19xi32>
        %x = affine.load %a[symbol(%id), %j, %i] : memref<2x64x18xi32>
        %y = affine.load %b[%i, symbol(%id), %j] : memref<18x2x64xi32>
        %z = affine.load %c[%j, symbol(%id), %i] : memref<64x2x18xi32>
        %product = arith.muli %x, %y : i32
        %term = arith.xori %product, %z : i32
        %new = arith.ori %old, %term : i32
        affine.store %new, %sums[symbol(%id), %i + 1] : memref<2x19xi32>
      }
    }
    gpu.return
  }
}
