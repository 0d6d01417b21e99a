// Inclusive prefix sums: y[i] = x[0] + ... + x[i], in two launches.
//
// The first sums each tile. In the second, a workgroup adds up the sums of the tiles
// before its own and scans its tile from there. That reads x twice; a single pass
// would need workgroups to wait for each other, which Vulkan does not promise to allow.
//
// vkrun: -D N=67108864 -D BLOCK=256 -D STEPS=8 --small N=100003 --small BLOCK=128
// vkrun: -D TILE=${BLOCK * STEPS * 4} -D TILES=${ceildiv(N, TILE)} -D SUBGROUPS=${BLOCK / 32}
// vkrun: --subgroup-size 32 --require 'BLOCK % 32 == 0 && BLOCK <= 1024'

!array = memref<${N}xf32>
!sums = memref<${TILES}xf32>
!kept = memref<${STEPS}x4xf32, #gpu.address_space<private>>
!parts = memref<${SUBGROUPS}xf32, #gpu.address_space<workgroup>>

// A subgroup owns a stretch of the tile, and reads 128 adjacent floats of it at each step.
#element = affine_map<(tile, id, step) ->
  (tile * ${TILE} + (id floordiv 32) * ${STEPS * 128} + step * 128 + (id mod 32) * 4)>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @tiles(%x: !array, %sums: !sums) kernel {
      %id = gpu.thread_id x
      %group = gpu.block_id x
      // Going backwards leaves the start of x in the cache for the second launch.
      %tile = affine.apply affine_map<(group) -> (${TILES - 1} - group)>(%group)
      %zero = arith.constant 0.0 : f32
      %zeros = arith.constant dense<0.0> : vector<4xf32>
      %lanes = affine.for %step = 0 to ${STEPS} iter_args(%acc = %zeros) -> vector<4xf32> {
        %i = affine.apply #element(%tile, %id, %step)
        %v = vector.transfer_read %x[%i], %zero : !array, vector<4xf32>
        %next = arith.addf %acc, %v : vector<4xf32>
        affine.yield %next : vector<4xf32>
      }
      %mine = vector.reduction <add>, %lanes : vector<4xf32> into f32
      %sum = gpu.all_reduce add %mine uniform {} : (f32) -> f32
      affine.if affine_set<(id) : (id == 0)>(%id) {
        memref.store %sum, %sums[%tile] : !sums
      }
      gpu.return
    }

    // Returns the sum of the values of the lanes before this one, and of all 32.
    func.func @scan_lanes(%value: f32) -> (f32, f32) {
      %zero = arith.constant 0.0 : f32
      %one = arith.constant 1 : i32
      %last = arith.constant 31 : i32
      %width = arith.constant 32 : i32
      %inclusive = affine.for %round = 0 to 5 iter_args(%acc = %value) -> f32 {
        %shift = arith.index_cast %round : index to i32
        %distance = arith.shli %one, %shift : i32
        %lower, %exists = gpu.shuffle up %acc, %distance, %width : f32
        %term = arith.select %exists, %lower, %zero : f32
        %next = arith.addf %acc, %term : f32
        affine.yield %next : f32
      }
      %lower, %exists = gpu.shuffle up %inclusive, %one, %width : f32
      %before = arith.select %exists, %lower, %zero : f32
      %all, %valid = gpu.shuffle idx %inclusive, %last, %width : f32
      return %before, %all : f32, f32
    }

    gpu.func @scan(%x: !array, %sums: !sums, %y: !array)
        workgroup(%parts: !parts) private(%kept: !kept) kernel {
      %id = gpu.thread_id x
      %tile = gpu.block_id x
      %block = gpu.block_dim x
      %c0 = arith.constant 0 : index
      %zero = arith.constant 0.0 : f32
      affine.for %step = 0 to ${STEPS} {
        %i = affine.apply #element(%tile, %id, %step)
        %v = vector.transfer_read %x[%i], %zero : !array, vector<4xf32>
        vector.store %v, %kept[%step, %c0] : !kept, vector<4xf32>
      }
      %earlier = scf.for %other = %id to %tile step %block iter_args(%acc = %zero) -> f32 {
        %sum = memref.load %sums[%other] : !sums
        %next = arith.addf %acc, %sum : f32
        scf.yield %next : f32
      }

      // Scan the subgroup's stretch, in registers.
      %stretch = affine.for %step = 0 to ${STEPS} iter_args(%carry = %zero) -> f32 {
        %mine = affine.for %j = 0 to 4 iter_args(%acc = %zero) -> f32 {
          %v = affine.load %kept[%step, %j] : !kept
          %next = arith.addf %acc, %v : f32
          affine.store %next, %kept[%step, %j] : !kept
          affine.yield %next : f32
        }
        %before, %all = func.call @scan_lanes(%mine) : (f32) -> (f32, f32)
        %start = arith.addf %carry, %before : f32
        %starts = vector.broadcast %start : f32 to vector<4xf32>
        %local = vector.load %kept[%step, %c0] : !kept, vector<4xf32>
        %scanned = arith.addf %starts, %local : vector<4xf32>
        vector.store %scanned, %kept[%step, %c0] : !kept, vector<4xf32>
        %next = arith.addf %carry, %all : f32
        affine.yield %next : f32
      }
      affine.if affine_set<(id) : (id mod 32 == 0)>(%id) {
        affine.store %stretch, %parts[%id floordiv 32] : !parts
      }
      gpu.barrier

      // Add all that comes before the stretch: earlier tiles, then earlier subgroups.
      %tiles = gpu.all_reduce add %earlier uniform {} : (f32) -> f32
      %subgroup = affine.apply affine_map<(id) -> (id floordiv 32)>(%id)
      %start = affine.for %other = 0 to ${SUBGROUPS} iter_args(%acc = %tiles) -> f32 {
        %part = affine.load %parts[%other] : !parts
        %counts = arith.cmpi ult, %other, %subgroup : index
        %term = arith.select %counts, %part, %zero : f32
        %next = arith.addf %acc, %term : f32
        affine.yield %next : f32
      }
      %starts = vector.broadcast %start : f32 to vector<4xf32>
      affine.for %step = 0 to ${STEPS} {
        %i = affine.apply #element(%tile, %id, %step)
        %local = vector.load %kept[%step, %c0] : !kept, vector<4xf32>
        %v = arith.addf %starts, %local : vector<4xf32>
        vector.transfer_write %v, %y[%i] : vector<4xf32>, !array
      }
      gpu.return
    }
  }

  func.func @main(%x: !array, %y: !array) {
    %c1 = arith.constant 1 : index
    %tiles = arith.constant ${TILES} : index
    %block = arith.constant ${BLOCK} : index
    %sums = gpu.alloc() : !sums
    gpu.launch_func @kernels::@tiles blocks in (%tiles, %c1, %c1) threads in (%block, %c1, %c1)
      args(%x : !array, %sums : !sums)
    gpu.launch_func @kernels::@scan blocks in (%tiles, %c1, %c1) threads in (%block, %c1, %c1)
      args(%x : !array, %sums : !sums, %y : !array)
    gpu.dealloc %sums : !sums
    return
  }
}
