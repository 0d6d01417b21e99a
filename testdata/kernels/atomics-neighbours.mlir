// Atomics on bytes and halves that share a word never carry into their neighbours.
// vkrun: --grid 4 --block 50 --arg sums=zeros --arg peaks=zeros --arg masks=-1
// vkrun: --print sums --print peaks --print masks
gpu.module @kernels {
  gpu.func @atomics_neighbours(%sums: memref<5xi8>, %peaks: memref<5xi16>, %masks: memref<5xi8>) kernel {
    %c5 = arith.constant 5 : index
    %factor = arith.constant 331 : i16
    %ones = arith.constant 0x55 : i8
    %t = gpu.global_id x
    %slot = arith.remui %t, %c5 : index
    %byte = arith.index_cast %t : index to i8
    %half = arith.index_cast %t : index to i16
    %spread = arith.muli %half, %factor : i16
    %mask = arith.ori %byte, %ones : i8
    %0 = memref.atomic_rmw addi %byte, %sums[%slot] : (i8, memref<5xi8>) -> i8
    %1 = memref.atomic_rmw maxs %spread, %peaks[%slot] : (i16, memref<5xi16>) -> i16
    %2 = memref.atomic_rmw andi %mask, %masks[%slot] : (i8, memref<5xi8>) -> i8
    gpu.return
  }
}

// CHECK: [60, 100, -116, -76, -36]
// CHECK: [31445, 31776, 32107, 32438, 31114]
// CHECK: [85, 85, 85, 85, 85]
