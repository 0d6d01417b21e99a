// Softmax of each row: y = exp(x - max x) / sum exp(x - max x).
//
// A workgroup holds its row in registers, so x is read once and y written once.
//
// vkrun: -D ROWS=16384 -D COLS=4096 -D BLOCK=256 --small ROWS=61 --small COLS=1531
// vkrun: -D STEPS=${ceildiv(COLS, 4 * BLOCK)} --grid ${ROWS} --block ${BLOCK}

!matrix = memref<${ROWS}x${COLS}xf32>
!kept = memref<${STEPS}x4xf32, #gpu.address_space<private>>
#column = affine_map<(id, step) -> ((step * ${BLOCK} + id) * 4)>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @softmax(%x: !matrix, %y: !matrix) private(%kept: !kept) kernel {
      %id = gpu.thread_id x
      %row = gpu.block_id x
      %c0 = arith.constant 0 : index
      %zero = arith.constant 0.0 : f32
      %one = arith.constant 1.0 : f32
      %lowest = arith.constant 0xFF800000 : f32

      // Past the end of the row the padding is -inf, which adds nothing to either reduction.
      %own_max = affine.for %step = 0 to ${STEPS} iter_args(%acc = %lowest) -> f32 {
        %col = affine.apply #column(%id, %step)
        %v = vector.transfer_read %x[%row, %col], %lowest : !matrix, vector<4xf32>
        vector.store %v, %kept[%step, %c0] : !kept, vector<4xf32>
        %next = vector.reduction <maxnumf>, %v, %acc : vector<4xf32> into f32
        affine.yield %next : f32
      }
      %max = gpu.all_reduce maxnumf %own_max uniform {} : (f32) -> f32
      %maxes = vector.broadcast %max : f32 to vector<4xf32>

      %own_sum = affine.for %step = 0 to ${STEPS} iter_args(%acc = %zero) -> f32 {
        %v = vector.load %kept[%step, %c0] : !kept, vector<4xf32>
        %shifted = arith.subf %v, %maxes : vector<4xf32>
        %e = math.exp %shifted : vector<4xf32>
        vector.store %e, %kept[%step, %c0] : !kept, vector<4xf32>
        %next = vector.reduction <add>, %e, %acc : vector<4xf32> into f32
        affine.yield %next : f32
      }
      %sum = gpu.all_reduce add %own_sum uniform {} : (f32) -> f32
      %scale = arith.divf %one, %sum : f32
      %scales = vector.broadcast %scale : f32 to vector<4xf32>

      affine.for %step = 0 to ${STEPS} {
        %col = affine.apply #column(%id, %step)
        %e = vector.load %kept[%step, %c0] : !kept, vector<4xf32>
        %v = arith.mulf %e, %scales : vector<4xf32>
        vector.transfer_write %v, %y[%row, %col] : vector<4xf32>, !matrix
      }
      gpu.return
    }
  }
}
