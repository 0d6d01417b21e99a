// Beside a conversion of f32 to i64, NVIDIA's driver 580 counts the bits of a sign-extended byte.
// vkrun: --grid 1 --block 1 --arg byte=-1 --arg real=3 --expect whole=3 --expect count=8
gpu.module @kernels {
  gpu.func @convert(%byte: memref<4xi8>, %real: memref<1xf32>, %whole: memref<1xi64>, %count: memref<1xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %x = memref.load %real[%c0] : memref<1xf32>
    %n = arith.fptosi %x : f32 to i64
    %b = memref.load %byte[%c2] : memref<4xi8>
    %ones = math.ctpop %b : i8
    %wide = arith.extsi %ones : i8 to i32
    memref.store %n, %whole[%c0] : memref<1xi64>
    memref.store %wide, %count[%c0] : memref<1xi32>
    gpu.return
  }
}
