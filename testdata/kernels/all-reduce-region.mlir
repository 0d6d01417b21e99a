// The greatest common divisor of a workgroup, by a region that loops and divides.
// vkrun: --grid 2 --block 9x11 --print out
gpu.module @kernels {
  gpu.func @all_reduce_region(%out: memref<2xi32>) kernel {
    %t = gpu.thread_id x
    %y = gpu.thread_id y
    %g = gpu.block_id x
    %n = affine.apply affine_map<(x, y, g) -> ((y * 9 + x + g * 100) * 42 + 126 + g * 14)>(%t, %y, %g)
    %x = arith.index_cast %n : index to i32
    %gcd = gpu.all_reduce %x uniform {
    ^bb0(%left: i32, %right: i32):
      %zero = arith.constant 0 : i32
      %last:2 = scf.while (%a = %left, %b = %right) : (i32, i32) -> (i32, i32) {
        %more = arith.cmpi ne, %b, %zero : i32
        scf.condition(%more) %a, %b : i32, i32
      } do {
      ^bb0(%a: i32, %b: i32):
        %rest = arith.remui %a, %b : i32
        scf.yield %b, %rest : i32, i32
      }
      gpu.yield %last#0 : i32
    } : (i32) -> i32
    memref.store %gcd, %out[%g] : memref<2xi32>
    gpu.return
  }
}

// CHECK: [42, 14]
