// Sums, masks and quotients with a constant that has ones across both words of an i64.
// vkrun: --grid 1 --block 64 --arg x=1..1000 --arg y=1..3
gpu.module @kernels {
  gpu.func @masks(%x: memref<64xi64>, %y: memref<64xi64>, %out: memref<5x64xi64>) kernel {
    %i = gpu.thread_id x
    %mask = arith.constant 0xffffffffff : i64
    %a = memref.load %x[%i] : memref<64xi64>
    %b = memref.load %y[%i] : memref<64xi64>
    %low = arith.andi %a, %mask : i64
    %out0 = arith.addi %a, %mask : i64
    affine.store %out0, %out[0, symbol(%i)] : memref<5x64xi64>
    %out1 = arith.andi %out0, %mask : i64
    affine.store %out1, %out[1, symbol(%i)] : memref<5x64xi64>
    %out2 = arith.addi %low, %mask : i64
    affine.store %out2, %out[2, symbol(%i)] : memref<5x64xi64>
    %out3 = arith.andi %out2, %mask : i64
    affine.store %out3, %out[3, symbol(%i)] : memref<5x64xi64>
    %divisor = arith.andi %b, %mask : i64
    %out4 = arith.divui %out3, %divisor : i64
    affine.store %out4, %out[4, symbol(%i)] : memref<5x64xi64>
    gpu.return
  }
}
