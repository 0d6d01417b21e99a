// One float for each invocation, as in add.cl.
// vkrun: -D N=1048576 --grid ${N / 256} --block 256

!array = memref<${N}xf32>

gpu.module @kernels {
  gpu.func @add(%a: !array, %b: !array, %c: !array) kernel {
    %i = gpu.global_id x
    %x = memref.load %a[%i] : !array
    %y = memref.load %b[%i] : !array
    %sum = arith.addf %x, %y : f32
    memref.store %sum, %c[%i] : !array
    gpu.return
  }
}
