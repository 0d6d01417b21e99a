// vkrun: -D BUG=0 --grid 1 --block 64 --arg x=64:iota --arg y=64:zeros
#include <hip/hip_runtime.h>
constexpr int BUG = ${BUG};

__device__ int pick(int n) {
  int r;
  if (n > 0) r = 1;
  else if (BUG != 1) r = 2;
  return r;
}

__global__ void undefined(const int *x, int *y) {
  int i = threadIdx.x, n = x[i], sum = 0, own[4] = {1, 2, 3, 4};
  if (pick(n) == 2) sum++; // 1: uninitialized
  if (n != 0 || BUG == 2) sum += 1000 / n; // 2: undefined-behavior
  sum ^= 1u << (BUG == 3 ? n : n & 31);
  sum ^= own[n % (BUG == 4 ? 5 : 4)]; // 4: out-of-bounds
  assert(n < 64 - (BUG == 5)); // 5: assertion
  if (BUG == 9 && n == 3) __builtin_trap(); // 9: assertion
  const int *from = BUG == 6 && n == 7 ? nullptr : x;
  sum ^= *from; // 6: out-of-bounds
  if (i == 0) sum ^= *reinterpret_cast<const int *>(reinterpret_cast<const char *>(x) + (BUG == 7 ? 2 : 4)); // 7: undefined-behavior
  int4 quad = *reinterpret_cast<const int4 *>(x + (BUG == 8 ? 1 : 4)); // 8: undefined-behavior
  struct alignas(16) { int2 pair; } aligned;
  __builtin_memcpy(&aligned, x + 1, sizeof aligned); // only one side of this is aligned
  sum ^= quad.w ^ aligned.pair.y;
  y[i] = sum; // 3: undefined-behavior
}
