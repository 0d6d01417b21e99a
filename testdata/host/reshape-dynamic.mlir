// Shapes of a dynamic length, a tensor with an encoding, and calls of libm. The values are mlir-runner's, with the encoding left out.
func.func private @powf(f32, f32) -> f32
func.func private @cbrt(f64) -> f64
memref.global "private" @six : memref<6xi32> = dense<[0, 1, 2, 3, 4, 5]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %list = memref.alloca(%c2) : memref<?xindex>
  memref.store %c3, %list[%c0] : memref<?xindex>
  memref.store %c2, %list[%c1] : memref<?xindex>
  %six = memref.get_global @six : memref<6xi32>
  %unranked = memref.reshape %six(%list) : (memref<6xi32>, memref<?xindex>) -> memref<*xi32>
  %rows = memref.cast %unranked : memref<*xi32> to memref<3x2xi32>
  %a = memref.load %rows[%c2, %c0] : memref<3x2xi32>
  // CHECK: 4
  vector.print %a : i32

  %values = arith.constant dense<[0, 1, 2, 3, 4, 5]> : tensor<6xi32, "tag">
  %sizes = tensor.from_elements %c1, %c2, %c3 : tensor<3xindex>
  %shape = tensor.cast %sizes : tensor<3xindex> to tensor<?xindex>
  %reshaped = tensor.reshape %values(%shape) : (tensor<6xi32, "tag">, tensor<?xindex>) -> tensor<*xi32>
  %cube = tensor.cast %reshaped : tensor<*xi32> to tensor<1x2x3xi32>
  %b = tensor.extract %cube[%c0, %c1, %c0] : tensor<1x2x3xi32>
  // CHECK-NEXT: 3
  vector.print %b : i32

  %x = arith.constant 1.5 : f32
  %y = arith.constant 2.0 : f32
  %z = arith.constant 27.0 : f64
  %power = call @powf(%x, %y) : (f32, f32) -> f32
  %root = call @cbrt(%z) : (f64) -> f64
  // CHECK-NEXT: 2.25
  vector.print %power : f32
  // CHECK-NEXT: 3
  vector.print %root : f64
  return
}
