// Filters an image with 5x5 taps: y[i, j] = sum of taps[u, v] x[i + u - 2, j + v - 2].
//
// Outside the image x is zero. An invocation makes a patch of HEIGHT rows by four
// columns from a window that it holds in registers; the cache serves the overlap
// between neighbours' windows.
//
// vkrun: -D ROWS=8192 -D COLS=8192 -D HEIGHT=4 -D BX=32 -D BY=4 --small ROWS=203 --small COLS=316
// vkrun: --grid ${ceildiv(COLS, 4 * BX)}x${ceildiv(ROWS, HEIGHT * BY)} --block ${BX}x${BY}
// vkrun: --require 'COLS % 4 == 0'

!image = memref<${ROWS}x${COLS}xf32>
!window = memref<${HEIGHT + 4}x8xf32, #gpu.address_space<private>>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    // Reads two pixels from an even column. Reading from inside the image and then
    // choosing zero needs no branch, so all of a window's loads can be in flight together.
    func.func @pair(%x: !image, %i: index, %j: index) -> vector<2xf32> {
      %rows = arith.constant ${ROWS} : index
      %cols = arith.constant ${COLS} : index
      %last_row = arith.constant ${ROWS - 1} : index
      %last_pair = arith.constant ${COLS - 2} : index
      %zeros = arith.constant dense<0.0> : vector<2xf32>
      %row = arith.minui %i, %last_row : index
      %col = arith.minui %j, %last_pair : index
      %v = vector.load %x[%row, %col] : !image, vector<2xf32>
      %row_inside = arith.cmpi ult, %i, %rows : index
      %col_inside = arith.cmpi ult, %j, %cols : index
      %inside = arith.andi %row_inside, %col_inside : i1
      %pixels = arith.select %inside, %v, %zeros : vector<2xf32>
      return %pixels : vector<2xf32>
    }

    gpu.func @conv5x5(%x: !image, %taps: memref<5x5xf32>, %y: !image) private(%window: !window) kernel {
      %across = gpu.global_id x
      %down = gpu.global_id y
      %top = affine.apply affine_map<(down) -> (down * ${HEIGHT})>(%down)
      %left = affine.apply affine_map<(across) -> (across * 4)>(%across)
      %zeros = arith.constant dense<0.0> : vector<4xf32>
      affine.for %r = 0 to ${HEIGHT + 4} {
        affine.for %c = 0 to 8 step 2 {
          %i = affine.apply affine_map<(top, r) -> (top + r - 2)>(%top, %r)
          %j = affine.apply affine_map<(left, c) -> (left + c - 2)>(%left, %c)
          %pixels = func.call @pair(%x, %i, %j) : (!image, index, index) -> vector<2xf32>
          affine.vector_store %pixels, %window[%r, %c] : !window, vector<2xf32>
        }
      }
      affine.for %r = 0 to ${HEIGHT} {
        %sum = affine.for %t = 0 to 25 iter_args(%acc = %zeros) -> vector<4xf32> {
          %tap = affine.load %taps[%t floordiv 5, %t mod 5] : memref<5x5xf32>
          %weights = vector.broadcast %tap : f32 to vector<4xf32>
          %pixels = affine.vector_load %window[%r + %t floordiv 5, %t mod 5] : !window, vector<4xf32>
          %next = vector.fma %weights, %pixels, %acc : vector<4xf32>
          affine.yield %next : vector<4xf32>
        }
        affine.if affine_set<(top, r, left) : (${ROWS - 1} - top - r >= 0, ${COLS - 1} - left >= 0)>(%top, %r, %left) {
          affine.vector_store %sum, %y[%top + %r, %left] : !image, vector<4xf32>
        }
      }
      gpu.return
    }
  }
}
