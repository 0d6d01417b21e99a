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
#define STAGE(stage)                                                                  \
  EACH(s, A_STEPS, 1) EACH(e, 4, 1) as[stage][A_COL(s) + e][A_ROW(s)] = next_a[s][e]; \
  EACH(s, B_STEPS, 1) bs[stage][B_ROW(s)][B_COL(s) / 4] = next_b[s];                  \
  barrier(CLK_LOCAL_MEM_FENCE);
// Without volatile, PoCL 7.1 repeats these loads after the barrier.
#define READ(stage, k)                                                             \
  EACH(i, TM, 4) column[(k) % 2][i / 4] = *(volatile local float4 *)&as[stage][k][ROW(i)]; \
  EACH(j, TN, 4) row[(k) % 2][j / 4] = *(volatile local float4 *)&bs[stage][k][COL(j) / 4];
#define MULTIPLY(k) \
  EACH(i, TM, 1) EACH(j, TN / 4, 1) sums[i][j] = fma((float4)column[(k) % 2][i / 4][i % 4], row[(k) % 2][j], sums[i][j]);
#define ADVANCE(slice, stage)                           \
  EACH(k, BK - 1, 1) { READ(stage, k + 1) MULTIPLY(k) } \
  STAGE(1 - stage)                                      \
  READ(1 - stage, 0)                                    \
  FETCH(min((size_t)(slice + 2) * BK, (size_t)(K - BK))) \
  MULTIPLY(BK - 1)

__attribute__((reqd_work_group_size(BLOCK, 1, 1)))
kernel void sgemm(global const float4 *restrict a, global const float4 *restrict b, global float4 *restrict c) {
  local float as[2][BK][BM + 4] __attribute__((aligned(16)));
  local float4 bs[2][BK][BN / 4];
  size_t id = get_local_id(0), across = get_group_id(0), down = get_group_id(1);
  float4 next_a[A_STEPS], next_b[B_STEPS], column[2][TM / 4], row[2][TN / 4], sums[TM][TN / 4] = {0};

  FETCH(0)
  STAGE(0)
  READ(0, 0)
  FETCH(min(BK, K - BK))
  for (size_t even = 0; even + 1 < K / BK; even += 2) {
    ADVANCE(even, 0)
    ADVANCE(even + 1, 1)
  }
  if (K / BK % 2) { ADVANCE(K / BK - 1, 0) }
  EACH(i, TM, 4) EACH(j, TN, 4) EACH(e, 4, 1)
    c[((down * BM + ROW(i) + e) * N + across * BN + COL(j)) / 4] = sums[i + e][j / 4];
}
