// NVIDIA's driver 580 confuses comparisons of the same two conditions.
// vkrun: --grid 1 --block 1
// vkrun: --arg out_i32=ones
// vkrun: --arg in_i1=0,1,1,1,1,0,1,1,1,1,1,1,1,1,1,0
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_i32: memref<7x32xi32>, %in_i1: memref<16xi1>) kernel {
      %0 = arith.constant 0 : index
      %1 = arith.constant 0 : index
      %v163 = memref.load %in_i1[%1] : memref<16xi1>
      %v164 = arith.constant 4 : index
      %v168 = memref.load %in_i1[%v164] : memref<16xi1>
      %v176, %v177 = arith.subui_extended %v163, %v168 : i1, i1
      %v178 = arith.cmpi sge, %v163, %v168 : i1
      %v179 = arith.xori %v163, %v168 : i1
      %v255 = arith.cmpi ugt, %v179, %v177 : i1
      scf.if %v255 {
        %2 = arith.constant 0 : i32
        %3 = arith.constant 0 : index
        memref.store %2, %out_i32[%3, %0] : memref<7x32xi32>
      }
      %v485 = arith.extsi %v178 : i1 to i32
      %v511 = arith.constant 6 : index
      memref.store %v485, %out_i32[%v511, %0] : memref<7x32xi32>
      gpu.return
    }
  }
}
