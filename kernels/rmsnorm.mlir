// Normalizes each row of bf16 by its root mean square: y = x / sqrt(mean(x²) + 1e-6) * weight.
//
// A workgroup holds its row in registers, so x is read once. The arithmetic is in f32,
// and each result is rounded once. Eight elements are one 128-bit access.
//
// vkrun: -D ROWS=32768 -D COLS=4096 -D BLOCK=256 --small ROWS=61 --small COLS=2531
// vkrun: -D STEPS=${ceildiv(COLS, 8 * BLOCK)} --grid ${ROWS} --block ${BLOCK}

!matrix = memref<${ROWS}x${COLS}xbf16>
!row = memref<${COLS}xbf16>
!kept = memref<${STEPS}x8xf32, #gpu.address_space<private>>
#column = affine_map<(id, step) -> ((step * ${BLOCK} + id) * 8)>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @rmsnorm(%x: !matrix, %weight: !row, %y: !matrix) private(%kept: !kept) kernel {
      %id = gpu.thread_id x
      %row = gpu.block_id x
      %c0 = arith.constant 0 : index
      %pad = arith.constant 0.0 : bf16
      %zeros = arith.constant dense<0.0> : vector<8xf32>
      %count = arith.constant ${COLS}.0 : f32
      %epsilon = arith.constant 1.0e-6 : f32

      %squares = affine.for %step = 0 to ${STEPS} iter_args(%acc = %zeros) -> vector<8xf32> {
        %col = affine.apply #column(%id, %step)
        %narrow = vector.transfer_read %x[%row, %col], %pad : !matrix, vector<8xbf16>
        %v = arith.extf %narrow : vector<8xbf16> to vector<8xf32>
        vector.store %v, %kept[%step, %c0] : !kept, vector<8xf32>
        %next = vector.fma %v, %v, %acc : vector<8xf32>
        affine.yield %next : vector<8xf32>
      }
      %own_squares = vector.reduction <add>, %squares : vector<8xf32> into f32
      %all_squares = gpu.all_reduce add %own_squares uniform {} : (f32) -> f32
      %mean = arith.divf %all_squares, %count : f32
      %padded = arith.addf %mean, %epsilon : f32
      %scale = math.rsqrt %padded : f32
      %scales = vector.broadcast %scale : f32 to vector<8xf32>

      affine.for %step = 0 to ${STEPS} {
        %col = affine.apply #column(%id, %step)
        %v = vector.load %kept[%step, %c0] : !kept, vector<8xf32>
        %narrow = vector.transfer_read %weight[%col], %pad : !row, vector<8xbf16>
        %w = arith.extf %narrow : vector<8xbf16> to vector<8xf32>
        %normal = arith.mulf %v, %scales : vector<8xf32>
        %weighted = arith.mulf %normal, %w : vector<8xf32>
        %rounded = arith.truncf %weighted : vector<8xf32> to vector<8xbf16>
        vector.transfer_write %rounded, %y[%row, %col] : vector<8xbf16>, !matrix
      }
      gpu.return
    }
  }
}
