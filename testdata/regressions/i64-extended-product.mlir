// NVIDIA's driver 580 gets the high half of this kernel's 128-bit product wrong.
// vkrun: --grid 2x1x1 --block 1 --without Int8,Int16,Int64,Float16,StorageBuffer8BitAccess,StorageBuffer16BitAccess,GroupNonUniformArithmetic,GroupNonUniformClustered,GroupNonUniformShuffle,GroupNonUniformShuffleRelative,CooperativeMatrixKHR
// vkrun: --arg out_i32=ones
// vkrun: --arg in_i32=2,1,29,1,-1,268435455,55777,39,1,0,238016395,4096,131072,-1628437816,480342624,2147483647
// vkrun: --arg in_i64=7782107479029945617,-2725558354217548772,796,16,33,1337132896568715578,27007031594,8193,9107217222996275360,-9223372036854775808,39,36028797018963969,29717398715,1,1,2
// vkrun: --arg own217=random
// vkrun: --arg out_f16=ones
// vkrun: --arg s268=-7
// vkrun: --arg out_i64=ones
// vkrun: --arg v340=-1730079
// vkrun: --arg v249=-55777
// vkrun: --arg v173=0
// vkrun: --arg v161=true
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_i32: memref<6x128xi32>, %in_i32: memref<16xi32>, %in_i64: memref<16xi64>, %own217: memref<1024xf32>, %out_f16: memref<1x128xf16>, %s268: i64, %out_i64: memref<1x128xi64>, %v340: i32, %v249: i32, %v173: i32, %v161: i1) kernel {
      %v2 = gpu.global_id x
      %v124 = arith.constant 9 : index
      %v125 = arith.addi %v2, %v124 : index
      %v126 = arith.constant 16 : index
      %v127 = arith.remui %v125, %v126 : index
      %v128 = memref.load %in_i32[%v127] : memref<16xi32>
      %v129 = index.constant 16
      %v130 = arith.addi %v2, %v129 : index
      %v131 = index.constant 16
      %v132 = arith.remui %v130, %v131 : index
      %v133 = memref.load %in_i32[%v132] : memref<16xi32>
      %v134 = arith.constant 0 : i32
      %v135 = arith.cmpi eq, %v133, %v134 : i32
      %v136 = arith.constant 1 : i32
      %v137 = arith.select %v135, %v136, %v133 : i32
      %v138 = arith.constant -2147483648 : i32
      %v139 = arith.cmpi eq, %v128, %v138 : i32
      %v140 = arith.constant -1 : i32
      %v141 = arith.cmpi eq, %v137, %v140 : i32
      %v142 = arith.andi %v139, %v141 : i1
      %v143 = arith.constant 1 : i32
      %v144 = arith.select %v142, %v143, %v137 : i32
      %v145 = arith.remsi %v128, %v144 : i32
      %0 = arith.constant 0 : index
      %v220 = memref.subview %own217[%0][8][1] : memref<1024xf32> to memref<8xf32, strided<[1], offset: ?>>
      %1 = arith.constant 0 : index
      %2 = arith.constant 0.0 : f32
      %v230 = memref.atomic_rmw maximumf %2, %v220[%1] : (f32, memref<8xf32, strided<[1], offset: ?>>) -> f32
      %3 = arith.constant 55777 : i32
      %v246, %v247 = arith.subui_extended %v128, %3 : i32, i1
      %4 = arith.constant false
      scf.if %4 {
        %v265 = arith.constant 2 : index
        %5 = arith.constant 0 : i32
        memref.store %5, %out_i32[%v265, %v2] : memref<6x128xi32>
      } else {
        %v266 = arith.sitofp %v128 : i32 to f16
        %6 = arith.constant 0 : index
        memref.store %v266, %out_f16[%6, %v2] : memref<1x128xf16>
      }
      %7 = arith.constant 0 : index
      %v273 = memref.load %in_i64[%7] : memref<16xi64>
      %v276, %v277 = arith.mulsi_extended %s268, %v273 : i64
      %v278 = arith.minsi %s268, %v273 : i64
      %v296 = arith.cmpi sgt, %v278, %v277 : i64
      %v308 = arith.constant 3 : index
      %8 = arith.constant 0 : i32
      memref.store %8, %out_i32[%v308, %v2] : memref<6x128xi32>
      %v309 = arith.extui %v161 : i1 to i32
      %v312 = arith.extui %v247 : i1 to i32
      %v313 = arith.extsi %v296 : i1 to i32
      %v314 = arith.constant 31 : i32
      %v315 = arith.muli %v145, %v314 : i32
      %v325 = arith.addi %v315, %v309 : i32
      %v328 = arith.addi %v325, %v173 : i32
      %v329 = arith.constant 31 : i32
      %v330 = arith.muli %v328, %v329 : i32
      %v331 = arith.addi %v330, %v128 : i32
      %v334 = arith.addi %v331, %3 : i32
      %v335 = arith.constant 4 : index
      memref.store %v334, %out_i32[%v335, %v2] : memref<6x128xi32>
      %v341 = arith.addi %v340, %v312 : i32
      %v342 = arith.constant 31 : i32
      %v343 = arith.muli %v341, %v342 : i32
      %v344 = arith.addi %v343, %v128 : i32
      %v347 = arith.addi %v344, %v249 : i32
      %v350 = arith.addi %v347, %v313 : i32
      %v351 = arith.constant 5 : index
      memref.store %v350, %out_i32[%v351, %v2] : memref<6x128xi32>
      %v361 = arith.constant 31 : i64
      %v362 = arith.muli %v276, %v361 : i64
      %v363 = arith.addi %v362, %v277 : i64
      %v364 = arith.constant 31 : i64
      %v365 = arith.muli %v363, %v364 : i64
      %9 = arith.constant 0 : index
      memref.store %v365, %out_i64[%9, %v2] : memref<1x128xi64>
      gpu.return
    }
  }
}
