// The complex functions of one argument, off the axes and far along the real one.

memref.global "private" constant @points : memref<3xcomplex<f64>> = dense<[(0.25, -0.375), (-2.0, 1.25), (21.0, 0.5)]>

func.func @show(%z: complex<f64>) {
  %re = complex.re %z : complex<f64>
  %im = complex.im %z : complex<f64>
  gpu.printf "%.6g %.6g\n", %re, %im : f64, f64
  return
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %points = memref.get_global @points : memref<3xcomplex<f64>>
    %z = memref.load %points[%t] : memref<3xcomplex<f64>>
    %neg = complex.neg %z : complex<f64>
    func.call @show(%neg) : (complex<f64>) -> ()
    %conj = complex.conj %z : complex<f64>
    func.call @show(%conj) : (complex<f64>) -> ()
    %sign = complex.sign %z : complex<f64>
    func.call @show(%sign) : (complex<f64>) -> ()
    %rsqrt = complex.rsqrt %z : complex<f64>
    func.call @show(%rsqrt) : (complex<f64>) -> ()
    %exp = complex.exp %z : complex<f64>
    func.call @show(%exp) : (complex<f64>) -> ()
    %expm1 = complex.expm1 %z : complex<f64>
    func.call @show(%expm1) : (complex<f64>) -> ()
    %log1p = complex.log1p %z : complex<f64>
    func.call @show(%log1p) : (complex<f64>) -> ()
    %sin = complex.sin %z : complex<f64>
    func.call @show(%sin) : (complex<f64>) -> ()
    %cos = complex.cos %z : complex<f64>
    func.call @show(%cos) : (complex<f64>) -> ()
    %tan = complex.tan %z : complex<f64>
    func.call @show(%tan) : (complex<f64>) -> ()
    %tanh = complex.tanh %z : complex<f64>
    func.call @show(%tanh) : (complex<f64>) -> ()
    %twice = complex.sub %z, %neg : complex<f64>
    %back = complex.add %twice, %neg : complex<f64>
    %same = complex.eq %back, %z : complex<f64>
    %other = complex.neq %conj, %z : complex<f64>
    %size = complex.abs %z : complex<f64>
    %angle = complex.angle %z : complex<f64>
    gpu.printf "%d %d %.6g %.6g\n", %same, %other, %size, %angle : i1, i1, f64, f64
    gpu.terminator
  }
  return
}

// CHECK: -0.25 0.375
// CHECK-NEXT: 0.25 0.375
// CHECK-NEXT: 0.5547 -0.83205
// CHECK-NEXT: 1.31331 0.702863
// CHECK-NEXT: 1.1948 -0.470303
// CHECK-NEXT: 0.194795 -0.470303
// CHECK-NEXT: 0.266232 -0.291457
// CHECK-NEXT: 0.265004 -0.371918
// CHECK-NEXT: 1.03784 0.0949663
// CHECK-NEXT: 0.220703 -0.378553
// CHECK-NEXT: 0.280262 -0.366607
// CHECK-NEXT: 1 1 0.450694 -0.982794
// CHECK-NEXT: 2 -1.25
// CHECK-NEXT: -2 -1.25
// CHECK-NEXT: -0.847998 0.529999
// CHECK-NEXT: 0.179511 -0.625919
// CHECK-NEXT: 0.0426742 0.128431
// CHECK-NEXT: -0.957326 0.128431
// CHECK-NEXT: 0.470492 2.24554
// CHECK-NEXT: -1.71714 -0.666634
// CHECK-NEXT: -0.785862 1.45662
// CHECK-NEXT: 0.138137 1.10432
// CHECK-NEXT: -1.02953 0.0225778
// CHECK-NEXT: 1 1 2.3585 2.58299
// CHECK-NEXT: -21 -0.5
// CHECK-NEXT: 21 -0.5
// CHECK-NEXT: 0.999717 0.0238028
// CHECK-NEXT: 0.218172 -0.00259691
// CHECK-NEXT: 1.15737e+09 6.32274e+08
// CHECK-NEXT: 1.15737e+09 6.32274e+08
// CHECK-NEXT: 3.0913 0.0227234
// CHECK-NEXT: 0.943435 -0.285419
// CHECK-NEXT: -0.617634 -0.435977
// CHECK-NEXT: -0.801789 1.02809
// CHECK-NEXT: 1 9.67611e-19
// CHECK-NEXT: 1 1 21.006 0.023805
