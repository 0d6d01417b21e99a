// NVIDIA's driver 580 gets this loop wrong, which shifts its initial value and then its previous counter.
// vkrun: --grid 33 --block 1 --check full
// vkrun: --arg own3=random
// vkrun: --arg in_index=5800789,669254509637378045,1,177285570681379496,21,-7057069453815191612,2,-1,5353729901181878227,3777069270173638086,-9223372036854775808,156817160262667,2,1,185785227203,7070472836638793179
// vkrun: --arg in_f32=0,-0.825353,-0.04362777,-4,0.54388493,-0.34805566,NaN,1.2603159,0.0009210253,-4.486387,-2.0753276,-3.6023555,NaN,-9.007815e-33,2.5,2.0316405
// vkrun: --arg shared_i32=-799832972
// vkrun: --arg out_f32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%own3: memref<264xi32>, %in_index: memref<16xindex>, %in_f32: memref<16xf32>, %shared_i32: memref<2x3xi32>, %out_f32: memref<4x33xf32>) kernel {
      %v2 = gpu.global_id x
      %v4 = index.constant 8
      %v5 = arith.muli %v2, %v4 : index
      %v6 = memref.subview %own3[%v5][8][1] : memref<264xi32> to memref<8xi32, strided<[1], offset: ?>>
      %v19 = arith.constant 67108865 : i32
      %v20 = arith.constant -2147483648 : i32
      %v29 = arith.constant 7 : index
      %v30 = arith.addi %v2, %v29 : index
      %v31 = arith.constant 16 : index
      %v32 = arith.remui %v30, %v31 : index
      %v33 = memref.load %in_f32[%v32] : memref<16xf32>
      %v34 = arith.subf %v33, %v33 : f32
      %v40 = index.constant 16
      %v41 = arith.remui %v2, %v40 : index
      %v42 = memref.load %in_index[%v41] : memref<16xindex>
      %v43 = index.mins %v42, %v42
      %v44 = arith.bitcast %v34 : f32 to f32
      %v45 = memref.subview %v6[3][4][1] : memref<8xi32, strided<[1], offset: ?>> to memref<4xi32, strided<[1], offset: ?>>
      %v46 = arith.constant 3 : index
      %v47 = arith.andi %v43, %v46 : index
      %v49 = memref.generic_atomic_rmw %v45[%v47] : memref<4xi32, strided<[1], offset: ?>> {
      ^bb0(%v48: i32):
        %v50 = arith.addi %v48, %v20 : i32
        memref.atomic_yield %v50 : i32
      }
      %v65 = arith.muli %v49, %v19 : i32
      %v66 = arith.constant 16 : index
      %v67 = arith.remui %v2, %v66 : index
      %v68 = memref.load %in_f32[%v67] : memref<16xf32>
      %v72, %v73 = arith.addui_extended %v65, %v65 : i32, i1
      %v74 = arith.minimumf %v68, %v44 : f32
      %v83 = arith.constant 0 : index
      %v84 = arith.constant 2 : index
      %v85 = memref.atomic_rmw mins %v72, %shared_i32[%v83, %v84] : (i32, memref<2x3xi32>) -> i32
      %v92 = arith.constant 5 : i32
      %v93 = arith.remui %v65, %v92 : i32
      %v94, %v95, %v96 = scf.while (%v86 = %v74, %v87 = %v65, %v88 = %v93) : (f32, i32, i32) -> (f32, i32, i32) {
        %v97 = arith.constant 20 : i32
        %v98 = arith.shrsi %v87, %v97 : i32
        %v99 = arith.uitofp %v98 : i32 to f32
        %v104 = arith.constant 5 : i32
        %v105 = arith.remui %v72, %v104 : i32
        %v108 = arith.constant 1 : index
        %v109 = arith.constant 0 : index
        %v110 = memref.atomic_rmw xori %v105, %shared_i32[%v108, %v109] : (i32, memref<2x3xi32>) -> i32
        %v140 = arith.constant 0 : i32
        %v141 = arith.cmpi sgt, %v88, %v140 : i32
        scf.condition(%v141) %v99, %v98, %v88 : f32, i32, i32
      } do {
      ^bb0(%v89: f32, %v90: i32, %v91: i32):
        %v146 = arith.constant 1 : i32
        %v147 = arith.subi %v91, %v146 : i32
        scf.yield %v89, %v91, %v147 : f32, i32, i32
      }
      %v150 = arith.constant 1 : index
      memref.store %v44, %out_f32[%v150, %v2] : memref<4x33xf32>
      %v154 = index.constant 3
      memref.store %v94, %out_f32[%v154, %v2] : memref<4x33xf32>
      gpu.return
    }
  }
}
