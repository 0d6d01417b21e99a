// Every f64 op on all pairs of edge values, on random bit patterns and on moderate numbers.
// The row of a mismatch names the op.
// vkrun: --grid 33x8x1 --block 33x1x1
// vkrun: --arg edges=0,1,0.49999999999999994,1.5,2,2.5,3,4503599627370497,1.0000000000000002,1e22,1.7976931348623157e308,2.2250738585072014e-308,1e-310,709.7,3.141592653589793,inf,-0,-1,-0.49999999999999994,-1.5,-2,-2.5,-3,-4503599627370497,-1.0000000000000002,-1e22,-1.7976931348623157e308,-2.2250738585072014e-308,-1e-310,-709.7,-3.141592653589793,-inf,nan
// vkrun: --arg patterns=-9223372036854775808..9223372036854775807 --arg moderate=-6..6
gpu.module @kernels {
  gpu.func @sweep(%edges: memref<33xf64>,
                  %patterns: memref<2x8712xi64>,
                  %moderate: memref<2x8712xf64>,
                  %out: memref<44x8712xf64>) kernel {
    %i = gpu.thread_id x
    %j = gpu.block_id x
    %plane = gpu.block_id y
    %id = affine.apply affine_map<(i, j, plane) -> (plane * 1089 + j * 33 + i)>(%i, %j, %plane)
    %zero = arith.constant 0 : index
    %on_edges = arith.cmpi eq, %plane, %zero : index
    %four = arith.constant 4 : index
    %wild = arith.cmpi ult, %plane, %four : index
    %x_edge = memref.load %edges[%i] : memref<33xf64>
    %x_bits = affine.load %patterns[0, symbol(%id)] : memref<2x8712xi64>
    %x_any = arith.bitcast %x_bits : i64 to f64
    %x_small = affine.load %moderate[0, symbol(%id)] : memref<2x8712xf64>
    %x_drawn = arith.select %wild, %x_any, %x_small : f64
    %x = arith.select %on_edges, %x_edge, %x_drawn : f64
    %y_edge = memref.load %edges[%j] : memref<33xf64>
    %y_bits = affine.load %patterns[1, symbol(%id)] : memref<2x8712xi64>
    %y_any = arith.bitcast %y_bits : i64 to f64
    %y_small = affine.load %moderate[1, symbol(%id)] : memref<2x8712xf64>
    %y_drawn = arith.select %wild, %y_any, %y_small : f64
    %y = arith.select %on_edges, %y_edge, %y_drawn : f64
    %centred = affine.apply affine_map<(j) -> (j - 16)>(%j)
    %n = arith.index_cast %centred : index to i32
    %out0 = arith.addf %x, %y : f64
    affine.store %out0, %out[0, symbol(%id)] : memref<44x8712xf64>
    %out1 = arith.subf %x, %y : f64
    affine.store %out1, %out[1, symbol(%id)] : memref<44x8712xf64>
    %out2 = arith.mulf %x, %y : f64
    affine.store %out2, %out[2, symbol(%id)] : memref<44x8712xf64>
    %out3 = arith.divf %x, %y : f64
    affine.store %out3, %out[3, symbol(%id)] : memref<44x8712xf64>
    %out4 = arith.remf %x, %y : f64
    affine.store %out4, %out[4, symbol(%id)] : memref<44x8712xf64>
    %out5 = arith.minimumf %x, %y : f64
    affine.store %out5, %out[5, symbol(%id)] : memref<44x8712xf64>
    %out6 = arith.maximumf %x, %y : f64
    affine.store %out6, %out[6, symbol(%id)] : memref<44x8712xf64>
    %out7 = arith.minnumf %x, %y : f64
    affine.store %out7, %out[7, symbol(%id)] : memref<44x8712xf64>
    %out8 = arith.maxnumf %x, %y : f64
    affine.store %out8, %out[8, symbol(%id)] : memref<44x8712xf64>
    %out9 = math.copysign %x, %y : f64
    affine.store %out9, %out[9, symbol(%id)] : memref<44x8712xf64>
    %out10 = math.powf %x, %y : f64
    affine.store %out10, %out[10, symbol(%id)] : memref<44x8712xf64>
    %out11 = math.atan2 %x, %y : f64
    affine.store %out11, %out[11, symbol(%id)] : memref<44x8712xf64>
    %out12 = math.fpowi %x, %n : f64, i32
    affine.store %out12, %out[12, symbol(%id)] : memref<44x8712xf64>
    %out13 = arith.negf %x : f64
    affine.store %out13, %out[13, symbol(%id)] : memref<44x8712xf64>
    %out14 = math.absf %x : f64
    affine.store %out14, %out[14, symbol(%id)] : memref<44x8712xf64>
    %out15 = math.floor %x : f64
    affine.store %out15, %out[15, symbol(%id)] : memref<44x8712xf64>
    %out16 = math.ceil %x : f64
    affine.store %out16, %out[16, symbol(%id)] : memref<44x8712xf64>
    %out17 = math.trunc %x : f64
    affine.store %out17, %out[17, symbol(%id)] : memref<44x8712xf64>
    %out18 = math.round %x : f64
    affine.store %out18, %out[18, symbol(%id)] : memref<44x8712xf64>
    %out19 = math.roundeven %x : f64
    affine.store %out19, %out[19, symbol(%id)] : memref<44x8712xf64>
    %out20 = math.sqrt %x : f64
    affine.store %out20, %out[20, symbol(%id)] : memref<44x8712xf64>
    %out21 = math.rsqrt %x : f64
    affine.store %out21, %out[21, symbol(%id)] : memref<44x8712xf64>
    %out22 = math.cbrt %x : f64
    affine.store %out22, %out[22, symbol(%id)] : memref<44x8712xf64>
    %out23 = math.exp %x : f64
    affine.store %out23, %out[23, symbol(%id)] : memref<44x8712xf64>
    %out24 = math.exp2 %x : f64
    affine.store %out24, %out[24, symbol(%id)] : memref<44x8712xf64>
    %out25 = math.expm1 %x : f64
    affine.store %out25, %out[25, symbol(%id)] : memref<44x8712xf64>
    %out26 = math.log %x : f64
    affine.store %out26, %out[26, symbol(%id)] : memref<44x8712xf64>
    %out27 = math.log2 %x : f64
    affine.store %out27, %out[27, symbol(%id)] : memref<44x8712xf64>
    %out28 = math.log10 %x : f64
    affine.store %out28, %out[28, symbol(%id)] : memref<44x8712xf64>
    %out29 = math.log1p %x : f64
    affine.store %out29, %out[29, symbol(%id)] : memref<44x8712xf64>
    %out30 = math.sin %x : f64
    affine.store %out30, %out[30, symbol(%id)] : memref<44x8712xf64>
    %out31 = math.cos %x : f64
    affine.store %out31, %out[31, symbol(%id)] : memref<44x8712xf64>
    %out32 = math.tan %x : f64
    affine.store %out32, %out[32, symbol(%id)] : memref<44x8712xf64>
    %out33 = math.asin %x : f64
    affine.store %out33, %out[33, symbol(%id)] : memref<44x8712xf64>
    %out34 = math.acos %x : f64
    affine.store %out34, %out[34, symbol(%id)] : memref<44x8712xf64>
    %out35 = math.atan %x : f64
    affine.store %out35, %out[35, symbol(%id)] : memref<44x8712xf64>
    %out36 = math.sinh %x : f64
    affine.store %out36, %out[36, symbol(%id)] : memref<44x8712xf64>
    %out37 = math.cosh %x : f64
    affine.store %out37, %out[37, symbol(%id)] : memref<44x8712xf64>
    %out38 = math.tanh %x : f64
    affine.store %out38, %out[38, symbol(%id)] : memref<44x8712xf64>
    %out39 = math.asinh %x : f64
    affine.store %out39, %out[39, symbol(%id)] : memref<44x8712xf64>
    %out40 = math.acosh %x : f64
    affine.store %out40, %out[40, symbol(%id)] : memref<44x8712xf64>
    %out41 = math.atanh %x : f64
    affine.store %out41, %out[41, symbol(%id)] : memref<44x8712xf64>
    %out42 = math.erf %x : f64
    affine.store %out42, %out[42, symbol(%id)] : memref<44x8712xf64>
    %out43 = math.erfc %x : f64
    affine.store %out43, %out[43, symbol(%id)] : memref<44x8712xf64>
    gpu.return
  }
}
