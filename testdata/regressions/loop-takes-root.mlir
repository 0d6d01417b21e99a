// SwiftShader takes this loop to change nothing.
// vkrun: --grid 1 --block 1 --arg n=2 --expect out=2
gpu.module @kernels {
  gpu.func @roots(%n: index, %out: memref<f32>) kernel {
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %start = arith.constant 16.0 : f32
    %root = scf.for %i = %zero to %n step %one iter_args(%x = %start) -> f32 {
      %y = math.sqrt %x fastmath<fast> : f32
      scf.yield %y : f32
    }
    memref.store %root, %out[] : memref<f32>
    gpu.return
  }
}
