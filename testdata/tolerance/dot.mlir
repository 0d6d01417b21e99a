// A dot product of 2^20 terms of either sign, summed by invocation, by workgroup
// and then with float atomics.
// vkrun: --grid 32 --block 32 --arg a=-1..1 --arg b=-1..1 --arg out=zeros

!in = memref<1048576xf32>
!out = memref<f32>

gpu.module @kernels {
  gpu.func @dot(%a: !in, %b: !in, %out: !out) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %steps = arith.constant 1024 : index
    %zero = arith.constant 0.0 : f32
    %id = gpu.thread_id x
    %global = gpu.global_id x
    %own = scf.for %k = %c0 to %steps step %c1 iter_args(%sum = %zero) -> f32 {
      %i = affine.apply affine_map<(k, id) -> (k * 1024 + id)>(%k, %global)
      %x = memref.load %a[%i] : !in
      %y = memref.load %b[%i] : !in
      %product = arith.mulf %x, %y : f32
      %next = arith.addf %sum, %product : f32
      scf.yield %next : f32
    }
    %result = gpu.all_reduce add %own uniform {} : (f32) -> f32
    %leader = arith.cmpi eq, %id, %c0 : index
    scf.if %leader {
      %old = memref.atomic_rmw addf %result, %out[] : (f32, !out) -> f32
    }
    gpu.return
  }
}
