// The Kernel flavour: arguments are parameters, and dynamic shared memory comes last.
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.0, [Kernel, Addresses, Int64, Int8], []>, #spirv.resource_limits<>>] {
  gpu.func @reverse(%data: memref<32xf32>, %scale: f32) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c0 = arith.constant 0 : index
    %last = arith.constant 31 : index
    %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %tile = memref.view %bytes[%c0][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<32xf32, #gpu.address_space<workgroup>>
    %t = gpu.thread_id x
    %x = memref.load %data[%t] : memref<32xf32>
    memref.store %x, %tile[%t] : memref<32xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    %mirror = arith.subi %last, %t : index
    %y = memref.load %tile[%mirror] : memref<32xf32, #gpu.address_space<workgroup>>
    %z = arith.mulf %y, %scale : f32
    memref.store %z, %data[%t] : memref<32xf32>
    gpu.return
  }
}
