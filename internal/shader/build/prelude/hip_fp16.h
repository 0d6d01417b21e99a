// <hip/hip_fp16.h>, beyond the types and the basic arithmetic that every file gets.
#pragma once

VKRUN_FUNCTION __half __float2half_rn(float x) { return x; }
VKRUN_FUNCTION __half __int2half_rn(int x) { return x; }
VKRUN_FUNCTION int __half2int_rn(__half x) { return rintf(x); }
VKRUN_FUNCTION int __half2int_rz(__half x) { return x; }
VKRUN_CAST(__half_as_ushort, ushort, __half) VKRUN_CAST(__ushort_as_half, __half, ushort)
VKRUN_CAST(__half_as_short, short, __half) VKRUN_CAST(__short_as_half, __half, short)
VKRUN_FUNCTION __half2 make_half2(__half x, __half y) { return {x, y}; }
VKRUN_FUNCTION __half2 __half2half2(__half x) { return {x, x}; }
VKRUN_FUNCTION __half __low2half(__half2 v) { return v.x; }
VKRUN_FUNCTION __half __high2half(__half2 v) { return v.y; }
VKRUN_FUNCTION __half2 __low2half2(__half2 v) { return {v.x, v.x}; }
VKRUN_FUNCTION __half2 __high2half2(__half2 v) { return {v.y, v.y}; }
VKRUN_FUNCTION __half2 __lowhigh2highlow(__half2 v) { return {v.y, v.x}; }
VKRUN_OPERATORS(__half2, __half, VKRUN_EACH2)

// These are computed in float, and then rounded.
#define VKRUN_HALF_UNARY(name, pairs, expression)                       \
  VKRUN_FUNCTION __half name(__half h) { float x = h; return expression; } \
  VKRUN_FUNCTION __half2 pairs(__half2 v) { return {name(v.x), name(v.y)}; }
#define VKRUN_HALF_MATH(name) VKRUN_HALF_UNARY(h##name, h2##name, name##f(x))
VKRUN_HALF_UNARY(__hneg, __hneg2, -x) VKRUN_HALF_UNARY(__habs, __habs2, fabsf(x)) VKRUN_HALF_UNARY(hrcp, h2rcp, 1 / x)
VKRUN_HALF_MATH(ceil) VKRUN_HALF_MATH(cos) VKRUN_HALF_MATH(exp) VKRUN_HALF_MATH(exp2) VKRUN_HALF_MATH(exp10) VKRUN_HALF_MATH(floor)
VKRUN_HALF_MATH(log) VKRUN_HALF_MATH(log2) VKRUN_HALF_MATH(log10) VKRUN_HALF_MATH(rint) VKRUN_HALF_MATH(rsqrt) VKRUN_HALF_MATH(sin)
VKRUN_HALF_MATH(sqrt) VKRUN_HALF_MATH(trunc)
#define VKRUN_HALF_BINARY(name, pairs, expression)                                         \
  VKRUN_FUNCTION __half name(__half a, __half b) { float x = a, y = b; return expression; } \
  VKRUN_FUNCTION __half2 pairs(__half2 a, __half2 b) { return {name(a.x, b.x), name(a.y, b.y)}; }
VKRUN_HALF_BINARY(__hdiv, __h2div, x / y) VKRUN_HALF_BINARY(__hmax, __hmax2, fmaxf(x, y)) VKRUN_HALF_BINARY(__hmin, __hmin2, fminf(x, y))

#define VKRUN_HALF_TEST(name, expression) VKRUN_FUNCTION bool name(__half x, __half y) { return expression; }
VKRUN_HALF_TEST(__heq, x == y) VKRUN_HALF_TEST(__hne, x < y || x > y) VKRUN_HALF_TEST(__hlt, x < y)
VKRUN_HALF_TEST(__hle, x <= y) VKRUN_HALF_TEST(__hgt, x > y) VKRUN_HALF_TEST(__hge, x >= y)
VKRUN_FUNCTION bool __hisnan(__half x) { return x != x; }
VKRUN_FUNCTION bool __hisinf(__half x) { return isinf((float)x); }

VKRUN_SHUFFLES(__half)
