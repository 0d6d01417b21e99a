// Only the second subgroup doubles the matrix, in place. The others pass by the
// barriers that this takes between loads and stores, and must not be lost.
// vkrun: --grid 1 --block 128 --arg m=ones --arg out=zeros --arg n=3 --print out

!matrix = !gpu.mma_matrix<16x16xf32, "COp">

gpu.module @kernels {
  gpu.func @divergent(%m: memref<16x16xf32>, %out: memref<1xi32>, %n: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %one = arith.constant 1 : i32
    %subgroup = gpu.subgroup_id : index
    %second = arith.cmpi eq, %subgroup, %c1 : index
    scf.if %second {
      scf.for %i = %c0 to %n step %c1 {
        %x = gpu.subgroup_mma_load_matrix %m[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf32> -> !matrix
        %y = gpu.subgroup_mma_elementwise addf %x, %x : (!matrix, !matrix) -> !matrix
        gpu.subgroup_mma_store_matrix %y, %m[%c0, %c0] {leadDimension = 16 : index} : !matrix, memref<16x16xf32>
      }
    }
    %before = memref.atomic_rmw addi %one, %out[%c0] : (i32, memref<1xi32>) -> i32
    gpu.return
  }
}

// CHECK: [128]
