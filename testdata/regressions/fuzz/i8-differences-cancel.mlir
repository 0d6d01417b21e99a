// NVIDIA's driver 580 folds three differences to a negation, and moves that past a sign extension.
// vkrun: --grid 1 --block 1
// vkrun: --arg in_i8=1,-27,-1,9,-9,127,6,-84,103,-128,127,-64,2,-29,9,7
// vkrun: --arg out_i32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%in_i8: memref<16xi8>, %out_i32: memref<7x14xi32>) kernel {
      %t0 = arith.constant 8 : index
      %t1 = arith.constant 9 : index
      %v669 = memref.load %in_i8[%t1] : memref<16xi8>
      %v670 = arith.constant 77 : i8
      %v671 = arith.andi %v669, %v670 : i8
      %v672 = arith.constant -127 : i8
      %v673 = arith.cmpi sgt, %v671, %v672 : i8
      %v674 = arith.extsi %v673 : i1 to i8
      %v675 = arith.constant 1 : i8
      %v676 = arith.subi %v675, %v669 : i8
      %v677 = arith.constant 0 : i8
      %v678 = arith.subi %v677, %v676 : i8
      %v679 = arith.subi %v674, %v678 : i8
      %v1019 = arith.extsi %v679 : i8 to i32
      %v1105 = arith.constant 4 : index
      memref.store %v1019, %out_i32[%v1105, %t0] : memref<7x14xi32>
      gpu.return
    }
  }
}
