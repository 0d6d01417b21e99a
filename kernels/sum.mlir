// Sums an array, in two launches.
//
// Each workgroup of the first sums one tile; the second sums those sums. The order
// of the additions is fixed, so every run on a device gives the same bits.
//
// vkrun: -D N=67108864 -D BLOCK=256 -D STEPS=16 --small N=100003
// vkrun: -D TILE=${BLOCK * STEPS * 4} -D TILES=${ceildiv(N, TILE)}

!array = memref<${N}xf32>
!sums = memref<${TILES}xf32>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    // Returns to every invocation the sum of `count` elements from `first`.
    func.func @sum_of(%x: memref<?xf32>, %first: index, %count: index) -> f32 {
      %id = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %stride = arith.constant ${BLOCK * 4} : index
      %zero = arith.constant 0.0 : f32
      %zeros = arith.constant dense<0.0> : vector<4xf32>
      %own = affine.apply affine_map<(first, id) -> (first + id * 4)>(%first, %id)
      %lanes = scf.for %step = %c0 to %count step %stride iter_args(%acc = %zeros) -> vector<4xf32> {
        %i = arith.addi %own, %step : index
        %v = vector.transfer_read %x[%i], %zero : memref<?xf32>, vector<4xf32>
        %next = arith.addf %acc, %v : vector<4xf32>
        scf.yield %next : vector<4xf32>
      }
      %mine = vector.reduction <add>, %lanes : vector<4xf32> into f32
      %sum = gpu.all_reduce add %mine uniform {} : (f32) -> f32
      return %sum : f32
    }

    gpu.func @tiles(%x: !array, %sums: !sums) kernel {
      %tile = gpu.block_id x
      %id = gpu.thread_id x
      %size = arith.constant ${TILE} : index
      %first = arith.muli %tile, %size : index
      %all = memref.cast %x : !array to memref<?xf32>
      %sum = func.call @sum_of(%all, %first, %size) : (memref<?xf32>, index, index) -> f32
      affine.if affine_set<(id) : (id == 0)>(%id) {
        memref.store %sum, %sums[%tile] : !sums
      }
      gpu.return
    }

    gpu.func @total(%sums: !sums, %total: memref<f32>) kernel {
      %id = gpu.thread_id x
      %first = arith.constant 0 : index
      %count = arith.constant ${TILES} : index
      %all = memref.cast %sums : !sums to memref<?xf32>
      %sum = func.call @sum_of(%all, %first, %count) : (memref<?xf32>, index, index) -> f32
      affine.if affine_set<(id) : (id == 0)>(%id) {
        memref.store %sum, %total[] : memref<f32>
      }
      gpu.return
    }
  }

  func.func @main(%x: !array, %total: memref<f32>) {
    %c1 = arith.constant 1 : index
    %tiles = arith.constant ${TILES} : index
    %block = arith.constant ${BLOCK} : index
    %sums = gpu.alloc() : !sums
    gpu.launch_func @kernels::@tiles blocks in (%tiles, %c1, %c1) threads in (%block, %c1, %c1)
      args(%x : !array, %sums : !sums)
    gpu.launch_func @kernels::@total blocks in (%c1, %c1, %c1) threads in (%block, %c1, %c1)
      args(%sums : !sums, %total : memref<f32>)
    gpu.dealloc %sums : !sums
    return
  }
}
