// A kernel as MLIR 16 wrote it. Invocation t makes [t, t, 9, t], and keeps the
// greater of element t and 1.5.
// vkrun: --grid 1

gpu.module @kernels {
  gpu.func @old(%out: memref<4xf32, 1>) private(%scratch: memref<4xf32, 5>) kernel attributes {gpu.known_block_size = array<i32: 4, 1, 1>} {
    %c0 = arith.constant 0 : index
    %two = arith.constant 2 : i32
    %nine = arith.constant 9.0 : f32
    %floor = arith.constant 1.5 : f32
    %t = gpu.thread_id x
    %i = arith.index_cast %t : index to i32
    %x = arith.sitofp %i : i32 to f32
    %splat = vector.splat %x : vector<4xf32>
    %v = vector.insertelement %nine, %splat[%two : i32] : vector<4xf32>
    %own = vector.extractelement %v[%i : i32] : vector<4xf32>
    %kept = arith.maxf %own, %floor : f32
    memref.store %kept, %out[%t] : memref<4xf32, 1>

    vector.store %v, %scratch[%c0] : memref<4xf32, 5>, vector<4xf32>
    %dynamic = memref.cast %scratch : memref<4xf32, 5> to memref<?xf32, 5>
    %square = memref.expand_shape %dynamic [[0, 1]] : memref<?xf32, 5> into memref<?x2xf32, 5>
    %rows = memref.dim %square, %c0 : memref<?x2xf32, 5>
    %first = vector.extract %v[0] : vector<4xf32>
    %least = vector.reduction <minf>, %v : vector<4xf32> into f32
    gpu.printf "%g %g %g %d\n" %kept, %first, %least, %rows : f32, f32, f32, index
    gpu.return
  }
}

// CHECK: 1.5 0 0 2
// CHECK-NEXT: 1.5 1 1 2
// CHECK-NEXT: 9 2 2 2
// CHECK-NEXT: 3 3 3 2
