// Narrowing f32 in every rounding mode, and back.
// vkrun: --grid 33x8x1 --block 33x1x1
// vkrun: --arg edges=0,1,0.49999997,1.5,2,2.5,3,8388609,1.0000001,0.99999994,3.4028235e38,1.1754944e-38,1e-40,88.7,252.89821,inf,-0,-1,-0.49999997,-1.5,-2,-2.5,-3,-8388609,-1.0000001,-0.99999994,-3.4028235e38,-1.1754944e-38,-1e-40,-88.7,-252.89821,-inf,nan
// vkrun: --arg patterns=-2147483648..2147483647 --arg moderate=-6..6
gpu.module @kernels {
  gpu.func @sweep(%edges: memref<33xf32>,
                  %patterns: memref<2x8712xi32>,
                  %moderate: memref<2x8712xf32>,
                  %f16s: memref<5x8712xf16>,
                  %bf16s: memref<5x8712xbf16>,
                  %back: memref<2x8712xf32>) kernel {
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
    %f16s0 = arith.truncf %x to_nearest_even : f32 to f16
    affine.store %f16s0, %f16s[0, symbol(%id)] : memref<5x8712xf16>
    %f16s1 = arith.truncf %x downward : f32 to f16
    affine.store %f16s1, %f16s[1, symbol(%id)] : memref<5x8712xf16>
    %f16s2 = arith.truncf %x upward : f32 to f16
    affine.store %f16s2, %f16s[2, symbol(%id)] : memref<5x8712xf16>
    %f16s3 = arith.truncf %x toward_zero : f32 to f16
    affine.store %f16s3, %f16s[3, symbol(%id)] : memref<5x8712xf16>
    %f16s4 = arith.truncf %x to_nearest_away : f32 to f16
    affine.store %f16s4, %f16s[4, symbol(%id)] : memref<5x8712xf16>
    %bf16s0 = arith.truncf %x to_nearest_even : f32 to bf16
    affine.store %bf16s0, %bf16s[0, symbol(%id)] : memref<5x8712xbf16>
    %bf16s1 = arith.truncf %x downward : f32 to bf16
    affine.store %bf16s1, %bf16s[1, symbol(%id)] : memref<5x8712xbf16>
    %bf16s2 = arith.truncf %x upward : f32 to bf16
    affine.store %bf16s2, %bf16s[2, symbol(%id)] : memref<5x8712xbf16>
    %bf16s3 = arith.truncf %x toward_zero : f32 to bf16
    affine.store %bf16s3, %bf16s[3, symbol(%id)] : memref<5x8712xbf16>
    %bf16s4 = arith.truncf %x to_nearest_away : f32 to bf16
    affine.store %bf16s4, %bf16s[4, symbol(%id)] : memref<5x8712xbf16>
    %back0 = arith.extf %f16s0 : f16 to f32
    affine.store %back0, %back[0, symbol(%id)] : memref<2x8712xf32>
    %back1 = arith.extf %bf16s0 : bf16 to f32
    affine.store %back1, %back[1, symbol(%id)] : memref<2x8712xf32>
    gpu.return
  }
}
