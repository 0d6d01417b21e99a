// Aligned vectors become 128-bit accesses; the dynamic size is a push constant.
gpu.module @kernels {
  gpu.func @add(%a: memref<?xf32>, %b: memref<?xf32>, %sum: memref<?xf32>) kernel
      attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c4 = arith.constant 4 : index
    %id = gpu.global_id x
    %i = arith.muli %id, %c4 : index
    %x = vector.load %a[%i] : memref<?xf32>, vector<4xf32>
    %y = vector.load %b[%i] : memref<?xf32>, vector<4xf32>
    %z = arith.addf %x, %y : vector<4xf32>
    vector.store %z, %sum[%i] : memref<?xf32>, vector<4xf32>
    gpu.return
  }
}
