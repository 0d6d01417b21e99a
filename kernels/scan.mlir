// Inclusive prefix sums: y[i] = x[0] + ... + x[i], in one pass over x.
//
// A workgroup scans a tile in registers, publishes the tile's sum, and looks back for
// the sum of all before it. The sums form a tree: a node of level 0 is a tile, and any
// other is 32 nodes of the level below, published by its last tile. So the look-back
// reads at most 31 nodes a level, and every schedule adds in one order and gives the same bits.
//
// Vulkan does not promise that an earlier workgroup runs while a later one waits. After
// PATIENCE polls a workgroup therefore computes the missing nodes itself.
//
// vkrun: -D N=67108864 -D BLOCK=256 -D STEPS=8 -D PATIENCE=100 --small N=100003 --small BLOCK=128
// vkrun: -D TILE=${BLOCK * STEPS * 4} -D TILES=${ceildiv(N, TILE)} -D SUBGROUPS=${BLOCK / 32}
// vkrun: -D LEVELS=${1 + min(TILES / 33, 1) + min(TILES / 1025, 1) + min(TILES / 32769, 1)}
// vkrun: --subgroup-size 32 --require 'BLOCK % 32 == 0 && BLOCK <= 1024 && TILES <= 1048576'

!array = memref<${N}xf32>
// A node is the complement of its sum's bits, or 0 while it is missing. Being one word, it needs
// no flag, and the atomics that alone reach it need order nothing else.
!tree = memref<${LEVELS}x${TILES}xi32>
!kept = memref<${STEPS}x4xf32, #gpu.address_space<private>>
!parts = memref<${SUBGROUPS}xf32, #gpu.address_space<workgroup>>

