// A loop with two entries, and values that pass between its blocks and out of it.

func.func @main() {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    %i = arith.index_cast %t : index to i32
    %one = arith.constant 1 : i32
    %three = arith.constant 3 : i32
    %limit = arith.constant 40 : i32
    %odd = arith.trunci %i : i32 to i1
    cf.cond_br %odd, ^triple(%i, %one : i32, i32), ^add(%one, %i : i32, i32)
  ^triple(%x: i32, %steps: i32):
    %tripled = arith.muli %x, %three : i32
    %more = arith.addi %steps, %one : i32
    %large = arith.cmpi sgt, %tripled, %limit : i32
    cf.cond_br %large, ^left, ^add(%tripled, %more : i32, i32)
  ^add(%y: i32, %count: i32):
    %sum = arith.addi %y, %count : i32
    %far = arith.cmpi sgt, %sum, %limit : i32
    cf.cond_br %far, ^right, ^triple(%sum, %count : i32, i32)
  ^left:
    gpu.printf "left %d after %d from %d\n", %tripled, %more, %x : i32, i32, i32
    gpu.terminator
  ^right:
    gpu.printf "right %d after %d from %d\n", %sum, %count, %y : i32, i32, i32
    gpu.terminator
  }
  return
}

// CHECK: left 42 after 3 from 14
// CHECK-NEXT: left 54 after 4 from 18
// CHECK-NEXT: left 120 after 5 from 40
// CHECK-NEXT: left 108 after 4 from 36
// CHECK-NEXT: left 60 after 6 from 20
// CHECK-NEXT: left 51 after 3 from 17
// CHECK-NEXT: left 84 after 8 from 28
// CHECK-NEXT: left 69 after 3 from 23
