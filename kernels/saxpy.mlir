// Scales and adds, in place: y = alpha x + y.
//
// Each invocation moves four adjacent floats, which is one 128-bit access to each
// buffer. The transfers stop at the end of the array, so N may be anything.
//
// vkrun: -D N=67108864 -D BLOCK=256 --small N=100003
// vkrun: --grid ${ceildiv(N, 4 * BLOCK)} --block ${BLOCK} --arg alpha=2.5

!array = memref<${N}xf32>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @saxpy(%alpha: f32, %x: !array, %y: !array) kernel {
      %id = gpu.global_id x
      %i = affine.apply affine_map<(id) -> (id * 4)>(%id)
      %pad = arith.constant 0.0 : f32
      %scale = vector.broadcast %alpha : f32 to vector<4xf32>
      %vx = vector.transfer_read %x[%i], %pad : !array, vector<4xf32>
      %vy = vector.transfer_read %y[%i], %pad : !array, vector<4xf32>
      %sum = vector.fma %scale, %vx, %vy : vector<4xf32>
      vector.transfer_write %sum, %y[%i] : vector<4xf32>, !array
      gpu.return
    }
  }
}
