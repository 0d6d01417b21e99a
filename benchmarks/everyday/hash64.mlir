// A 64-bit hash of each seed with a message of 64 words: products, rotations and a final mix.
// vkrun: -D N=4194304 --small N=1024 --grid ${N / 256} --block 256 --arg seed=wide --arg message=wide
gpu.module @kernels {
  gpu.func @hash64(%seed: memref<${N}xi64>, %message: memref<64xi64>, %y: memref<${N}xi64>) kernel {
    %i = gpu.global_id x
    %first = arith.constant 0x9e3779b185ebca87 : i64
    %second = arith.constant 0xc2b2ae3d27d4eb4f : i64
    %c29 = arith.constant 29 : i64
    %c31 = arith.constant 31 : i64
    %c33 = arith.constant 33 : i64
    %start = memref.load %seed[%i] : memref<${N}xi64>
    %state = affine.for %k = 0 to 64 iter_args(%h = %start) -> i64 {
      %word = affine.load %message[%k] : memref<64xi64>
      %sum = arith.addi %h, %word : i64
      %up = arith.shli %sum, %c31 : i64
      %down = arith.shrui %sum, %c33 : i64
      %rotated = arith.ori %up, %down : i64
      %next = arith.muli %rotated, %first : i64
      affine.yield %next : i64
    }
    %top = arith.shrui %state, %c33 : i64
    %folded = arith.xori %state, %top : i64
    %spread = arith.muli %folded, %second : i64
    %rest = arith.shrui %spread, %c29 : i64
    %hash = arith.xori %spread, %rest : i64
    memref.store %hash, %y[%i] : memref<${N}xi64>
    gpu.return
  }
}
