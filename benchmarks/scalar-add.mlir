// An add with one float for each invocation, as most tests write it, for -O2 to reshape.
//
// vkrun: -D N=67108864 -D BLOCK=1 --small N=65536 --grid ${N / BLOCK} --block ${BLOCK}

!array = memref<${N}xf32>

gpu.module @kernels {
  gpu.func @add(%a: !array, %b: !array, %c: !array) kernel {
    %i = gpu.global_id x
    %va = memref.load %a[%i] : !array
    %vb = memref.load %b[%i] : !array
    %sum = arith.addf %va, %vb : f32
    memref.store %sum, %c[%i] : !array
    gpu.return
  }
}
