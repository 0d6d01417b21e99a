// Powers modulo a prime, by squaring: 64-bit products and remainders, as number-theoretic transforms have them.
// vkrun: -D N=2097152 --small N=1024 --grid ${N / 256} --block 256 --arg x=1..998244352 --arg e=0..2000000000
!array = memref<${N}xi32>
gpu.module @kernels {
  func.func @times(%a: i32, %b: i32) -> i32 {
    %prime = arith.constant 998244353 : i64
    %x = arith.extui %a : i32 to i64
    %y = arith.extui %b : i32 to i64
    %product = arith.muli %x, %y : i64
    %rest = arith.remui %product, %prime : i64
    %r = arith.trunci %rest : i64 to i32
    return %r : i32
  }
  gpu.func @modpow(%x: !array, %e: !array, %y: !array) kernel {
    %i = gpu.global_id x
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %base = memref.load %x[%i] : !array
    %exponent = memref.load %e[%i] : !array
    %r:3 = scf.while (%power = %one, %square = %base, %bits = %exponent) : (i32, i32, i32) -> (i32, i32, i32) {
      %more = arith.cmpi ne, %bits, %zero : i32
      scf.condition(%more) %power, %square, %bits : i32, i32, i32
    } do {
    ^bb0(%power: i32, %square: i32, %bits: i32):
      %odd = arith.trunci %bits : i32 to i1
      %next = scf.if %odd -> i32 {
        %product = func.call @times(%power, %square) : (i32, i32) -> i32
        scf.yield %product : i32
      } else {
        scf.yield %power : i32
      }
      %squared = func.call @times(%square, %square) : (i32, i32) -> i32
      %left = arith.shrui %bits, %one : i32
      scf.yield %next, %squared, %left : i32, i32, i32
    }
    memref.store %r#0, %y[%i] : !array
    gpu.return
  }
}
