// Only the invocations 1, 4, 7 and so on reach the reductions, which leave the others out:
// the sum of their ids, -5e9 times the greatest, and the sum in a cluster.
// vkrun: --grid 1 --block 70 --subgroup-size 64

gpu.module @kernels {
  gpu.func @partial() kernel {
    %c1 = arith.constant 1 : i32
    %c3 = arith.constant 3 : i32
    %c33 = arith.constant 33 : i32
    %factor = arith.constant -5000000000 : i64
    %id = gpu.thread_id x
    %t = arith.index_cast %id : index to i32
    %rest = arith.remui %t, %c3 : i32
    %active = arith.cmpi eq, %rest, %c1 : i32
    scf.if %active {
      %sum = gpu.subgroup_reduce add %t : (i32) -> i32
      %long = arith.extsi %t : i32 to i64
      %scaled = arith.muli %long, %factor : i64
      %least = gpu.subgroup_reduce minsi %scaled : (i64) -> i64
      %float = arith.sitofp %t : i32 to f32
      %cluster = gpu.subgroup_reduce add %float cluster(size = 2, stride = 2) : (f32) -> f32
      %place = arith.remui %t, %c33 : i32
      %shown = arith.cmpi eq, %place, %c1 : i32
      scf.if %shown {
        gpu.printf "%d: %d %lld %g\n", %t, %sum, %least, %cluster : i32, i32, i64, f32
      }
    }
    gpu.return
  }
}

// CHECK: {{^}}1: 651 -305000000000 1{{$}}
// CHECK-NEXT: {{^}}34: 651 -305000000000 34{{$}}
// CHECK-NEXT: {{^}}67: 131 -335000000000 67{{$}}
