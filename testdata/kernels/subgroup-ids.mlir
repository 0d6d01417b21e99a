// Subgroups run on across the rows of a workgroup, and the last may be short.
// Each number is count, size, subgroup and lane, two digits apiece.
// vkrun: --grid 1 --block 7x3x2 --subgroup-size 16 --print out
gpu.module @kernels {
  gpu.func @subgroup_ids(%out: memref<6x7xindex>) kernel {
    %t = gpu.thread_id x
    %y = gpu.thread_id y
    %z = gpu.thread_id z
    %count = gpu.num_subgroups : index
    %size = gpu.subgroup_size : index
    %subgroup = gpu.subgroup_id : index
    %lane = gpu.lane_id
    %digits = affine.apply affine_map<(a, b, c, d) -> (a * 1000000 + b * 10000 + c * 100 + d)>(%count, %size, %subgroup, %lane)
    %row = affine.apply affine_map<(y, z) -> (z * 3 + y)>(%y, %z)
    memref.store %digits, %out[%row, %t] : memref<6x7xindex>
    gpu.return
  }
}

// CHECK: [3160000, 3160001, 3160002, 3160003, 3160004, 3160005, 3160006]
// CHECK-NEXT: [3160007, 3160008, 3160009, 3160010, 3160011, 3160012, 3160013]
// CHECK-NEXT: [3160014, 3160015, 3160100, 3160101, 3160102, 3160103, 3160104]
// CHECK-NEXT: [3160105, 3160106, 3160107, 3160108, 3160109, 3160110, 3160111]
// CHECK-NEXT: [3160112, 3160113, 3160114, 3160115, 3160200, 3160201, 3160202]
// CHECK-NEXT: [3160203, 3160204, 3160205, 3160206, 3160207, 3160208, 3160209]
