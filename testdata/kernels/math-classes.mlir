// Float classes at their edges: zero, the largest subnormal, the least normal, the
// largest finite number, infinity and NaN, as IEEE 754 defines them for each format.
// vkrun: --grid 1 --block 6

gpu.module @kernels {
  gpu.func @classes() kernel {
    %t = gpu.thread_id x
    %halves = arith.constant dense<[0x0000, 0x83FF, 0x0400, 0xFBFF, 0xFC00, 0x7E00]> : tensor<6xf16>
    %brains = arith.constant dense<[0x0000, 0x807F, 0x0080, 0xFF7F, 0xFF80, 0x7FC0]> : tensor<6xbf16>
    %singles = arith.constant dense<[0x00000000, 0x807FFFFF, 0x00800000, 0xFF7FFFFF, 0xFF800000, 0x7FC00000]> : tensor<6xf32>
    %doubles = arith.constant dense<[0x0000000000000000, 0x800FFFFFFFFFFFFF, 0x0010000000000000,
                                     0xFFEFFFFFFFFFFFFF, 0xFFF0000000000000, 0x7FF8000000000000]> : tensor<6xf64>
    %half = tensor.extract %halves[%t] : tensor<6xf16>
    %brain = tensor.extract %brains[%t] : tensor<6xbf16>
    %single = tensor.extract %singles[%t] : tensor<6xf32>
    %double = tensor.extract %doubles[%t] : tensor<6xf64>
    %n0 = math.isnormal %half : f16
    %n1 = math.isnormal %brain : bf16
    %n2 = math.isnormal %single : f32
    %n3 = math.isnormal %double : f64
    %i0 = math.isinf %half : f16
    %i1 = math.isinf %brain : bf16
    %i2 = math.isinf %single : f32
    %i3 = math.isinf %double : f64
    gpu.printf "normal %d%d%d%d infinite %d%d%d%d\n", %n0, %n1, %n2, %n3, %i0, %i1, %i2, %i3 : i1, i1, i1, i1, i1, i1, i1, i1
    gpu.return
  }
}

// CHECK: normal 0000 infinite 0000
// CHECK-NEXT: normal 0000 infinite 0000
// CHECK-NEXT: normal 1111 infinite 0000
// CHECK-NEXT: normal 1111 infinite 0000
// CHECK-NEXT: normal 0000 infinite 1111
// CHECK-NEXT: normal 0000 infinite 0000
