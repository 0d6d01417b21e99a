// vkrun: -D BUG=0 --grid 1 --block 16 --arg x=16:iota --arg y=16:zeros
#define BUG ${BUG}

kernel void twice(global const float *x, global float *y) {
  local float in[16], out[16];
  size_t t = get_local_id(0);
  event_t done = async_work_group_copy(in, x, 16, 0);
  if (BUG != 1) wait_group_events(1, &done);
  float own = in[t]; // 1: data-race
  if (BUG != 3) sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  in[t ^ 1] = own; // 3: data-race
  out[t] = 2 * own;
  if (BUG != 2) barrier(CLK_LOCAL_MEM_FENCE);
  done = async_work_group_copy(y, out, 16, 0); // 2: data-race
  wait_group_events(1, &done);
}
