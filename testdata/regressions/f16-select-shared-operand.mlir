// NVIDIA's driver 580 computes the two differences as a pair, after the selection has overwritten %sum.
// vkrun: --grid 1 --block 2 --arg in=-0,-0,1,0.5,-2,-1,inf,-inf,-128,-3,-128,1,2.5,-0,0,0
gpu.module @kernels {
  gpu.func @select(%in: memref<2x8xf16>, %out: memref<2xi1>) kernel {
    %i = gpu.thread_id x
    %a = affine.load %in[symbol(%i), 0] : memref<2x8xf16>
    %b = affine.load %in[symbol(%i), 1] : memref<2x8xf16>
    %c = affine.load %in[symbol(%i), 2] : memref<2x8xf16>
    %d = affine.load %in[symbol(%i), 3] : memref<2x8xf16>
    %e = affine.load %in[symbol(%i), 4] : memref<2x8xf16>
    %f = affine.load %in[symbol(%i), 5] : memref<2x8xf16>
    %g = affine.load %in[symbol(%i), 6] : memref<2x8xf16>
    %h = affine.load %in[symbol(%i), 7] : memref<2x8xf16>
    %zero = arith.constant 0.0 : f16
    %sum = arith.addf %a, %b : f16
    %first = arith.subf %sum, %c : f16
    %positive = arith.cmpf ugt, %d, %zero : f16
    %chosen = arith.select %positive, %e, %sum : f16
    %above = arith.cmpf uge, %first, %chosen : f16
    %second = arith.subf %f, %g : f16
    %same = arith.cmpf oeq, %h, %second : f16
    %both = arith.andi %above, %same : i1
    memref.store %both, %out[%i] : memref<2xi1>
    gpu.return
  }
}
