// A kernel as HIP has it: bare pointers, and a device function that takes any address space.
// Invocation t reads word 2t+1 of 0, 1, 2..., and the low byte of word 2t+2 through the
// other pointer if t is odd.
// vkrun: --grid 1 --block 4 --arg in=12:iota --arg other=12:100 --arg out=4:zeros

gpu.module @kernels {
  func.func @fetch(%rows: !llvm.ptr, %row: i64) -> i32 {
    %p = llvm.getelementptr inbounds %rows[%row, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<2 x i32>
    %x = llvm.load %p : !llvm.ptr -> i32
    return %x : i32
  }

  gpu.func @pointers(%in: !llvm.ptr<1>, %other: !llvm.ptr, %out: !llvm.ptr) kernel {
    %id = gpu.thread_id x
    %t = arith.index_cast %id : index to i64
    %generic = llvm.addrspacecast %in : !llvm.ptr<1> to !llvm.ptr
    %word = func.call @fetch(%generic, %t) : (!llvm.ptr, i64) -> i32
    %first = llvm.load %other : !llvm.ptr -> i32

    %odd = arith.trunci %t : i64 to i1
    %chosen = arith.select %odd, %other, %generic : !llvm.ptr
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %walked = scf.for %i = %c0 to %id step %c1 iter_args(%p = %chosen) -> !llvm.ptr {
      %next = llvm.getelementptr %p[1] : (!llvm.ptr) -> !llvm.ptr, vector<2xi32>
      scf.yield %next : !llvm.ptr
    }
    %low = llvm.getelementptr %walked[8] : (!llvm.ptr) -> !llvm.ptr, i8
    %byte = llvm.load %low : !llvm.ptr -> i8
    %wide = arith.extui %byte : i8 to i32

    %slot = llvm.getelementptr %out[%t] : (!llvm.ptr, i64) -> !llvm.ptr, i32
    llvm.store %word, %slot : i32, !llvm.ptr
    gpu.printf "%d %d %d\n", %word, %wide, %first : i32, i32, i32
    gpu.return
  }
}

// CHECK: 1 2 100
// CHECK-NEXT: 3 100 100
// CHECK-NEXT: 5 6 100
// CHECK-NEXT: 7 100 100
