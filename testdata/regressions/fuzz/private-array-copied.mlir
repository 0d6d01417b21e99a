// NVIDIA's driver 580 crashes on this copy between private arrays.
// vkrun: --grid 1 --block 1
// vkrun: --arg s51=1
// vkrun: --arg out_index=ones
// vkrun: --arg out_i32=ones
module {
  gpu.module @kernels {
    gpu.func @fuzz(%s51: index, %out_index: memref<3x96xindex>, %out_i32: memref<3x96xi32>) private(%v50: memref<8xindex, #gpu.address_space<private>>) kernel {
      %0 = arith.constant 0 : index
      %1 = arith.constant 0 : i32
      %v54 = arith.constant 8 : index
      %v55 = arith.constant 1 : index
      %2 = arith.constant 0 : index
      scf.for %v52 = %2 to %v54 step %v55 {
        memref.store %s51, %v50[%v52] : memref<8xindex, #gpu.address_space<private>>
      }
      %3 = arith.constant 0 : i32
      gpu.printf "%d %x\0A", %1, %3 : i32, i32
      %v75 = memref.alloca() : memref<8xi8>
      %4 = arith.constant 0 : i8
      %5 = arith.constant 0 : index
      memref.store %4, %v75[%5] : memref<8xi8>
      %v90 = arith.constant -128 : i8
      memref.store %v90, %v75[%s51] : memref<8xi8>
      %v94 = memref.expand_shape %v50 [[0, 1]] output_shape [2, 4] : memref<8xindex, #gpu.address_space<private>> into memref<2x4xindex, #gpu.address_space<private>>
      %v95 = memref.subview %v94[0, 0][2, 2][1, 2] : memref<2x4xindex, #gpu.address_space<private>> to memref<2x2xindex, strided<[4, 2]>, #gpu.address_space<private>>
      %v98 = memref.subview %v95[0, %s51][2, 1][1, 1] : memref<2x2xindex, strided<[4, 2]>, #gpu.address_space<private>> to memref<2xindex, strided<[4], offset: ?>, #gpu.address_space<private>>
      %v99 = memref.alloca() : memref<2xindex>
      memref.copy %v98, %v99 : memref<2xindex, strided<[4], offset: ?>, #gpu.address_space<private>> to memref<2xindex>
      %6 = arith.constant 0 : index
      %v102 = memref.load %v99[%6] : memref<2xindex>
      %v103 = memref.subview %v50[2][4][1] : memref<8xindex, #gpu.address_space<private>> to memref<4xindex, strided<[1], offset: 2>, #gpu.address_space<private>>
      %v104 = memref.cast %v103 : memref<4xindex, strided<[1], offset: 2>, #gpu.address_space<private>> to memref<?xindex, strided<[1], offset: ?>, #gpu.address_space<private>>
      %7 = arith.constant dense<true> : vector<2xi1>
      %8 = arith.constant dense<0> : vector<2xindex>
      %9 = arith.constant 0 : index
      %v111 = vector.expandload %v104[%9], %7, %8 : memref<?xindex, strided<[1], offset: ?>, #gpu.address_space<private>>, vector<2xi1>, vector<2xindex> into vector<2xindex>
      %v112 = index.xor %s51, %v102
      %v115 = memref.alloc() : memref<8xi8>
      memref.copy %v75, %v115 : memref<8xi8> to memref<8xi8>
      %v118 = memref.load %v115[%v112] : memref<8xi8>
      %v347 = arith.constant 0 : index
      %v348 = memref.load %v50[%v347] : memref<8xindex, #gpu.address_space<private>>
      %v367 = vector.extract %v111[0] : index from vector<2xindex>
      %v370 = arith.extsi %v118 : i8 to i32
      %10 = arith.constant 0 : index
      memref.store %v370, %out_i32[%10, %0] : memref<3x96xi32>
      %v429 = arith.addi %v348, %v367 : index
      %v439 = arith.constant 2 : index
      memref.store %v429, %out_index[%v439, %0] : memref<3x96xindex>
      gpu.return
    }
  }
}
