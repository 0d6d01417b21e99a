// Every i5 op, and conversions to floats, on all pairs of edge values and on random numbers of
// all lengths. The row of a mismatch names the op.
// vkrun: --grid 33x8x1 --block 33x1x1
// vkrun: --arg edges=0,1,2,3,7,4,15,14,8,5,1,1,1,0,15,1,-1,-2,-3,-7,-4,-15,-14,-8,-5,-1,-1,-1,0,-15,-1,-16,-5
// vkrun: --arg patterns=-2147483648..2147483647
gpu.module @kernels {
  gpu.func @sweep(%edges: memref<33xi32>,
                  %patterns: memref<2x8712xi32>,
                  %out: memref<27x8712xi32>,
                  %f16s: memref<2x8712xf16>,
                  %bf16s: memref<2x8712xbf16>,
                  %f32s: memref<2x8712xf32>) kernel {
    %i = gpu.thread_id x
    %j = gpu.block_id x
    %plane = gpu.block_id y
    %id = affine.apply affine_map<(i, j, plane) -> (plane * 1089 + j * 33 + i)>(%i, %j, %plane)
    %zero = arith.constant 0 : index
    %on_edges = arith.cmpi eq, %plane, %zero : index
    %width = arith.constant 5 : i32
    %x_edge = memref.load %edges[%i] : memref<33xi32>
    %x_bits = affine.load %patterns[0, symbol(%id)] : memref<2x8712xi32>
    %x_drop = arith.remui %x_bits, %width : i32
    %x_drawn = arith.shrsi %x_bits, %x_drop : i32
    %x_wide = arith.select %on_edges, %x_edge, %x_drawn : i32
    %x = arith.trunci %x_wide : i32 to i5
    %y_edge = memref.load %edges[%j] : memref<33xi32>
    %y_bits = affine.load %patterns[1, symbol(%id)] : memref<2x8712xi32>
    %y_drop = arith.remui %y_bits, %width : i32
    %y_drawn = arith.shrsi %y_bits, %y_drop : i32
    %y_wide = arith.select %on_edges, %y_edge, %y_drawn : i32
    %y = arith.trunci %y_wide : i32 to i5
    // A divisor is neither 0 nor -1, and a shift is less than the width.
    %one = arith.constant 1 : i5
    %bits = arith.constant 5 : i5
    %next = arith.addi %y, %one : i5
    %unsafe = arith.cmpi ule, %next, %one : i5
    %divisor = arith.select %unsafe, %bits, %y : i5
    %shift = arith.remui %y, %bits : i5
    %s_low, %s_high = arith.mulsi_extended %x, %y : i5
    %u_low, %u_high = arith.mului_extended %x, %y : i5
    %narrow0 = arith.addi %x, %y : i5
    %out0 = arith.extsi %narrow0 : i5 to i32
    affine.store %out0, %out[0, symbol(%id)] : memref<27x8712xi32>
    %narrow1 = arith.subi %x, %y : i5
    %out1 = arith.extsi %narrow1 : i5 to i32
    affine.store %out1, %out[1, symbol(%id)] : memref<27x8712xi32>
    %narrow2 = arith.muli %x, %y : i5
    %out2 = arith.extsi %narrow2 : i5 to i32
    affine.store %out2, %out[2, symbol(%id)] : memref<27x8712xi32>
    %narrow3 = arith.andi %x, %y : i5
    %out3 = arith.extsi %narrow3 : i5 to i32
    affine.store %out3, %out[3, symbol(%id)] : memref<27x8712xi32>
    %narrow4 = arith.ori %x, %y : i5
    %out4 = arith.extsi %narrow4 : i5 to i32
    affine.store %out4, %out[4, symbol(%id)] : memref<27x8712xi32>
    %narrow5 = arith.xori %x, %y : i5
    %out5 = arith.extsi %narrow5 : i5 to i32
    affine.store %out5, %out[5, symbol(%id)] : memref<27x8712xi32>
    %narrow6 = arith.minsi %x, %y : i5
    %out6 = arith.extsi %narrow6 : i5 to i32
    affine.store %out6, %out[6, symbol(%id)] : memref<27x8712xi32>
    %narrow7 = arith.maxsi %x, %y : i5
    %out7 = arith.extsi %narrow7 : i5 to i32
    affine.store %out7, %out[7, symbol(%id)] : memref<27x8712xi32>
    %narrow8 = arith.minui %x, %y : i5
    %out8 = arith.extsi %narrow8 : i5 to i32
    affine.store %out8, %out[8, symbol(%id)] : memref<27x8712xi32>
    %narrow9 = arith.maxui %x, %y : i5
    %out9 = arith.extsi %narrow9 : i5 to i32
    affine.store %out9, %out[9, symbol(%id)] : memref<27x8712xi32>
    %narrow10 = arith.divsi %x, %divisor : i5
    %out10 = arith.extsi %narrow10 : i5 to i32
    affine.store %out10, %out[10, symbol(%id)] : memref<27x8712xi32>
    %narrow11 = arith.divui %x, %divisor : i5
    %out11 = arith.extsi %narrow11 : i5 to i32
    affine.store %out11, %out[11, symbol(%id)] : memref<27x8712xi32>
    %narrow12 = arith.remsi %x, %divisor : i5
    %out12 = arith.extsi %narrow12 : i5 to i32
    affine.store %out12, %out[12, symbol(%id)] : memref<27x8712xi32>
    %narrow13 = arith.remui %x, %divisor : i5
    %out13 = arith.extsi %narrow13 : i5 to i32
    affine.store %out13, %out[13, symbol(%id)] : memref<27x8712xi32>
    %narrow14 = arith.ceildivsi %x, %divisor : i5
    %out14 = arith.extsi %narrow14 : i5 to i32
    affine.store %out14, %out[14, symbol(%id)] : memref<27x8712xi32>
    %narrow15 = arith.ceildivui %x, %divisor : i5
    %out15 = arith.extsi %narrow15 : i5 to i32
    affine.store %out15, %out[15, symbol(%id)] : memref<27x8712xi32>
    %narrow16 = arith.floordivsi %x, %divisor : i5
    %out16 = arith.extsi %narrow16 : i5 to i32
    affine.store %out16, %out[16, symbol(%id)] : memref<27x8712xi32>
    %narrow17 = arith.shli %x, %shift : i5
    %out17 = arith.extsi %narrow17 : i5 to i32
    affine.store %out17, %out[17, symbol(%id)] : memref<27x8712xi32>
    %narrow18 = arith.shrui %x, %shift : i5
    %out18 = arith.extsi %narrow18 : i5 to i32
    affine.store %out18, %out[18, symbol(%id)] : memref<27x8712xi32>
    %narrow19 = arith.shrsi %x, %shift : i5
    %out19 = arith.extsi %narrow19 : i5 to i32
    affine.store %out19, %out[19, symbol(%id)] : memref<27x8712xi32>
    %narrow20 = math.ctlz %x : i5
    %out20 = arith.extsi %narrow20 : i5 to i32
    affine.store %out20, %out[20, symbol(%id)] : memref<27x8712xi32>
    %narrow21 = math.cttz %x : i5
    %out21 = arith.extsi %narrow21 : i5 to i32
    affine.store %out21, %out[21, symbol(%id)] : memref<27x8712xi32>
    %narrow22 = math.ctpop %x : i5
    %out22 = arith.extsi %narrow22 : i5 to i32
    affine.store %out22, %out[22, symbol(%id)] : memref<27x8712xi32>
    %narrow23 = math.absi %divisor : i5
    %out23 = arith.extsi %narrow23 : i5 to i32
    affine.store %out23, %out[23, symbol(%id)] : memref<27x8712xi32>
    %narrow24 = math.ipowi %divisor, %y : i5
    %out24 = arith.extsi %narrow24 : i5 to i32
    affine.store %out24, %out[24, symbol(%id)] : memref<27x8712xi32>
    %narrow25 = arith.xori %s_low, %s_high : i5
    %out25 = arith.extsi %narrow25 : i5 to i32
    affine.store %out25, %out[25, symbol(%id)] : memref<27x8712xi32>
    %narrow26 = arith.xori %u_low, %u_high : i5
    %out26 = arith.extsi %narrow26 : i5 to i32
    affine.store %out26, %out[26, symbol(%id)] : memref<27x8712xi32>
    %f16s0 = arith.sitofp %x : i5 to f16
    affine.store %f16s0, %f16s[0, symbol(%id)] : memref<2x8712xf16>
    %f16s1 = arith.uitofp %x : i5 to f16
    affine.store %f16s1, %f16s[1, symbol(%id)] : memref<2x8712xf16>
    %bf16s0 = arith.sitofp %x : i5 to bf16
    affine.store %bf16s0, %bf16s[0, symbol(%id)] : memref<2x8712xbf16>
    %bf16s1 = arith.uitofp %x : i5 to bf16
    affine.store %bf16s1, %bf16s[1, symbol(%id)] : memref<2x8712xbf16>
    %f32s0 = arith.sitofp %x : i5 to f32
    affine.store %f32s0, %f32s[0, symbol(%id)] : memref<2x8712xf32>
    %f32s1 = arith.uitofp %x : i5 to f32
    affine.store %f32s1, %f32s[1, symbol(%id)] : memref<2x8712xf32>
    gpu.return
  }
}
