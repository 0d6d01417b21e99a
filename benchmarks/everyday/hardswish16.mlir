// 96 layers of a scale, a shift and the hard swish activation, on eight f16 values for each invocation.
// vkrun: -D N=1048576 --small N=256 --grid ${N / 256} --block 256 --arg x=-4..4 --arg scale=0.5..1 --arg shift=0.25..1
!array = memref<${N * 8}xf16>
!eight = vector<8xf16>
gpu.module @kernels {
  gpu.func @hardswish16(%x: !array, %scale: memref<96x8xf16>, %shift: memref<96x8xf16>, %y: !array) kernel {
    %i = gpu.global_id x
    %zero = arith.constant dense<0.0> : !eight
    %sixth = arith.constant dense<0.1666259765625> : !eight
    %half = arith.constant dense<0.5> : !eight
    %one = arith.constant dense<1.0> : !eight
    %start = affine.vector_load %x[%i * 8] : !array, !eight
    %end = affine.for %k = 0 to 96 iter_args(%v = %start) -> !eight {
      %a = affine.vector_load %scale[%k, 0] : memref<96x8xf16>, !eight
      %b = affine.vector_load %shift[%k, 0] : memref<96x8xf16>, !eight
      %t = vector.fma %v, %a, %b : !eight
      %ramp = vector.fma %t, %sixth, %half : !eight
      %raised = arith.maxnumf %ramp, %zero : !eight
      %gate = arith.minnumf %raised, %one : !eight
      %next = arith.mulf %t, %gate : !eight
      affine.yield %next : !eight
    }
    affine.vector_store %end, %y[%i * 8] : !array, !eight
    gpu.return
  }
}