// A subgroup owns a stretch of the tile, and reads 128 adjacent floats of it at each step.
#element = affine_map<(tile, subgroup, step, lane) -> (tile * ${TILE} + (subgroup * ${STEPS} + step) * 128 + lane * 4)>
#lane = affine_map<(id) -> (id mod 32)>
#parent = affine_map<(node) -> (node floordiv 32)>
#child = affine_map<(parent, lane) -> (parent * 32 + lane)>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @clear(%tree: !tree) kernel {
      %node = gpu.global_id x
      %level = gpu.block_id y
      %missing = arith.constant 0 : i32
      affine.if affine_set<(node) : (${TILES - 1} - node >= 0)>(%node) {
        memref.store %missing, %tree[%level, %node] : !tree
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

    // Returns the prefix sums of four floats from each lane, starting from carry, and the next carry.
    func.func @scan_step(%v: vector<4xf32>, %carry: f32) -> (vector<4xf32>, f32) {
      %first = vector.extract %v[0] : f32 from vector<4xf32>
      %local, %mine = affine.for %j = 1 to 4 iter_args(%sums = %v, %acc = %first) -> (vector<4xf32>, f32) {
        %term = vector.extract %v[%j] : f32 from vector<4xf32>
        %next = arith.addf %acc, %term : f32
        %more = vector.insert %next, %sums[%j] : f32 into vector<4xf32>
        affine.yield %more, %next : vector<4xf32>, f32
      }
      %before, %all = func.call @scan_lanes(%mine) : (f32) -> (f32, f32)
      %start = arith.addf %carry, %before : f32
      %starts = vector.broadcast %start : f32 to vector<4xf32>
      %scanned = arith.addf %starts, %local : vector<4xf32>
      %next = arith.addf %carry, %all : f32
      return %scanned, %next : vector<4xf32>, f32
    }

    // Returns a tile's sum, by one subgroup, with the very additions of the tile's own workgroup.
    func.func @sum_tile(%x: !array, %tile: index, %lane: index) -> f32 {
      %zero = arith.constant 0.0 : f32
      %c0 = arith.constant 0 : index
      %c128 = arith.constant 128 : index
      %stretch = arith.constant ${STEPS * 128} : index
      // The bound changes nothing, and proves that the indices fit in 32 bits. Were it 0, the loops below would
      // be unrolled, into hundreds of barriers where shuffles are emulated.
      %last = arith.constant ${max(TILES - 1, 1)} : i32
      %number = arith.index_cast %tile : index to i32
      %least = arith.minui %number, %last : i32
      %bounded = arith.index_castui %least : i32 to index
      %from = affine.apply #element(%bounded, %c0, %c0, %c0)
      %to = affine.apply affine_map<(from) -> (from + ${TILE})>(%from)
      %mine = affine.apply #element(%bounded, %lane, %c0, %c0)
      %part = scf.for %first = %from to %to step %stretch iter_args(%own = %zero) -> f32 {
        %end = arith.addi %first, %stretch : index
        %sum = scf.for %at = %first to %end step %c128 iter_args(%carry = %zero) -> f32 {
          %i = affine.apply affine_map<(at, lane) -> (at + lane * 4)>(%at, %lane)
          %v = vector.transfer_read %x[%i], %zero : !array, vector<4xf32>
          %scanned, %next = func.call @scan_step(%v, %carry) : (vector<4xf32>, f32) -> (vector<4xf32>, f32)
          scf.yield %next : f32
        }
        %is_own = arith.cmpi eq, %first, %mine : index
        %kept = arith.select %is_own, %sum, %own : f32
        scf.yield %kept : f32
      }
      %before, %all = func.call @scan_lanes(%part) : (f32) -> (f32, f32)
      return %all : f32
    }

    func.func @encode(%sum: f32) -> i32 {
      %one = arith.constant 1 : i32
      %ones = arith.constant -1 : i32
      %bits = arith.bitcast %sum : f32 to i32
      %complement = arith.xori %bits, %ones : i32
      // This changes only one NaN, into another.
      %word = arith.maxui %complement, %one : i32
      return %word : i32
    }

    // The first `count` lanes each read a child of `parent`, and publish `word` there unless it is 0.
    // Returns their sums, and the first lane whose child is missing, or 32.
    func.func @visit(%tree: !tree, %level: index, %parent: index, %lane: index, %count: index, %word: i32) -> (f32, index) {
      %missing = arith.constant 0 : i32
      %ones = arith.constant -1 : i32
      %none = arith.constant 32 : i32
      %takes_part = arith.cmpi ult, %lane, %count : index
      %seen = scf.if %takes_part -> i32 {
        %node = affine.apply #child(%parent, %lane)
        %old = memref.atomic_rmw maxu %word, %tree[%level, %node] {vkrun.relaxed} : (i32, !tree) -> i32
        %new = arith.maxui %old, %word : i32
        scf.yield %new : i32
      } else {
        scf.yield %ones : i32
      }
      %bits = arith.xori %seen, %ones : i32
      %sum = arith.bitcast %bits : i32 to f32
      %is_missing = arith.cmpi eq, %seen, %missing : i32
      %number = arith.index_cast %lane : index to i32
      %vote = arith.select %is_missing, %number, %none : i32
      %least = gpu.subgroup_reduce minui %vote uniform : (i32) -> i32
      %gap = arith.index_cast %least : i32 to index
      return %sum, %gap : f32, index
    }

    // Goes down from a missing node to one that can be computed now, and publishes that.
    func.func @help(%x: !array, %tree: !tree, %top: index, %wanted: index, %lane: index) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c32 = arith.constant 32 : index
      %nothing = arith.constant 0 : i32
      %zero = arith.constant 0.0 : f32
      %level, %node, %children = scf.for %round = %c0 to %top step %c1
          iter_args(%level = %top, %node = %wanted, %unused = %zero) -> (index, index, f32) {
        %below = arith.subi %level, %c1 : index
        %sums, %gap = func.call @visit(%tree, %below, %node, %lane, %c32, %nothing) : (!tree, index, index, index, index, i32) -> (f32, index)
        %child = affine.apply #child(%node, %gap)
        %whole = arith.cmpi eq, %gap, %c32 : index
        %next_level = arith.select %whole, %level, %below : index
        %next_node = arith.select %whole, %node, %child : index
        scf.yield %next_level, %next_node, %sums : index, index, f32
      }
      %height = arith.index_cast %level : index to i32
      %is_tile = arith.cmpi eq, %height, %nothing : i32
      %sum = scf.if %is_tile -> f32 {
        %all = func.call @sum_tile(%x, %node, %lane) : (!array, index, index) -> f32
        scf.yield %all : f32
      } else {
        %before, %all = func.call @scan_lanes(%children) : (f32) -> (f32, f32)
        scf.yield %all : f32
      }
      // The lane that polls the node publishes it, and so is sure to see it next time.
      affine.if affine_set<(node, lane) : (node mod 32 - lane == 0)>(%node, %lane) {
        %word = func.call @encode(%sum) : (f32) -> i32
        %old = memref.atomic_rmw maxu %word, %tree[%level, %node] {vkrun.relaxed} : (i32, !tree) -> i32
      }
      return
    }

    // Publishes the nodes that end with this tile, and returns the sum of the tiles before it.
    func.func @look_back(%x: !array, %tree: !tree, %tile: index, %tile_sum: f32, %lane: index) -> f32 {
      %c31 = arith.constant 31 : index
      %c32 = arith.constant 32 : index
      %patience = arith.constant ${PATIENCE} : i32
      %one = arith.constant 1 : i32
      %nothing = arith.constant 0 : i32
      %width = arith.constant 32 : i32
      %zero = arith.constant 0.0 : f32
      %true = arith.constant true
      %prefix, %rest:3 = affine.for %level = 0 to ${LEVELS}
          iter_args(%acc = %zero, %node = %tile, %sum = %tile_sum, %ends_here = %true) -> (f32, index, f32, i1) {
        %parent = affine.apply #parent(%node)
        %place = affine.apply #lane(%node)
        %own = arith.extui %ends_here : i1 to i32
        %owns = arith.index_cast %own : i32 to index
        %count = arith.addi %place, %owns : index
        %is_own = arith.cmpi eq, %lane, %place : index
        %encoded = func.call @encode(%sum) : (f32) -> i32
        %word = arith.select %is_own, %encoded, %nothing : i32
        %found:3 = scf.while (%polls = %nothing) : (i32) -> (f32, index, i32) {
          %sums, %gap = func.call @visit(%tree, %level, %parent, %lane, %count, %word) : (!tree, index, index, index, index, i32) -> (f32, index)
          %lacks = arith.cmpi ne, %gap, %c32 : index
          scf.condition(%lacks) %sums, %gap, %polls : f32, index, i32
        } do {
        ^bb0(%sums: f32, %gap: index, %polls: i32):
          %overdue = arith.cmpi uge, %polls, %patience : i32
          scf.if %overdue {
            %wanted = affine.apply #child(%parent, %gap)
            func.call @help(%x, %tree, %level, %wanted, %lane) : (!array, !tree, index, index, index) -> ()
          }
          %next = arith.addi %polls, %one : i32
          scf.yield %next : i32
        }
        %before, %all = func.call @scan_lanes(%found#0) : (f32) -> (f32, f32)
        %source = arith.index_cast %place : index to i32
        %siblings, %valid = gpu.shuffle idx %before, %source, %width : f32
        %next = arith.addf %acc, %siblings : f32
        %is_last = arith.cmpi eq, %place, %c31 : index
        %parent_ends_here = arith.andi %ends_here, %is_last : i1
        affine.yield %next, %parent, %all, %parent_ends_here : f32, index, f32, i1
      }
      return %prefix : f32
    }

    gpu.func @scan(%x: !array, %tree: !tree, %y: !array) workgroup(%parts: !parts) private(%kept: !kept) kernel {
      %id = gpu.thread_id x
      %tile = gpu.block_id x
      %subgroup = affine.apply #parent(%id)
      %lane = affine.apply #lane(%id)
      %c0 = arith.constant 0 : index
      %zero = arith.constant 0.0 : f32
      affine.for %step = 0 to ${STEPS} {
        %i = affine.apply #element(%tile, %subgroup, %step, %lane)
        %v = vector.transfer_read %x[%i], %zero : !array, vector<4xf32>
        vector.store %v, %kept[%step, %c0] : !kept, vector<4xf32>
      }
      %stretch = affine.for %step = 0 to ${STEPS} iter_args(%carry = %zero) -> f32 {
        %v = vector.load %kept[%step, %c0] : !kept, vector<4xf32>
        %scanned, %next = func.call @scan_step(%v, %carry) : (vector<4xf32>, f32) -> (vector<4xf32>, f32)
        vector.store %scanned, %kept[%step, %c0] : !kept, vector<4xf32>
        affine.yield %next : f32
      }
      affine.if affine_set<(lane) : (lane == 0)>(%lane) {
        memref.store %stretch, %parts[%subgroup] : !parts
      }
      gpu.barrier

      // The first subgroup turns each stretch's sum into the sum of all before the stretch.
      affine.if affine_set<(subgroup) : (subgroup == 0)>(%subgroup) {
        %part = vector.transfer_read %parts[%lane], %zero : !parts, vector<1xf32>
        %scalar = vector.extract %part[0] : f32 from vector<1xf32>
        %before, %all = func.call @scan_lanes(%scalar) : (f32) -> (f32, f32)
        %prefix = func.call @look_back(%x, %tree, %tile, %all, %lane) : (!array, !tree, index, f32, index) -> f32
        %start = arith.addf %prefix, %before : f32
        affine.if affine_set<(lane) : (${SUBGROUPS - 1} - lane >= 0)>(%lane) {
          memref.store %start, %parts[%lane] : !parts
        }
      }
      gpu.barrier

      %start = memref.load %parts[%subgroup] : !parts
      %starts = vector.broadcast %start : f32 to vector<4xf32>
      affine.for %step = 0 to ${STEPS} {
        %i = affine.apply #element(%tile, %subgroup, %step, %lane)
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
    %levels = arith.constant ${LEVELS} : index
    %block = arith.constant ${BLOCK} : index
    %across = arith.ceildivui %tiles, %block : index
    %tree = gpu.alloc() : !tree
    gpu.launch_func @kernels::@clear blocks in (%across, %levels, %c1) threads in (%block, %c1, %c1) args(%tree : !tree)
    gpu.launch_func @kernels::@scan blocks in (%tiles, %c1, %c1) threads in (%block, %c1, %c1)
      args(%x : !array, %tree : !tree, %y : !array)
    gpu.dealloc %tree : !tree
    return
  }
}
