// The twin of ../glsl/add.comp: the same launch, accesses and arithmetic.
//
// vkrun: -D N=67108864 --small N=65536 --grid ${N / 1024} --block 256

!array = memref<${N}xf32>

gpu.module @twins {
  gpu.func @add(%a: !array, %b: !array, %c: !array) kernel {
    %id = gpu.global_id x
    %va = affine.vector_load %a[%id * 4] : !array, vector<4xf32>
    %vb = affine.vector_load %b[%id * 4] : !array, vector<4xf32>
    %sum = arith.addf %va, %vb : vector<4xf32>
    affine.vector_store %sum, %c[%id * 4] : !array, vector<4xf32>
    gpu.return
  }
}
