// NVIDIA's driver 580 takes the low word of a 64-bit integer loaded in this loop for its high word.
// vkrun: --grid 1 --block 32x3x1
// vkrun: --arg in_i64=2199023255553,140737488355329,-9223372036854775808,-1,3263508945608145775,-9223372036854775807,-1048576,0,8589934593,-1,1,8,-8564118024820540026,461651545642417439,36028797018963968,-1021801402395287952
// vkrun: --arg s31=3.546875
// vkrun: --arg out_bf16=ones
// vkrun: --arg in_i1=0,1,1,1,0,0,0,0,0,0,0,0,0,0,0,1
// vkrun: --arg out_i64=ones
// vkrun: --arg out_i32=ones
// vkrun: --arg out_index=ones
// vkrun: --arg in_bf16=0.3515625,59.75,1.828125,5,1.0766418e+16,9.223372e+18,-3.703125,0.04345703,-6.6682696e-07,-2.578125,1.5,-1.609375,NaN,1,2.640625,-5
// vkrun: --arg v191=0
// vkrun: --arg v89=0
module {
  gpu.module @kernels {
    gpu.func @fuzz(%in_i64: memref<16xi64>, %s31: bf16, %out_bf16: memref<10x96xbf16>, %in_i1: memref<16xi1>, %out_i64: memref<5x96xi64>, %out_i32: memref<6x96xi32>, %out_index: memref<2x96xindex>, %in_bf16: memref<16xbf16>, %v191: i32, %v89: i32) kernel {
      %v6 = gpu.global_id x
      %v7 = gpu.global_id y
      %v8 = arith.constant 32 : index
      %v9 = arith.muli %v7, %v8 : index
      %v10 = arith.addi %v6, %v9 : index
      scf.execute_region {
        %v30 = arith.constant 2 : i32
        %v32 = arith.constant -3.515625 : bf16
        %v33 = math.copysign %s31, %v32 : bf16
        %v35 = arith.constant 3 : index
        %v36 = arith.addi %v10, %v35 : index
        %v37 = arith.constant 16 : index
        %v38 = arith.remui %v36, %v37 : index
        %v39 = memref.load %in_i64[%v38] : memref<16xi64>
        %v40 = arith.constant 0 : index
        memref.store %v33, %out_bf16[%v40, %v10] : memref<10x96xbf16>
        cf.br ^bb1(%v39, %v30 : i64, i32)
      ^bb1(%v41: i64, %v42: i32):
        %v43 = arith.constant 16 : index
        %v44 = arith.remui %v10, %v43 : index
        %v45 = memref.load %in_i64[%v44] : memref<16xi64>
        %v46, %v47 = arith.mulsi_extended %v41, %v45 : i64
        %v48 = arith.constant 6 : index
        %v49 = arith.addi %v10, %v48 : index
        %v50 = arith.constant 16 : index
        %v51 = arith.remui %v49, %v50 : index
        %v52 = memref.load %in_i1[%v51] : memref<16xi1>
        %v54 = arith.constant 31 : i64
        %v55 = arith.muli %v41, %v54 : i64
        %v56 = arith.addi %v55, %v46 : i64
        %v57 = arith.constant 31 : i64
        %v58 = arith.muli %v56, %v57 : i64
        %v59 = arith.addi %v58, %v47 : i64
        %v60 = arith.constant 0 : index
        memref.store %v59, %out_i64[%v60, %v10] : memref<5x96xi64>
        %v61 = arith.constant 0 : i32
        %v62 = arith.cmpi sgt, %v42, %v61 : i32
        %v63 = arith.andi %v62, %v52 : i1
        %v64 = arith.constant 1 : i32
        %v65 = arith.subi %v42, %v64 : i32
        cf.cond_br %v63, ^bb1(%v41, %v65 : i64, i32), ^bb2(%v42 : i32)
      ^bb2(%v67: i32):
        %v77 = arith.constant 16 : index
        %v78 = arith.remui %v10, %v77 : index
        %v79 = memref.load %in_i1[%v78] : memref<16xi1>
        %v90 = arith.constant 0 : index
        memref.store %v89, %out_i32[%v90, %v10] : memref<6x96xi32>
        %v91 = arith.constant 0 : index
        %0 = arith.constant 0 : index
        memref.store %0, %out_index[%v91, %v10] : memref<2x96xindex>
        %v106 = arith.constant 2 : index
        %v107 = arith.remui %v10, %v106 : index
        %v108 = arith.constant 8 : index
        %v109 = arith.muli %v107, %v108 : index
        %v110 = vector.load %in_bf16[%v109] : memref<16xbf16>, vector<8xbf16>
        %v111 = math.atan %v110 : vector<8xbf16>
        %v117 = vector.extract %v111[0] : bf16 from vector<8xbf16>
        %v118 = vector.extract %v111[1] : bf16 from vector<8xbf16>
        %v121 = vector.extract %v111[4] : bf16 from vector<8xbf16>
        %v122 = vector.extract %v111[5] : bf16 from vector<8xbf16>
        %v123 = vector.extract %v111[6] : bf16 from vector<8xbf16>
        %v124 = vector.extract %v111[7] : bf16 from vector<8xbf16>
        %v125 = arith.constant 1 : index
        memref.store %v117, %out_bf16[%v125, %v10] : memref<10x96xbf16>
        %v126 = arith.constant 2 : index
        memref.store %v118, %out_bf16[%v126, %v10] : memref<10x96xbf16>
        %v129 = arith.constant 5 : index
        memref.store %v121, %out_bf16[%v129, %v10] : memref<10x96xbf16>
        %v130 = arith.constant 6 : index
        memref.store %v122, %out_bf16[%v130, %v10] : memref<10x96xbf16>
        %v131 = arith.constant 7 : index
        memref.store %v123, %out_bf16[%v131, %v10] : memref<10x96xbf16>
        %v132 = arith.constant 8 : index
        memref.store %v124, %out_bf16[%v132, %v10] : memref<10x96xbf16>
        cf.cond_br %v79, ^bb4, ^bb3(%v67 : i32)
      ^bb3(%v134: i32):
        %v192 = arith.constant 2 : index
        memref.store %v191, %out_i32[%v192, %v10] : memref<6x96xi32>
        %v197 = arith.constant 0 : i32
        %v198 = arith.cmpi sgt, %v134, %v197 : i32
        %1 = arith.constant 0 : i32
        cf.cond_br %v198, ^bb2(%1 : i32), ^bb4
      ^bb4:
        %v242 = arith.constant 4 : index
        %2 = arith.constant 0 : i32
        memref.store %2, %out_i32[%v242, %v10] : memref<6x96xi32>
        scf.yield
      }
      gpu.return
    }
  }
}
