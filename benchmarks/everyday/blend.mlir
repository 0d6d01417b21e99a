// Lays 32 tints over pixels of four bytes: scales by an opacity out of 255, adds a signed offset and saturates.
// vkrun: -D N=4194304 --small N=1024 --grid ${N / 256} --block 256 --arg x=wide --arg opacity=192..255 --arg tint=-40..70
!image = memref<${N * 4}xi8>
gpu.module @kernels {
  gpu.func @blend(%x: !image, %opacity: memref<32xi32>, %tint: memref<128xi32>, %y: !image) kernel {
    %i = gpu.global_id x
    %black = arith.constant dense<0> : vector<4xi32>
    %half = arith.constant dense<127> : vector<4xi32>
    %white = arith.constant dense<255> : vector<4xi32>
    %bytes = affine.vector_load %x[%i * 4] : !image, vector<4xi8>
    %start = arith.extui %bytes : vector<4xi8> to vector<4xi32>
    %end = affine.for %k = 0 to 32 iter_args(%pixel = %start) -> vector<4xi32> {
      %alpha = affine.load %opacity[%k] : memref<32xi32>
      %offset = affine.vector_load %tint[%k * 4] : memref<128xi32>, vector<4xi32>
      %alphas = vector.broadcast %alpha : i32 to vector<4xi32>
      %product = arith.muli %pixel, %alphas : vector<4xi32>
      %rounded = arith.addi %product, %half : vector<4xi32>
      %scaled = arith.divui %rounded, %white : vector<4xi32>
      %sum = arith.addi %scaled, %offset : vector<4xi32>
      %raised = arith.maxsi %sum, %black : vector<4xi32>
      %next = arith.minsi %raised, %white : vector<4xi32>
      affine.yield %next : vector<4xi32>
    }
    %result = arith.trunci %end : vector<4xi32> to vector<4xi8>
    affine.vector_store %result, %y[%i * 4] : !image, vector<4xi8>
    gpu.return
  }
}
