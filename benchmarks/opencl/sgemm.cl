// kernels/sgemm.mlir in OpenCL C: the same tiles, stages and order of sums.
#define BLOCK (BM * BN / (TM * TN))
#define A_STEPS (BM * BK / 4 / BLOCK)
#define B_STEPS (BN * BK / 4 / BLOCK)
#define A_ROW(step) ((step * BLOCK + id) / (BK / 4))
#define A_COL(step) ((step * BLOCK + id) % (BK / 4) * 4)
#define B_ROW(step) ((step * BLOCK + id) / (BN / 4))
#define B_COL(step) ((step * BLOCK + id) % (BN / 4) * 4)
#define ROW(i) ((id / (4 * BN / TN) * 4 + id % 32 / 8) * 4 + i * (BM / TM))
#define COL(j) ((id / 32 % (BN / TN / 8) * 8 + id % 8) * 4 + j * (BN / TN))
#define EACH(i, end, step) _Pragma("unroll") for (size_t i = 0; i < end; i += step)
#define FETCH(k)                                                                       \
  EACH(s, A_STEPS, 1) next_a[s] = a[((down * BM + A_ROW(s)) * K + k + A_COL(s)) / 4]; \
  EACH(s, B_STEPS, 1) next_b[s] = b[((k + B_ROW(s)) * N + across * BN + B_COL(s)) / 4];

__attribute__((reqd_work_group_size(BLOCK, 1, 1)))
kernel void sgemm(global const float4 *restrict a, global const float4 *restrict b, global float4 *restrict c) {
  local float as[2][BK][BM + 4] __attribute__((aligned(16)));
  local float4 bs[2][BK][BN / 4];
  size_t id = get_local_id(0), across = get_group_id(0), down = get_group_id(1);
  float4 next_a[A_STEPS], next_b[B_STEPS], sums[TM][TN / 4] = {0};

  FETCH(0)
  for (size_t slice = 0; slice < K / BK; slice++) {
    size_t stage = slice % 2;
    EACH(s, A_STEPS, 1) EACH(e, 4, 1) as[stage][A_COL(s) + e][A_ROW(s)] = next_a[s][e];
    EACH(s, B_STEPS, 1) bs[stage][B_ROW(s)][B_COL(s) / 4] = next_b[s];
    barrier(CLK_LOCAL_MEM_FENCE);
    size_t ahead = min((slice + 1) * BK, (size_t)(K - BK));
    FETCH(ahead)
    EACH(k, BK, 1) EACH(i, TM, 4) {
      float4 va = *(local float4 *)&as[stage][k][ROW(i)];
      EACH(j, TN, 4) EACH(e, 4, 1)
        sums[i + e][j / 4] = fma((float4)va[e], bs[stage][k][COL(j) / 4], sums[i + e][j / 4]);
    }
  }
  EACH(i, TM, 4) EACH(j, TN, 4) EACH(e, 4, 1)
    c[((down * BM + ROW(i) + e) * N + across * BN + COL(j)) / 4] = sums[i + e][j / 4];
}
