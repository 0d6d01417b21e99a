// Only lanes 5 and up of each subgroup of 16 reach the broadcast, so they get the
// thread id of lane 5.
// vkrun: --grid 1 --block 32 --subgroup-size 16 --arg out=zeros

gpu.module @kernels {
  gpu.func @first(%out: memref<32xindex>) kernel {
    %c5 = arith.constant 5 : index
    %t = gpu.thread_id x
    %lane = gpu.lane_id
    %active = arith.cmpi uge, %lane, %c5 : index
    scf.if %active {
      %first = gpu.subgroup_broadcast %t, first_active_lane : index
      memref.store %first, %out[%t] : memref<32xindex>
      gpu.printf "%d\n", %first : index
    }
    gpu.return
  }
}

// CHECK-COUNT-11: {{^}}5
// CHECK-COUNT-11: {{^}}21
