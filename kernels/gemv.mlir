// Multiplies an f16 matrix by a vector, with f32 sums: y = A x.
//
// A workgroup takes BATCH rows at once, so that each piece of x that it reads serves
// them all. Eight halves are one 128-bit load.
//
// vkrun: -D ROWS=8192 -D COLS=16384 -D BLOCK=256 -D BATCH=2 --small ROWS=101 --small COLS=4099
// vkrun: --grid ${ceildiv(ROWS, BATCH)} --block ${BLOCK}

!matrix = memref<${ROWS}x${COLS}xf16>
!x = memref<${COLS}xf16>
!y = memref<${ROWS}xf16>
!halves = vector<${BATCH}x8xf16>
!floats = vector<${BATCH}x8xf32>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @gemv(%a: !matrix, %x: !x, %y: !y) kernel {
      %id = gpu.thread_id x
      %group = gpu.block_id x
      %first = affine.apply affine_map<(group) -> (group * ${BATCH})>(%group)
      %pad = arith.constant 0.0 : f16
      %zeros = arith.constant dense<0.0> : !floats
      %sums = affine.for %step = 0 to ${COLS} step ${BLOCK * 8} iter_args(%acc = %zeros) -> !floats {
        %col = affine.apply affine_map<(step, id) -> (step + id * 8)>(%step, %id)
        %a16 = vector.transfer_read %a[%first, %col], %pad : !matrix, !halves
        %x16 = vector.transfer_read %x[%col], %pad : !x, vector<8xf16>
        %a32 = arith.extf %a16 : !halves to !floats
        %x32 = arith.extf %x16 : vector<8xf16> to vector<8xf32>
        %xs = vector.broadcast %x32 : vector<8xf32> to !floats
        %next = vector.fma %a32, %xs, %acc : !floats
        affine.yield %next : !floats
      }
      affine.for %r = 0 to ${BATCH} {
        %lanes = vector.extract %sums[%r] : vector<8xf32> from !floats
        %mine = vector.reduction <add>, %lanes : vector<8xf32> into f32
        %sum = gpu.all_reduce add %mine uniform {} : (f32) -> f32
        affine.if affine_set<(id, first, r) : (id == 0, ${ROWS - 1} - first - r >= 0)>(%id, %first, %r) {
          %result = arith.truncf %sum : f32 to f16
          affine.store %result, %y[%first + %r] : !y
        }
      }
      gpu.return
    }
  }
}
