// Complex functions in each quadrant, and where a plain formula would overflow.

memref.global "private" constant @points : memref<3xcomplex<f32>> = dense<[(0.75, 1.5), (-2.0, 0.25), (-0.5, -3.0)]>

func.func @show(%z: complex<f32>) {
  %re = complex.re %z : complex<f32>
  %im = complex.im %z : complex<f32>
  gpu.printf "%.3g %.3g\n", %re, %im : f32, f32
  return
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %points = memref.get_global @points : memref<3xcomplex<f32>>
    %z = memref.load %points[%t] : memref<3xcomplex<f32>>
    %w = complex.constant [1.25 : f32, -0.5 : f32] : complex<f32>
    %power = complex.pow %z, %w : complex<f32>
    %angle = complex.atan2 %z, %w : complex<f32>
    %large = complex.constant [1.0e30 : f32, 0.0 : f32] : complex<f32>
    %huge = complex.mul %z, %large : complex<f32>
    %huge_w = complex.mul %w, %large : complex<f32>
    %ratio = complex.div %huge, %huge_w : complex<f32>
    %root = complex.sqrt %huge : complex<f32>
    %log = complex.log %huge : complex<f32>
    func.call @show(%power) : (complex<f32>) -> ()
    func.call @show(%angle) : (complex<f32>) -> ()
    func.call @show(%ratio) : (complex<f32>) -> ()
    func.call @show(%root) : (complex<f32>) -> ()
    func.call @show(%log) : (complex<f32>) -> ()
    gpu.terminator
  }
  return
}

// CHECK: 1.43 3
// CHECK-NEXT: 1.39 1.07
// CHECK-NEXT: 0.103 1.24
// CHECK-NEXT: 1.1e+15 6.81e+14
// CHECK-NEXT: 69.6 1.11
// CHECK-NEXT: -10.4 -3
// CHECK-NEXT: -0.988 -0.119
// CHECK-NEXT: -1.45 -0.379
// CHECK-NEXT: 8.82e+13 1.42e+15
// CHECK-NEXT: 69.8 3.02
// CHECK-NEXT: -1.54 -0.681
// CHECK-NEXT: -1.69 -0.457
// CHECK-NEXT: 0.483 -2.21
// CHECK-NEXT: 1.13e+15 -1.33e+15
// CHECK-NEXT: 70.2 -1.74
