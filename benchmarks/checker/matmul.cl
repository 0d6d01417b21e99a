kernel void matmul(global const float *a, global const float *b, global float *c) {
  local float as[16][16], bs[16][16];
  size_t n = get_global_size(0), col = get_global_id(0), row = get_global_id(1);
  size_t tx = get_local_id(0), ty = get_local_id(1);
  float sum = 0;
  for (size_t k = 0; k < n; k += 16) {
    as[ty][tx] = a[row * n + k + tx];
    bs[ty][tx] = b[(k + ty) * n + col];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t i = 0; i < 16; i++)
      sum = fma(as[ty][i], bs[i][tx], sum);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + col] = sum;
}
