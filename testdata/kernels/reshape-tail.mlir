// At -O2 each invocation does four of these seven elements, which leaves more single
// elements than sets of four. Each element is twice its index.
// vkrun: -O2 --grid 1 --block 7 --arg a=iota --print a

gpu.module @kernels {
  gpu.func @double(%a: memref<7xi32>) kernel {
    %t = gpu.thread_id x
    %x = memref.load %a[%t] : memref<7xi32>
    %y = arith.addi %x, %x : i32
    memref.store %y, %a[%t] : memref<7xi32>
    gpu.return
  }
}

// CHECK: [0, 2, 4, 6, 8, 10, 12]
