// Every i8 op, and conversions to floats, on all pairs of edge values and on random numbers of
// all lengths. The row of a mismatch names the op.
// vkrun: --grid 33x8x1 --block 33x1x1
// vkrun: --arg edges=0,1,2,3,7,7,127,126,64,42,1,1,1,0,127,1,-1,-2,-3,-7,-7,-127,-126,-64,-42,-1,-1,-1,0,-127,-1,-128,-5
// vkrun: --arg patterns=-2147483648..2147483647
gpu.module @kernels {
  gpu.func @sweep(%edges: memref<33xi32>,
                  %patterns: memref<2x8712xi32>,
                  %out: memref<27x8712xi8>,
                  %f16s: memref<2x8712xf16>,
                  %bf16s: memref<2x8712xbf16>,
                  %f32s: memref<2x8712xf32>) kernel {
    %i = gpu.thread_id x
    %j = gpu.block_id x
    %plane = gpu.block_id y
    %id = affine.apply affine_map<(i, j, plane) -> (plane * 1089 + j * 33 + i)>(%i, %j, %plane)
    %zero = arith.constant 0 : index
    %on_edges = arith.cmpi eq, %plane, %zero : index
    %width = arith.constant 8 : i32
    %x_edge = memref.load %edges[%i] : memref<33xi32>
    %x_bits = affine.load %patterns[0, symbol(%id)] : memref<2x8712xi32>
    %x_drop = arith.remui %x_bits, %width : i32
    %x_drawn = arith.shrsi %x_bits, %x_drop : i32
    %x_wide = arith.select %on_edges, %x_edge, %x_drawn : i32
    %x = arith.trunci %x_wide : i32 to i8
    %y_edge = memref.load %edges[%j] : memref<33xi32>
    %y_bits = affine.load %patterns[1, symbol(%id)] : memref<2x8712xi32>
    %y_drop = arith.remui %y_bits, %width : i32
    %y_drawn = arith.shrsi %y_bits, %y_drop : i32
    %y_wide = arith.select %on_edges, %y_edge, %y_drawn : i32
    %y = arith.trunci %y_wide : i32 to i8
    // A divisor is neither 0 nor -1, and a shift is less than the width.
    %one = arith.constant 1 : i8
    %bits = arith.constant 8 : i8
    %next = arith.addi %y, %one : i8
    %unsafe = arith.cmpi ule, %next, %one : i8
    %divisor = arith.select %unsafe, %bits, %y : i8
    %shift = arith.remui %y, %bits : i8
    %s_low, %s_high = arith.mulsi_extended %x, %y : i8
    %u_low, %u_high = arith.mului_extended %x, %y : i8
    %out0 = arith.addi %x, %y : i8
    affine.store %out0, %out[0, symbol(%id)] : memref<27x8712xi8>
    %out1 = arith.subi %x, %y : i8
    affine.store %out1, %out[1, symbol(%id)] : memref<27x8712xi8>
    %out2 = arith.muli %x, %y : i8
    affine.store %out2, %out[2, symbol(%id)] : memref<27x8712xi8>
    %out3 = arith.andi %x, %y : i8
    affine.store %out3, %out[3, symbol(%id)] : memref<27x8712xi8>
    %out4 = arith.ori %x, %y : i8
    affine.store %out4, %out[4, symbol(%id)] : memref<27x8712xi8>
    %out5 = arith.xori %x, %y : i8
    affine.store %out5, %out[5, symbol(%id)] : memref<27x8712xi8>
    %out6 = arith.minsi %x, %y : i8
    affine.store %out6, %out[6, symbol(%id)] : memref<27x8712xi8>
    %out7 = arith.maxsi %x, %y : i8
    affine.store %out7, %out[7, symbol(%id)] : memref<27x8712xi8>
    %out8 = arith.minui %x, %y : i8
    affine.store %out8, %out[8, symbol(%id)] : memref<27x8712xi8>
    %out9 = arith.maxui %x, %y : i8
    affine.store %out9, %out[9, symbol(%id)] : memref<27x8712xi8>
    %out10 = arith.divsi %x, %divisor : i8
    affine.store %out10, %out[10, symbol(%id)] : memref<27x8712xi8>
    %out11 = arith.divui %x, %divisor : i8
    affine.store %out11, %out[11, symbol(%id)] : memref<27x8712xi8>
    %out12 = arith.remsi %x, %divisor : i8
    affine.store %out12, %out[12, symbol(%id)] : memref<27x8712xi8>
    %out13 = arith.remui %x, %divisor : i8
    affine.store %out13, %out[13, symbol(%id)] : memref<27x8712xi8>
    %out14 = arith.ceildivsi %x, %divisor : i8
    affine.store %out14, %out[14, symbol(%id)] : memref<27x8712xi8>
    %out15 = arith.ceildivui %x, %divisor : i8
    affine.store %out15, %out[15, symbol(%id)] : memref<27x8712xi8>
    %out16 = arith.floordivsi %x, %divisor : i8
    affine.store %out16, %out[16, symbol(%id)] : memref<27x8712xi8>
    %out17 = arith.shli %x, %shift : i8
    affine.store %out17, %out[17, symbol(%id)] : memref<27x8712xi8>
    %out18 = arith.shrui %x, %shift : i8
    affine.store %out18, %out[18, symbol(%id)] : memref<27x8712xi8>
    %out19 = arith.shrsi %x, %shift : i8
    affine.store %out19, %out[19, symbol(%id)] : memref<27x8712xi8>
    %out20 = math.ctlz %x : i8
    affine.store %out20, %out[20, symbol(%id)] : memref<27x8712xi8>
    %out21 = math.cttz %x : i8
    affine.store %out21, %out[21, symbol(%id)] : memref<27x8712xi8>
    %out22 = math.ctpop %x : i8
    affine.store %out22, %out[22, symbol(%id)] : memref<27x8712xi8>
    %out23 = math.absi %divisor : i8
    affine.store %out23, %out[23, symbol(%id)] : memref<27x8712xi8>
    %out24 = math.ipowi %divisor, %y : i8
    affine.store %out24, %out[24, symbol(%id)] : memref<27x8712xi8>
    %out25 = arith.xori %s_low, %s_high : i8
    affine.store %out25, %out[25, symbol(%id)] : memref<27x8712xi8>
    %out26 = arith.xori %u_low, %u_high : i8
    affine.store %out26, %out[26, symbol(%id)] : memref<27x8712xi8>
    %f16s0 = arith.sitofp %x : i8 to f16
    affine.store %f16s0, %f16s[0, symbol(%id)] : memref<2x8712xf16>
    %f16s1 = arith.uitofp %x : i8 to f16
    affine.store %f16s1, %f16s[1, symbol(%id)] : memref<2x8712xf16>
    %bf16s0 = arith.sitofp %x : i8 to bf16
    affine.store %bf16s0, %bf16s[0, symbol(%id)] : memref<2x8712xbf16>
    %bf16s1 = arith.uitofp %x : i8 to bf16
    affine.store %bf16s1, %bf16s[1, symbol(%id)] : memref<2x8712xbf16>
    %f32s0 = arith.sitofp %x : i8 to f32
    affine.store %f32s0, %f32s[0, symbol(%id)] : memref<2x8712xf32>
    %f32s1 = arith.uitofp %x : i8 to f32
    affine.store %f32s1, %f32s[1, symbol(%id)] : memref<2x8712xf32>
    gpu.return
  }
}
