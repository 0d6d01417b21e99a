// Normalizes each row: y = (x - mean) / sqrt(variance + 1e-5) * weight + bias.
//
// A workgroup holds its row in registers, so the variance can be taken around the
// true mean, free of cancellation, while x is read once.
//
// vkrun: -D ROWS=16384 -D COLS=4096 -D BLOCK=256 --small ROWS=61 --small COLS=1531
// vkrun: -D STEPS=${ceildiv(COLS, 4 * BLOCK)} --grid ${ROWS} --block ${BLOCK}

!matrix = memref<${ROWS}x${COLS}xf32>
!row = memref<${COLS}xf32>
!kept = memref<${STEPS}x4xf32, #gpu.address_space<private>>
#column = affine_map<(id, step) -> ((step * ${BLOCK} + id) * 4)>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @layernorm(%x: !matrix, %weight: !row, %bias: !row, %y: !matrix) private(%kept: !kept) kernel {
      %id = gpu.thread_id x
      %row = gpu.block_id x
      %c0 = arith.constant 0 : index
      %cols = arith.constant ${COLS} : index
      %zero = arith.constant 0.0 : f32
      %zeros = arith.constant dense<0.0> : vector<4xf32>
      %count = arith.constant ${COLS}.0 : f32
      %epsilon = arith.constant 1.0e-5 : f32

      %own_sum = affine.for %step = 0 to ${STEPS} iter_args(%acc = %zero) -> f32 {
        %col = affine.apply #column(%id, %step)
        %v = vector.transfer_read %x[%row, %col], %zero : !matrix, vector<4xf32>
        vector.store %v, %kept[%step, %c0] : !kept, vector<4xf32>
        %next = vector.reduction <add>, %v, %acc : vector<4xf32> into f32
        affine.yield %next : f32
      }
      %sum = gpu.all_reduce add %own_sum uniform {} : (f32) -> f32
      %mean = arith.divf %sum, %count : f32
      %means = vector.broadcast %mean : f32 to vector<4xf32>

      %squares = affine.for %step = 0 to ${STEPS} iter_args(%acc = %zeros) -> vector<4xf32> {
        %col = affine.apply #column(%id, %step)
        %left = arith.subi %cols, %col : index
        %inside = vector.create_mask %left : vector<4xi1>
        %v = vector.load %kept[%step, %c0] : !kept, vector<4xf32>
        %centred = arith.subf %v, %means : vector<4xf32>
        %d = arith.select %inside, %centred, %zeros : vector<4xi1>, vector<4xf32>
        vector.store %d, %kept[%step, %c0] : !kept, vector<4xf32>
        %next = vector.fma %d, %d, %acc : vector<4xf32>
        affine.yield %next : vector<4xf32>
      }
      %own_squares = vector.reduction <add>, %squares : vector<4xf32> into f32
      %all_squares = gpu.all_reduce add %own_squares uniform {} : (f32) -> f32
      %variance = arith.divf %all_squares, %count : f32
      %padded = arith.addf %variance, %epsilon : f32
      %scale = math.rsqrt %padded : f32
      %scales = vector.broadcast %scale : f32 to vector<4xf32>

      affine.for %step = 0 to ${STEPS} {
        %col = affine.apply #column(%id, %step)
        %d = vector.load %kept[%step, %c0] : !kept, vector<4xf32>
        %w = vector.transfer_read %weight[%col], %zero : !row, vector<4xf32>
        %b = vector.transfer_read %bias[%col], %zero : !row, vector<4xf32>
        %normal = arith.mulf %d, %scales : vector<4xf32>
        %v = vector.fma %normal, %w, %b : vector<4xf32>
        vector.transfer_write %v, %y[%row, %col] : vector<4xf32>, !matrix
      }
      gpu.return
    }
  }
}
