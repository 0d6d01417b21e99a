// Narrowing f64 in every rounding mode, and back.
// vkrun: --grid 33x8x1 --block 33x1x1
// vkrun: --arg edges=0,1,0.49999999999999994,1.5,2,2.5,3,4503599627370497,1.0000000000000002,1e22,1.7976931348623157e308,2.2250738585072014e-308,1e-310,709.7,3.141592653589793,inf,-0,-1,-0.49999999999999994,-1.5,-2,-2.5,-3,-4503599627370497,-1.0000000000000002,-1e22,-1.7976931348623157e308,-2.2250738585072014e-308,-1e-310,-709.7,-3.141592653589793,-inf,nan
// vkrun: --arg patterns=-9223372036854775808..9223372036854775807 --arg moderate=-6..6
gpu.module @kernels {
  gpu.func @sweep(%edges: memref<33xf64>,
                  %patterns: memref<2x8712xi64>,
                  %moderate: memref<2x8712xf64>,
                  %f16s: memref<5x8712xf16>,
                  %bf16s: memref<5x8712xbf16>,
                  %f32s: memref<5x8712xf32>,
                  %back: memref<3x8712xf64>) kernel {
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
    %f16s0 = arith.truncf %x to_nearest_even : f64 to f16
    affine.store %f16s0, %f16s[0, symbol(%id)] : memref<5x8712xf16>
    %f16s1 = arith.truncf %x downward : f64 to f16
    affine.store %f16s1, %f16s[1, symbol(%id)] : memref<5x8712xf16>
    %f16s2 = arith.truncf %x upward : f64 to f16
    affine.store %f16s2, %f16s[2, symbol(%id)] : memref<5x8712xf16>
    %f16s3 = arith.truncf %x toward_zero : f64 to f16
    affine.store %f16s3, %f16s[3, symbol(%id)] : memref<5x8712xf16>
    %f16s4 = arith.truncf %x to_nearest_away : f64 to f16
    affine.store %f16s4, %f16s[4, symbol(%id)] : memref<5x8712xf16>
    %bf16s0 = arith.truncf %x to_nearest_even : f64 to bf16
    affine.store %bf16s0, %bf16s[0, symbol(%id)] : memref<5x8712xbf16>
    %bf16s1 = arith.truncf %x downward : f64 to bf16
    affine.store %bf16s1, %bf16s[1, symbol(%id)] : memref<5x8712xbf16>
    %bf16s2 = arith.truncf %x upward : f64 to bf16
    affine.store %bf16s2, %bf16s[2, symbol(%id)] : memref<5x8712xbf16>
    %bf16s3 = arith.truncf %x toward_zero : f64 to bf16
    affine.store %bf16s3, %bf16s[3, symbol(%id)] : memref<5x8712xbf16>
    %bf16s4 = arith.truncf %x to_nearest_away : f64 to bf16
    affine.store %bf16s4, %bf16s[4, symbol(%id)] : memref<5x8712xbf16>
    %f32s0 = arith.truncf %x to_nearest_even : f64 to f32
    affine.store %f32s0, %f32s[0, symbol(%id)] : memref<5x8712xf32>
    %f32s1 = arith.truncf %x downward : f64 to f32
    affine.store %f32s1, %f32s[1, symbol(%id)] : memref<5x8712xf32>
    %f32s2 = arith.truncf %x upward : f64 to f32
    affine.store %f32s2, %f32s[2, symbol(%id)] : memref<5x8712xf32>
    %f32s3 = arith.truncf %x toward_zero : f64 to f32
    affine.store %f32s3, %f32s[3, symbol(%id)] : memref<5x8712xf32>
    %f32s4 = arith.truncf %x to_nearest_away : f64 to f32
    affine.store %f32s4, %f32s[4, symbol(%id)] : memref<5x8712xf32>
    %back0 = arith.extf %f16s0 : f16 to f64
    affine.store %back0, %back[0, symbol(%id)] : memref<3x8712xf64>
    %back1 = arith.extf %bf16s0 : bf16 to f64
    affine.store %back1, %back[1, symbol(%id)] : memref<3x8712xf64>
    %back2 = arith.extf %f32s0 : f32 to f64
    affine.store %back2, %back[2, symbol(%id)] : memref<3x8712xf64>
    gpu.return
  }
}
