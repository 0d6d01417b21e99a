// NVIDIA's driver 580 makes 128 of the i8 -(-128).
// vkrun: --grid 1 --block 1
// vkrun: --arg out_i32=ones
// vkrun: --arg v97=-128
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_i32: memref<20x12xi32>, %v97: i8) kernel {
      %t0 = arith.constant 11 : index
      %v76 = arith.constant dense<[0, -1]> : vector<2xi8>
      %v98 = vector.outerproduct %v76, %v97, %v76 {kind = #vector.kind<minsi>} : vector<2xi8>, i8
      %v184 = vector.extract %v98[1] : i8 from vector<2xi8>
      %v185 = arith.extsi %v184 : i8 to i32
      %v186 = arith.constant 6 : index
      memref.store %v185, %out_i32[%v186, %t0] : memref<20x12xi32>
      gpu.return
    }
  }
}
