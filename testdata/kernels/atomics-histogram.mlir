// Counts in workgroup memory, as f16 and i32, that are then added to a buffer as f32 and i32.
// vkrun: --grid 3 --block 64 --arg floats=zeros --arg counts=zeros --print floats --print counts
gpu.module @kernels {
  gpu.func @atomics_histogram(%floats: memref<7xf32>, %counts: memref<7xi32>)
      workgroup(%halves: memref<7xf16, #gpu.address_space<workgroup>>,
                %words: memref<7xi32, #gpu.address_space<workgroup>>) kernel {
    %c7 = arith.constant 7 : index
    %i0 = arith.constant 0 : i32
    %i1 = arith.constant 1 : i32
    %zero = arith.constant 0.0 : f16
    %one = arith.constant 1.0 : f16
    %t = gpu.thread_id x
    %keeper = arith.cmpi ult, %t, %c7 : index
    scf.if %keeper {
      memref.store %zero, %halves[%t] : memref<7xf16, #gpu.address_space<workgroup>>
      memref.store %i0, %words[%t] : memref<7xi32, #gpu.address_space<workgroup>>
    }
    gpu.barrier
    %n = gpu.global_id x
    %square = arith.muli %n, %n : index
    %bin = arith.remui %square, %c7 : index
    %0 = memref.atomic_rmw addf %one, %halves[%bin] : (f16, memref<7xf16, #gpu.address_space<workgroup>>) -> f16
    %1 = memref.atomic_rmw addi %i1, %words[%bin] : (i32, memref<7xi32, #gpu.address_space<workgroup>>) -> i32
    gpu.barrier
    scf.if %keeper {
      %half = memref.load %halves[%t] : memref<7xf16, #gpu.address_space<workgroup>>
      %float = arith.extf %half : f16 to f32
      %2 = memref.atomic_rmw addf %float, %floats[%t] : (f32, memref<7xf32>) -> f32
      %word = memref.load %words[%t] : memref<7xi32, #gpu.address_space<workgroup>>
      %3 = memref.atomic_rmw addi %word, %counts[%t] : (i32, memref<7xi32>) -> i32
    }
    gpu.return
  }
}

// CHECK: [28, 55, 54, 0, 55, 0, 0]
// CHECK: [28, 55, 54, 0, 55, 0, 0]
