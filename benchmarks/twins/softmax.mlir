// The twin of ../glsl/softmax.comp: the same launch, accesses and arithmetic.
//
// vkrun: -D ROWS=16384 --small ROWS=16 --grid ${ROWS} --block 256 --subgroup-size 32

!matrix = memref<${ROWS}x4096xf32>
!parts = memref<16xf32, #gpu.address_space<workgroup>>
!kept = memref<4x4xf32, #gpu.address_space<private>>

gpu.module @twins {
  gpu.func @softmax(%a: !matrix, %unused: memref<4xf32>, %c: !matrix) workgroup(%s: !parts) private(%kept: !kept) kernel {
    %id = gpu.thread_id x
    %row = gpu.block_id x
    %lane = gpu.lane_id
    %subgroup = gpu.subgroup_id : index
    %zero = arith.constant 0.0 : f32
    %one = arith.constant 1.0 : f32
    %lowest = arith.constant -1.0e30 : f32
    %own_max = affine.for %i = 0 to 4 iter_args(%acc = %lowest) -> f32 {
      %v = affine.vector_load %a[%row, (%id + %i * 256) * 4] : !matrix, vector<4xf32>
      affine.vector_store %v, %kept[%i, 0] : !kept, vector<4xf32>
      %next = vector.reduction <maxnumf>, %v, %acc : vector<4xf32> into f32
      affine.yield %next : f32
    }
    %near_max = gpu.subgroup_reduce maxnumf %own_max uniform : (f32) -> f32
    affine.if affine_set<(lane) : (lane == 0)>(%lane) {
      affine.store %near_max, %s[%subgroup] : !parts
    }
    gpu.barrier
    %max = affine.for %i = 0 to 8 iter_args(%acc = %near_max) -> f32 {
      %part = affine.load %s[%i] : !parts
      %next = arith.maxnumf %acc, %part : f32
      affine.yield %next : f32
    }
    %maxes = vector.broadcast %max : f32 to vector<4xf32>
    %own_sum = affine.for %i = 0 to 4 iter_args(%acc = %zero) -> f32 {
      %v = affine.vector_load %kept[%i, 0] : !kept, vector<4xf32>
      %shifted = arith.subf %v, %maxes : vector<4xf32>
      %e = math.exp %shifted : vector<4xf32>
      affine.vector_store %e, %kept[%i, 0] : !kept, vector<4xf32>
      %next = vector.reduction <add>, %e, %acc : vector<4xf32> into f32
      affine.yield %next : f32
    }
    %near_sum = gpu.subgroup_reduce add %own_sum uniform : (f32) -> f32
    affine.if affine_set<(lane) : (lane == 0)>(%lane) {
      affine.store %near_sum, %s[8 + %subgroup] : !parts
    }
    gpu.barrier
    %sum = affine.for %i = 8 to 16 iter_args(%acc = %zero) -> f32 {
      %part = affine.load %s[%i] : !parts
      %next = arith.addf %acc, %part : f32
      affine.yield %next : f32
    }
    %scale = arith.divf %one, %sum : f32
    %scales = vector.broadcast %scale : f32 to vector<4xf32>
    affine.for %i = 0 to 4 {
      %e = affine.vector_load %kept[%i, 0] : !kept, vector<4xf32>
      %v = arith.mulf %e, %scales : vector<4xf32>
      affine.vector_store %v, %c[%row, (%id + %i * 256) * 4] : !matrix, vector<4xf32>
    }
    gpu.return
  }
}
