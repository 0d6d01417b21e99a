// Float extrema follow MLIR: NaN wins maximumf and minimumf and loses maxnumf and minnumf.
// The last column tells the zeros apart where the op does.
// vkrun: --grid 1 --block 3x2 --arg in=nan,1,0,2,nan,-0 --arg out=1.5,1.5,-0,1.5,1.5,0,1.5,nan,7,nan,1.5,-7 --print out
gpu.module @kernels {
  gpu.func @atomics_nan(%in: memref<2x3xf32>, %out: memref<4x3xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %t = gpu.thread_id x
    %y = gpu.thread_id y
    %x = memref.load %in[%y, %t] : memref<2x3xf32>
    %0 = memref.atomic_rmw maximumf %x, %out[%c0, %t] : (f32, memref<4x3xf32>) -> f32
    %1 = memref.atomic_rmw minimumf %x, %out[%c1, %t] : (f32, memref<4x3xf32>) -> f32
    %2 = memref.atomic_rmw maxnumf %x, %out[%c2, %t] : (f32, memref<4x3xf32>) -> f32
    %3 = memref.atomic_rmw minnumf %x, %out[%c3, %t] : (f32, memref<4x3xf32>) -> f32
    gpu.return
  }
}

// CHECK: [NaN, NaN, 0]
// CHECK-NEXT: [NaN, NaN, -0]
// CHECK-NEXT: [2, 1, 7]
// CHECK-NEXT: [2, 1, -7]
