// A region that updates a byte atomically: 3x + 1, thirty times over.
// vkrun: --grid 2 --block 45 --arg cells=1,2,3 --print cells
gpu.module @kernels {
  gpu.func @atomics_generic(%cells: memref<3xi8>) kernel {
    %c3 = arith.constant 3 : index
    %one = arith.constant 1 : i8
    %three = arith.constant 3 : i8
    %t = gpu.global_id x
    %slot = arith.remui %t, %c3 : index
    %old = memref.generic_atomic_rmw %cells[%slot] : memref<3xi8> {
    ^bb0(%x: i8):
      %tripled = arith.muli %x, %three : i8
      %next = arith.addi %tripled, %one : i8
      memref.atomic_yield %next : i8
    }
    gpu.return
  }
}

// CHECK: [21, -50, -121]
