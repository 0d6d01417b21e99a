// The twin of ../glsl/copy.comp: the same launch, accesses and arithmetic.
//
// vkrun: -D N=67108864 --small N=65536 --grid ${N / 1024} --block 256

!array = memref<${N}xf32>

gpu.module @twins {
  gpu.func @copy(%a: !array, %unused: memref<4xf32>, %c: !array) kernel {
    %id = gpu.global_id x
    %v = affine.vector_load %a[%id * 4] : !array, vector<4xf32>
    affine.vector_store %v, %c[%id * 4] : !array, vector<4xf32>
    gpu.return
  }
}
