// Asynchronous copies, a vector from an array, and floats stored as halves. The values are worked out by hand.
// vkrun: --grid 1 --block 4 --arg x=8:[1,2,3,4,5,6,7,2049] --arg y=9:zeros --arg h=2:zeros
// vkrun: --expect y=[3,5,7,1,2048,2050,1,3,8]
constant int table[4] = {2, 4, 6, 8};

inline size_t next(size_t t) { return (t + 1) % 4; }

kernel void copies(global const float *x, global float *y, global half *h) {
  local float odd[4];
  size_t t = get_local_id(0);
  event_t done = async_work_group_strided_copy(odd, x, 4, 2, 0);
  wait_group_events(1, &done);
  y[t] = odd[next(t)];
  done = async_work_group_copy(y + 6, odd, 2, 0);
  wait_group_events(1, &done);
  if (t == 0) {
    vstore_half(x[7], 0, h); // halfway, so to the even neighbour
    vstore_half_rtp(x[7], 1, h);
    y[4] = vload_half(0, h);
    y[5] = vload_half(1, h);
    y[8] = convert_double2(vload2(1, table)).y;
  }
}
