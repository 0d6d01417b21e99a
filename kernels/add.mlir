// Adds two arrays: c = a + b.
//
// Each invocation moves four adjacent floats, which is one 128-bit access to each
// buffer. The transfers stop at the end of the array, so N may be anything.
//
// vkrun: -D N=67108864 -D BLOCK=256 --small N=100003
// vkrun: --grid ${ceildiv(N, 4 * BLOCK)} --block ${BLOCK}

!array = memref<${N}xf32>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @add(%a: !array, %b: !array, %c: !array) kernel {
      %id = gpu.global_id x
      %i = affine.apply affine_map<(id) -> (id * 4)>(%id)
      %pad = arith.constant 0.0 : f32
      %va = vector.transfer_read %a[%i], %pad : !array, vector<4xf32>
      %vb = vector.transfer_read %b[%i], %pad : !array, vector<4xf32>
      %sum = arith.addf %va, %vb : vector<4xf32>
      vector.transfer_write %sum, %c[%i] : vector<4xf32>, !array
      gpu.return
    }
  }
}
