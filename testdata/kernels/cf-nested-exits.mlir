// Branches that continue and leave two loops at once, and returns from inside them.

func.func @search(%n: i32) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %five = arith.constant 5 : i32
  cf.br ^outer(%one, %zero : i32, i32)
^outer(%i: i32, %tries: i32):
  %more = arith.cmpi slt, %i, %five : i32
  %next_i = arith.addi %i, %one : i32
  cf.cond_br %more, ^inner(%i, %tries : i32, i32), ^missing
^inner(%j: i32, %tried: i32):
  %product = arith.muli %i, %j : i32
  %counted = arith.addi %tried, %one : i32
  %hit = arith.cmpi eq, %product, %n : i32
  cf.cond_br %hit, ^found, ^step
^step:
  %past = arith.cmpi sgt, %product, %n : i32
  cf.cond_br %past, ^outer(%next_i, %counted : i32, i32), ^again
^again:
  %next_j = arith.addi %j, %one : i32
  %room = arith.cmpi slt, %next_j, %five : i32
  cf.cond_br %room, ^inner(%next_j, %counted : i32, i32), ^outer(%next_i, %counted : i32, i32)
^found:
  return %j, %counted : i32, i32
^missing:
  return %zero, %tries : i32, i32
^never:
  ub.unreachable
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c14 = arith.constant 14 : index
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c14, %sy = %c1, %sz = %c1) {
    %n = arith.index_cast %t : index to i32
    %r:2 = func.call @search(%n) : (i32) -> (i32, i32)
    gpu.printf "%d %d\n", %r#0, %r#1 : i32, i32
    gpu.terminator
  }
  return
}

// CHECK: 0 4
// CHECK-NEXT: 1 1
// CHECK-NEXT: 2 2
// CHECK-NEXT: 3 3
// CHECK-NEXT: 4 4
// CHECK-NEXT: 0 8
// CHECK-NEXT: 3 6
// CHECK-NEXT: 0 9
// CHECK-NEXT: 4 7
// CHECK-NEXT: 3 8
// CHECK-NEXT: 0 10
// CHECK-NEXT: 0 10
// CHECK-NEXT: 4 9
// CHECK-NEXT: 0 10
