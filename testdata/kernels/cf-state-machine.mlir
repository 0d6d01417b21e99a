// A switch that jumps into the middle of a loop, with a vector and a memref among the block arguments.

memref.global "private" constant @other : memref<4xi32> = dense<[10, 20, 30, 40]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  %a = memref.alloc() : memref<4xi32>
  scf.for %i = %c0 to %c4 step %c1 {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %a[%i] : memref<4xi32>
  }
  %other = memref.get_global @other : memref<4xi32>
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c6, %sy = %c1, %sz = %c1) {
    %state = arith.index_cast %t : index to i8
    %start = arith.constant dense<[1, 2]> : vector<2xi32>
    %limit = arith.constant 50 : i32
    cf.switch %state : i8, [
      default: ^done(%start, %a : vector<2xi32>, memref<4xi32>),
      0: ^double(%start, %a : vector<2xi32>, memref<4xi32>),
      1: ^swap(%start, %other : vector<2xi32>, memref<4xi32>),
      2: ^test(%start, %other : vector<2xi32>, memref<4xi32>),
      4: ^swap(%start, %a : vector<2xi32>, memref<4xi32>)
    ]
  ^double(%v: vector<2xi32>, %m: memref<4xi32>):
    %pair = vector.load %m[%c1] : memref<4xi32>, vector<2xi32>
    %twice = arith.addi %v, %v : vector<2xi32>
    %grown = arith.addi %twice, %pair : vector<2xi32>
    cf.br ^swap(%grown, %m : vector<2xi32>, memref<4xi32>)
  ^swap(%w: vector<2xi32>, %kept: memref<4xi32>):
    %swapped = vector.shuffle %w, %w [1, 0] : vector<2xi32>, vector<2xi32>
    cf.br ^test(%swapped, %kept : vector<2xi32>, memref<4xi32>)
  ^test(%u: vector<2xi32>, %table: memref<4xi32>):
    %first = vector.extract %u[0] : i32 from vector<2xi32>
    %small = arith.cmpi slt, %first, %limit : i32
    cf.cond_br %small, ^double(%u, %table : vector<2xi32>, memref<4xi32>), ^done(%u, %table : vector<2xi32>, memref<4xi32>)
  ^done(%result: vector<2xi32>, %last: memref<4xi32>):
    %r:2 = vector.to_elements %result : vector<2xi32>
    %tag = memref.load %last[%c3] : memref<4xi32>
    gpu.printf "%d %d %d\n", %r#0, %r#1, %tag : i32, i32, i32
    gpu.terminator
  }
  return
}

// CHECK: 116 73 3
// CHECK-NEXT: 78 84 40
// CHECK-NEXT: 74 88 40
// CHECK-NEXT: 1 2 3
// CHECK-NEXT: 52 41 3
// CHECK-NEXT: 1 2 3
