// The twin of mix.hip. One device function reads through a global and a shared pointer.
gpu.module @kernels {
  memref.global "private" constant @table : memref<4xf32> = dense<[1.0, 2.0, 3.0, 4.0]>

  func.func @at(%p: memref<?xf32>, %i: index) -> f32 {
    %x = memref.load %p[%i] : memref<?xf32>
    return %x : f32
  }

  gpu.func @mix(%out: !llvm.ptr, %n: i32, %in: memref<64xf32>, %scale: f32, %i: index, %c: i8, %h: i16, %d: f64)
      workgroup(%tile: memref<64xf32, 3>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %global = memref.cast %in : memref<64xf32> to memref<?xf32>
    %x = func.call @at(%global, %i) : (memref<?xf32>, index) -> f32
    %scaled = arith.mulf %x, %scale : f32
    %place = arith.index_cast %n : i32 to index
    memref.store %scaled, %tile[%place] : memref<64xf32, 3>

    %generic = memref.memory_space_cast %tile : memref<64xf32, 3> to memref<64xf32>
    %shared = memref.cast %generic : memref<64xf32> to memref<?xf32>
    %y = func.call @at(%shared, %i) : (memref<?xf32>, index) -> f32
    %table = memref.get_global @table : memref<4xf32>
    %weight = memref.load %table[%i] : memref<4xf32>
    %z = arith.mulf %y, %weight : f32
    %to = llvm.getelementptr %out[%n] : (!llvm.ptr, i32) -> !llvm.ptr, f32
    llvm.store %z, %to : f32, !llvm.ptr
    gpu.return
  }
}
