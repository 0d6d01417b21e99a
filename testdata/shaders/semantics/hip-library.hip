// What vkrun declares of HIP's library. Both sides of a comparison would share a mistake there, so the values are worked out by hand.
// vkrun: --device cpu --grid 1 --block 1 --arg x=1:-2.5 --arg u=1:0x12345678 --arg f=12:zeros --arg n=12:zeros
// vkrun: --expect f=[-3,-2,-0.5,-2,-0.625,2,-1,2.5,-1.25,6.25,4,-2.5]
// vkrun: --expect n=[0x78563412,0x3456789a,0x78123456,0x1e6a2c48,0x12345677,9,0xc0200000,0,0xc100,127,0x80000000,1]
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#include <algorithm>
#include <cstring>
#include <limits>

__global__ void library(const float *x, const unsigned *u, float *f, unsigned *n) {
  int exponent;
  f[0] = lroundf(*x), f[1] = std::lrint(*x), f[2] = modff(*x, &f[3]), f[4] = frexpf(*x, &exponent), f[5] = exponent;
  f[6] = std::clamp(*x, -1.f, 1.f);
  half2 pair = make_half2(__float2half_rn(*x), __int2half_rn(2));
  f[7] = __habs(__low2half(pair)), f[8] = __hdiv(pair.x, __high2half(pair));
  pair = __lowhigh2highlow(pair * pair);
  f[9] = pair.y, f[10] = __hmax(pair.x, hfloor(*x)), f[11] = std::max(*x, std::numeric_limits<float>::lowest());

  n[0] = __byte_perm(0, *u, 0x4567), n[1] = __funnelshift_l(0x9a000000, *u, 40), n[2] = __funnelshift_r(*u, *u, 8);
  n[3] = __brevll(*u) >> 32, n[4] = __umul64hi(*u, ~0ull), n[5] = __sad(-3, 4, 2);
  memcpy(&n[6], x, sizeof *x);
  n[7] = 1;
  std::memset(&n[7], 0, sizeof *n);
  n[8] = __half_as_ushort(*x), n[9] = std::numeric_limits<signed char>::max(), n[10] = std::numeric_limits<int>::min(), n[11] = __hlt(*x, 0);
}
