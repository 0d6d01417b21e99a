// Loops with steps and bounds that are not constant, zero trips among them.

func.func @main() {
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c7, %sy = %c1, %sz = %c1) {
    %i = arith.index_cast %t : index to i32
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %three = arith.constant 3 : i32
    %minus4 = arith.constant -4 : i32
    %step = arith.addi %i, %one : i32
    %scaled = arith.muli %i, %three : i32
    %end = arith.addi %scaled, %minus4 : i32
    %by_three = scf.for %k = %minus4 to %end step %three iter_args(%sum = %one) -> i32 : i32 {
      %shifted = arith.muli %sum, %three : i32
      %next = arith.addi %shifted, %k : i32
      scf.yield %next : i32
    }
    %by_step = scf.for %k = %minus4 to %end step %step iter_args(%sum = %one) -> i32 : i32 {
      %shifted = arith.muli %sum, %three : i32
      %next = arith.addi %shifted, %k : i32
      scf.yield %next : i32
    }
    %picked = scf.index_switch %t -> i32
    case 4 {
      scf.yield %minus4 : i32
    }
    case 1 {
      scf.yield %by_step : i32
    }
    case 2 {
      scf.yield %three : i32
    }
    default {
      scf.yield %zero : i32
    }
    gpu.printf "%d %d %d\n", %by_three, %by_step, %picked : i32, i32, i32
    gpu.terminator
  }
  return
}

// CHECK: 1 1 0
// CHECK-NEXT: -1 -5 -5
// CHECK-NEXT: -4 -4 3
// CHECK-NEXT: -10 -5 0
// CHECK-NEXT: -25 0 -4
// CHECK-NEXT: -67 5 0
// CHECK-NEXT: -190 10 0
