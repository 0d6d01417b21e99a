// Every f32 op on all pairs of edge values, on random bit patterns and on moderate numbers.
// The row of a mismatch names the op.
// vkrun: --grid 33x8x1 --block 33x1x1
// vkrun: --arg edges=0,1,0.49999997,1.5,2,2.5,3,8388609,1.0000001,0.99999994,3.4028235e38,1.1754944e-38,1e-40,88.7,252.89821,inf,-0,-1,-0.49999997,-1.5,-2,-2.5,-3,-8388609,-1.0000001,-0.99999994,-3.4028235e38,-1.1754944e-38,-1e-40,-88.7,-252.89821,-inf,nan
// vkrun: --arg patterns=-2147483648..2147483647 --arg moderate=-6..6
gpu.module @kernels {
  gpu.func @sweep(%edges: memref<33xf32>,
                  %patterns: memref<2x8712xi32>,
                  %moderate: memref<2x8712xf32>,
                  %out: memref<44x8712xf32>) kernel {
    %i = gpu.thread_id x
    %j = gpu.block_id x
    %plane = gpu.block_id y
    %id = affine.apply affine_map<(i, j, plane) -> (plane * 1089 + j * 33 + i)>(%i, %j, %plane)
    %zero = arith.constant 0 : index
    %on_edges = arith.cmpi eq, %plane, %zero : index
    %four = arith.constant 4 : index
    %wild = arith.cmpi ult, %plane, %four : index
    %x_edge = memref.load %edges[%i] : memref<33xf32>
    %x_bits = affine.load %patterns[0, symbol(%id)] : memref<2x8712xi32>
    %x_any = arith.bitcast %x_bits : i32 to f32
    %x_small = affine.load %moderate[0, symbol(%id)] : memref<2x8712xf32>
    %x_drawn = arith.select %wild, %x_any, %x_small : f32
    %x = arith.select %on_edges, %x_edge, %x_drawn : f32
    %y_edge = memref.load %edges[%j] : memref<33xf32>
    %y_bits = affine.load %patterns[1, symbol(%id)] : memref<2x8712xi32>
    %y_any = arith.bitcast %y_bits : i32 to f32
    %y_small = affine.load %moderate[1, symbol(%id)] : memref<2x8712xf32>
    %y_drawn = arith.select %wild, %y_any, %y_small : f32
    %y = arith.select %on_edges, %y_edge, %y_drawn : f32
    %centred = affine.apply affine_map<(j) -> (j - 16)>(%j)
    %n = arith.index_cast %centred : index to i32
    %out0 = arith.addf %x, %y : f32
    affine.store %out0, %out[0, symbol(%id)] : memref<44x8712xf32>
    %out1 = arith.subf %x, %y : f32
    affine.store %out1, %out[1, symbol(%id)] : memref<44x8712xf32>
    %out2 = arith.mulf %x, %y : f32
    affine.store %out2, %out[2, symbol(%id)] : memref<44x8712xf32>
    %out3 = arith.divf %x, %y : f32
    affine.store %out3, %out[3, symbol(%id)] : memref<44x8712xf32>
    %out4 = arith.remf %x, %y : f32
    affine.store %out4, %out[4, symbol(%id)] : memref<44x8712xf32>
    %out5 = arith.minimumf %x, %y : f32
    affine.store %out5, %out[5, symbol(%id)] : memref<44x8712xf32>
    %out6 = arith.maximumf %x, %y : f32
    affine.store %out6, %out[6, symbol(%id)] : memref<44x8712xf32>
    %out7 = arith.minnumf %x, %y : f32
    affine.store %out7, %out[7, symbol(%id)] : memref<44x8712xf32>
    %out8 = arith.maxnumf %x, %y : f32
    affine.store %out8, %out[8, symbol(%id)] : memref<44x8712xf32>
    %out9 = math.copysign %x, %y : f32
    affine.store %out9, %out[9, symbol(%id)] : memref<44x8712xf32>
    %out10 = math.powf %x, %y : f32
    affine.store %out10, %out[10, symbol(%id)] : memref<44x8712xf32>
    %out11 = math.atan2 %x, %y : f32
    affine.store %out11, %out[11, symbol(%id)] : memref<44x8712xf32>
    %out12 = math.fpowi %x, %n : f32, i32
    affine.store %out12, %out[12, symbol(%id)] : memref<44x8712xf32>
    %out13 = arith.negf %x : f32
    affine.store %out13, %out[13, symbol(%id)] : memref<44x8712xf32>
    %out14 = math.absf %x : f32
    affine.store %out14, %out[14, symbol(%id)] : memref<44x8712xf32>
    %out15 = math.floor %x : f32
    affine.store %out15, %out[15, symbol(%id)] : memref<44x8712xf32>
    %out16 = math.ceil %x : f32
    affine.store %out16, %out[16, symbol(%id)] : memref<44x8712xf32>
    %out17 = math.trunc %x : f32
    affine.store %out17, %out[17, symbol(%id)] : memref<44x8712xf32>
    %out18 = math.round %x : f32
    affine.store %out18, %out[18, symbol(%id)] : memref<44x8712xf32>
    %out19 = math.roundeven %x : f32
    affine.store %out19, %out[19, symbol(%id)] : memref<44x8712xf32>
    %out20 = math.sqrt %x : f32
    affine.store %out20, %out[20, symbol(%id)] : memref<44x8712xf32>
    %out21 = math.rsqrt %x : f32
    affine.store %out21, %out[21, symbol(%id)] : memref<44x8712xf32>
    %out22 = math.cbrt %x : f32
    affine.store %out22, %out[22, symbol(%id)] : memref<44x8712xf32>
    %out23 = math.exp %x : f32
    affine.store %out23, %out[23, symbol(%id)] : memref<44x8712xf32>
    %out24 = math.exp2 %x : f32
    affine.store %out24, %out[24, symbol(%id)] : memref<44x8712xf32>
    %out25 = math.expm1 %x : f32
    affine.store %out25, %out[25, symbol(%id)] : memref<44x8712xf32>
    %out26 = math.log %x : f32
    affine.store %out26, %out[26, symbol(%id)] : memref<44x8712xf32>
    %out27 = math.log2 %x : f32
    affine.store %out27, %out[27, symbol(%id)] : memref<44x8712xf32>
    %out28 = math.log10 %x : f32
    affine.store %out28, %out[28, symbol(%id)] : memref<44x8712xf32>
    %out29 = math.log1p %x : f32
    affine.store %out29, %out[29, symbol(%id)] : memref<44x8712xf32>
    %out30 = math.sin %x : f32
    affine.store %out30, %out[30, symbol(%id)] : memref<44x8712xf32>
    %out31 = math.cos %x : f32
    affine.store %out31, %out[31, symbol(%id)] : memref<44x8712xf32>
    %out32 = math.tan %x : f32
    affine.store %out32, %out[32, symbol(%id)] : memref<44x8712xf32>
    %out33 = math.asin %x : f32
    affine.store %out33, %out[33, symbol(%id)] : memref<44x8712xf32>
    %out34 = math.acos %x : f32
    affine.store %out34, %out[34, symbol(%id)] : memref<44x8712xf32>
    %out35 = math.atan %x : f32
    affine.store %out35, %out[35, symbol(%id)] : memref<44x8712xf32>
    %out36 = math.sinh %x : f32
    affine.store %out36, %out[36, symbol(%id)] : memref<44x8712xf32>
    %out37 = math.cosh %x : f32
    affine.store %out37, %out[37, symbol(%id)] : memref<44x8712xf32>
    %out38 = math.tanh %x : f32
    affine.store %out38, %out[38, symbol(%id)] : memref<44x8712xf32>
    %out39 = math.asinh %x : f32
    affine.store %out39, %out[39, symbol(%id)] : memref<44x8712xf32>
    %out40 = math.acosh %x : f32
    affine.store %out40, %out[40, symbol(%id)] : memref<44x8712xf32>
    %out41 = math.atanh %x : f32
    affine.store %out41, %out[41, symbol(%id)] : memref<44x8712xf32>
    %out42 = math.erf %x : f32
    affine.store %out42, %out[42, symbol(%id)] : memref<44x8712xf32>
    %out43 = math.erfc %x : f32
    affine.store %out43, %out[43, symbol(%id)] : memref<44x8712xf32>
    gpu.return
  }
}
