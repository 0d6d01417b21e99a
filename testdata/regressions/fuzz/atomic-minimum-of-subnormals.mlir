// A device may compare subnormals as zeros and yet keep one whole, so any of these may be left.
// vkrun: --grid 1 --block 3 --arg bits=1037852,25,1 --arg least=ones
gpu.module @kernels {
  gpu.func @least(%bits: memref<3xi32>, %least: memref<1xf32>) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %word = memref.load %bits[%t] : memref<3xi32>
    %x = arith.bitcast %word : i32 to f32
    %old = memref.atomic_rmw minnumf %x, %least[%c0] : (f32, memref<1xf32>) -> f32
    gpu.return
  }
}
