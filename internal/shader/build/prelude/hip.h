// The device side of HIP, in terms of SPIR-V's instructions. It is included ahead of every .hip file.
#pragma once

#include <float.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(n) __attribute__((aligned(n)))
#define __launch_bounds__(...)
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

// With no lines of its own, a function's faults are reported where it is called.
#define VKRUN_INLINE __device__ inline __attribute__((always_inline, nodebug))
#define VKRUN_FUNCTION static VKRUN_INLINE

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

// Vector types

#define VKRUN_OPERATOR(V, T, op, EACH)                                                  \
  VKRUN_FUNCTION V &operator op##=(V & a, const V & b) { EACH(op## =, b.) return a; }   \
  VKRUN_FUNCTION V &operator op##=(V & a, T b) { EACH##_BY(op## =, b) return a; }       \
  VKRUN_FUNCTION V operator op(V a, const V &b) { return a op## = b; }                  \
  VKRUN_FUNCTION V operator op(V a, T b) { return a op## = b; }                         \
  VKRUN_FUNCTION V operator op(T s, const V &b) { V a; EACH##_BY(=, s) return a op## = b; }
#define VKRUN_OPERATORS(V, T, EACH) \
  VKRUN_OPERATOR(V, T, +, EACH) VKRUN_OPERATOR(V, T, -, EACH) VKRUN_OPERATOR(V, T, *, EACH) VKRUN_OPERATOR(V, T, /, EACH) \
  VKRUN_FUNCTION V operator-(V a) { EACH(= -, a.) return a; }
#define VKRUN_EACH2(op, b) a.x op b x; a.y op b y;
#define VKRUN_EACH3(op, b) VKRUN_EACH2(op, b) a.z op b z;
#define VKRUN_EACH4(op, b) VKRUN_EACH3(op, b) a.w op b w;
#define VKRUN_EACH2_BY(op, b) a.x op b; a.y op b;
#define VKRUN_EACH3_BY(op, b) VKRUN_EACH2_BY(op, b) a.z op b;
#define VKRUN_EACH4_BY(op, b) VKRUN_EACH3_BY(op, b) a.w op b;
#define VKRUN_VECTORS(name, T)                                                         \
  struct name##1 { T x; };                                                             \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                   \
  struct name##3 { T x, y, z; };                                                       \
  struct alignas(4 * sizeof(T)) name##4 { T x, y, z, w; };                             \
  VKRUN_FUNCTION name##1 make_##name##1(T x) { return {x}; }                           \
  VKRUN_FUNCTION name##2 make_##name##2(T x, T y) { return {x, y}; }                   \
  VKRUN_FUNCTION name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }           \
  VKRUN_FUNCTION name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#define VKRUN_ARITHMETIC(name, T) \
  VKRUN_OPERATORS(name##2, T, VKRUN_EACH2) VKRUN_OPERATORS(name##3, T, VKRUN_EACH3) VKRUN_OPERATORS(name##4, T, VKRUN_EACH4)
VKRUN_VECTORS(char, signed char) VKRUN_VECTORS(uchar, uchar) VKRUN_VECTORS(short, short) VKRUN_VECTORS(ushort, ushort)
VKRUN_VECTORS(int, int) VKRUN_VECTORS(uint, uint) VKRUN_VECTORS(long, long) VKRUN_VECTORS(ulong, ulong)
VKRUN_VECTORS(longlong, long long) VKRUN_VECTORS(ulonglong, unsigned long long) VKRUN_VECTORS(float, float) VKRUN_VECTORS(double, double)
VKRUN_ARITHMETIC(int, int) VKRUN_ARITHMETIC(uint, uint) VKRUN_ARITHMETIC(float, float) VKRUN_ARITHMETIC(double, double)

struct dim3 {
  uint x, y, z;
  __host__ VKRUN_INLINE constexpr dim3(uint x = 1, uint y = 1, uint z = 1) : x(x), y(y), z(z) {}
};

typedef _Float16 __half, half;
VKRUN_FUNCTION __half __float2half(float x) { return x; }
VKRUN_FUNCTION float __half2float(__half x) { return x; }
VKRUN_FUNCTION __half __hadd(__half a, __half b) { return a + b; }
VKRUN_FUNCTION __half __hsub(__half a, __half b) { return a - b; }
VKRUN_FUNCTION __half __hmul(__half a, __half b) { return a * b; }
__device__ __half __spirv_ocl_fma(__half, __half, __half);
VKRUN_FUNCTION __half __hfma(__half a, __half b, __half c) { return __spirv_ocl_fma(a, b, c); }
struct alignas(4) __half2 { __half x, y; };
typedef __half2 half2;
VKRUN_FUNCTION __half2 __halves2half2(__half x, __half y) { return {x, y}; }
VKRUN_FUNCTION __half2 __floats2half2_rn(float x, float y) { return {(__half)x, (__half)y}; }
VKRUN_FUNCTION __half2 __float2half2_rn(float x) { return __floats2half2_rn(x, x); }
VKRUN_FUNCTION __half2 __float22half2_rn(float2 v) { return __floats2half2_rn(v.x, v.y); }
VKRUN_FUNCTION float2 __half22float2(__half2 v) { return {(float)v.x, (float)v.y}; }
VKRUN_FUNCTION float __low2float(__half2 v) { return v.x; }
VKRUN_FUNCTION float __high2float(__half2 v) { return v.y; }
VKRUN_FUNCTION __half2 __hadd2(__half2 a, __half2 b) { return {__hadd(a.x, b.x), __hadd(a.y, b.y)}; }
VKRUN_FUNCTION __half2 __hsub2(__half2 a, __half2 b) { return {__hsub(a.x, b.x), __hsub(a.y, b.y)}; }
VKRUN_FUNCTION __half2 __hmul2(__half2 a, __half2 b) { return {__hmul(a.x, b.x), __hmul(a.y, b.y)}; }
VKRUN_FUNCTION __half2 __hfma2(__half2 a, __half2 b, __half2 c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }

// The launch

#define VKRUN_AXIS(axis, n, builtin)                     \
  __declspec(property(get = __get_##axis)) uint axis;    \
  VKRUN_FUNCTION uint __get_##axis() { return __spirv_BuiltIn##builtin(n); }
#define VKRUN_IDS(name, builtin)                                                        \
  __device__ size_t __spirv_BuiltIn##builtin(int);                                      \
  struct __vkrun_##name {                                                               \
    VKRUN_AXIS(x, 0, builtin) VKRUN_AXIS(y, 1, builtin) VKRUN_AXIS(z, 2, builtin)       \
    VKRUN_INLINE operator dim3() const { return dim3(x, y, z); }                        \
    VKRUN_INLINE operator uint3() const { return {x, y, z}; }                           \
  };                                                                                    \
  static constexpr __device__ __vkrun_##name name{};
VKRUN_IDS(threadIdx, LocalInvocationId) VKRUN_IDS(blockIdx, WorkgroupId) VKRUN_IDS(blockDim, WorkgroupSize) VKRUN_IDS(gridDim, NumWorkgroups)
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

// Barriers and fences

enum {
  __vkrun_device = 1, __vkrun_workgroup = 2, __vkrun_subgroup = 3, // SPIR-V's scopes
  __vkrun_all_memory = 0x310 // sequentially consistent, for workgroup and global memory
};
__device__ void __spirv_ControlBarrier(int, int, int);
__device__ void __spirv_MemoryBarrier(int, int);
// The scopes have to reach the back end as constants.
VKRUN_FUNCTION void __syncthreads() { __spirv_ControlBarrier(__vkrun_workgroup, __vkrun_workgroup, __vkrun_all_memory); }
VKRUN_FUNCTION void __syncwarp(unsigned long long = ~0ull) { __spirv_ControlBarrier(__vkrun_subgroup, __vkrun_subgroup, __vkrun_all_memory); }
VKRUN_FUNCTION void __threadfence_block() { __spirv_MemoryBarrier(__vkrun_workgroup, __vkrun_all_memory); }
VKRUN_FUNCTION void __threadfence() { __spirv_MemoryBarrier(__vkrun_device, __vkrun_all_memory); }
VKRUN_FUNCTION void __threadfence_system() { __threadfence(); }

// Bits

#define VKRUN_CAST(name, To, From) VKRUN_FUNCTION To name(From x) { return __builtin_bit_cast(To, x); }
VKRUN_CAST(__float_as_int, int, float) VKRUN_CAST(__float_as_uint, uint, float) VKRUN_CAST(__double_as_longlong, long long, double)
VKRUN_CAST(__int_as_float, float, int) VKRUN_CAST(__uint_as_float, float, uint) VKRUN_CAST(__longlong_as_double, double, long long)

__device__ uint __spirv_ocl_clz(uint);
__device__ ulong __spirv_ocl_clz(ulong);
__device__ ulong __spirv_ocl_u_mul_hi(ulong, ulong);
__device__ uint __spirv_ocl_popcount(uint);
__device__ ulong __spirv_ocl_popcount(ulong);
VKRUN_FUNCTION int __popc(uint x) { return __spirv_ocl_popcount(x); }
VKRUN_FUNCTION int __popcll(unsigned long long x) { return __spirv_ocl_popcount((ulong)x); }
VKRUN_FUNCTION int __clz(int x) { return __spirv_ocl_clz((uint)x); }
VKRUN_FUNCTION int __clzll(long long x) { return __spirv_ocl_clz((ulong)x); }
VKRUN_FUNCTION int __ffs(uint x) { return 32 - __clz(x & -x); }
VKRUN_FUNCTION int __ffsll(unsigned long long x) { return 64 - __clzll(x & -x); }
VKRUN_FUNCTION uint __brev(uint x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
  return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
}
VKRUN_FUNCTION uint __umulhi(uint a, uint b) { return (ulong)a * b >> 32; }
VKRUN_FUNCTION int __mulhi(int a, int b) { return (long)a * b >> 32; }
VKRUN_FUNCTION uint __umul24(uint a, uint b) { return (a & 0xffffff) * (b & 0xffffff); }
VKRUN_FUNCTION int __mul24(int a, int b) { return (uint)((int)((uint)a << 8) >> 8) * (uint)((int)((uint)b << 8) >> 8); }
VKRUN_FUNCTION unsigned long long __brevll(unsigned long long x) { return (ulong)__brev(x) << 32 | __brev(x >> 32); }
VKRUN_FUNCTION unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return __spirv_ocl_u_mul_hi(a, b); }
VKRUN_FUNCTION uint __sad(int a, int b, uint sum) { return (a > b ? (uint)a - b : (uint)b - a) + sum; }
VKRUN_FUNCTION uint __usad(uint a, uint b, uint sum) { return (a > b ? a - b : b - a) + sum; }
VKRUN_FUNCTION uint __funnelshift_l(uint low, uint high, uint n) { return ((ulong)high << 32 | low) << (n & 31) >> 32; }
VKRUN_FUNCTION uint __funnelshift_r(uint low, uint high, uint n) { return ((ulong)high << 32 | low) >> (n & 31); }
VKRUN_FUNCTION uint __byte_perm(uint low, uint high, uint selector) {
  uint result = 0;
  for (int i = 0; i < 4; i++) result |= (((ulong)high << 32 | low) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}
VKRUN_FUNCTION void *memcpy(void *to, const void *from, size_t n) { return __builtin_memcpy(to, from, n); }
VKRUN_FUNCTION void *memset(void *to, int byte, size_t n) {
  for (size_t i = 0; i < n; i++) ((uchar *)to)[i] = byte;
  return to;
}
template <class T> VKRUN_FUNCTION T __ldg(const T *p) { return *p; }

// Atomics. They order nothing: that is what the fences are for.

#define VKRUN_FETCH(name, op, T, scope) VKRUN_FUNCTION T name(T *p, T x) { return __hip_atomic_##op(p, x, __ATOMIC_RELAXED, scope); }
#define VKRUN_SWAP(suffix, T, scope)                                                                     \
  VKRUN_FETCH(atomicExch##suffix, exchange, T, scope)                                                    \
  VKRUN_FUNCTION T atomicCAS##suffix(T *p, T old, T x) {                                                 \
    __hip_atomic_compare_exchange_strong(p, &old, x, __ATOMIC_RELAXED, __ATOMIC_RELAXED, scope);         \
    return old;                                                                                          \
  }
#define VKRUN_INTEGER_ATOMICS(suffix, T, scope)                                                                   \
  VKRUN_FETCH(atomicAdd##suffix, fetch_add, T, scope) VKRUN_FETCH(atomicSub##suffix, fetch_sub, T, scope)         \
  VKRUN_FETCH(atomicMin##suffix, fetch_min, T, scope) VKRUN_FETCH(atomicMax##suffix, fetch_max, T, scope)         \
  VKRUN_FETCH(atomicAnd##suffix, fetch_and, T, scope) VKRUN_FETCH(atomicOr##suffix, fetch_or, T, scope)           \
  VKRUN_FETCH(atomicXor##suffix, fetch_xor, T, scope) VKRUN_SWAP(suffix, T, scope)
// VKRUN_UPDATE stores an expression of old and x, by way of the integer type I.
#define VKRUN_UPDATE(name, T, I, scope, expression)                                                                    \
  VKRUN_FUNCTION T name(T *p, T x) {                                                                                   \
    I seen = __hip_atomic_load((I *)p, __ATOMIC_RELAXED, scope);                                                       \
    for (;;) {                                                                                                         \
      T old = __builtin_bit_cast(T, seen);                                                                             \
      I wanted = __builtin_bit_cast(I, (T)(expression));                                                               \
      if (__hip_atomic_compare_exchange_strong((I *)p, &seen, wanted, __ATOMIC_RELAXED, __ATOMIC_RELAXED, scope))      \
        return old;                                                                                                    \
    }                                                                                                                  \
  }
#ifdef __VKRUN_PORTABLE__
#define VKRUN_FLOAT_ADD(name, T, I, scope) VKRUN_UPDATE(name, T, I, scope, old + x)
#else
#define VKRUN_FLOAT_ADD(name, T, I, scope) VKRUN_FETCH(name, fetch_add, T, scope)
#endif
#define VKRUN_FLOAT_ATOMICS(suffix, T, I, scope)                                               \
  VKRUN_FLOAT_ADD(atomicAdd##suffix, T, I, scope)                                              \
  VKRUN_FUNCTION T atomicSub##suffix(T *p, T x) { return atomicAdd##suffix(p, -x); }           \
  VKRUN_UPDATE(atomicMin##suffix, T, I, scope, x < old ? x : old)                              \
  VKRUN_UPDATE(atomicMax##suffix, T, I, scope, x > old ? x : old) VKRUN_SWAP(suffix, T, scope)
#define VKRUN_ATOMICS(suffix, scope)                                                                       \
  VKRUN_INTEGER_ATOMICS(suffix, int, scope) VKRUN_INTEGER_ATOMICS(suffix, uint, scope)                     \
  VKRUN_INTEGER_ATOMICS(suffix, long long, scope) VKRUN_INTEGER_ATOMICS(suffix, ulong, scope)              \
  VKRUN_INTEGER_ATOMICS(suffix, unsigned long long, scope)                                                 \
  VKRUN_FLOAT_ATOMICS(suffix, float, uint, scope) VKRUN_FLOAT_ATOMICS(suffix, double, ulong, scope)        \
  VKRUN_UPDATE(atomicInc##suffix, uint, uint, scope, old >= x ? 0 : old + 1)                               \
  VKRUN_UPDATE(atomicDec##suffix, uint, uint, scope, old == 0 || old > x ? x : old - 1)
VKRUN_ATOMICS(, __HIP_MEMORY_SCOPE_AGENT) VKRUN_ATOMICS(_system, __HIP_MEMORY_SCOPE_AGENT) VKRUN_ATOMICS(_block, __HIP_MEMORY_SCOPE_WORKGROUP)
#define unsafeAtomicAdd atomicAdd

VKRUN_FUNCTION int __syncthreads_count(int predicate) {
  __shared__ int count;
  if (threadIdx.x + threadIdx.y + threadIdx.z == 0) count = 0;
  __syncthreads();
  if (predicate) atomicAdd(&count, 1);
  __syncthreads();
  int result = count;
  __syncthreads();
  return result;
}
VKRUN_FUNCTION int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) > 0; }
VKRUN_FUNCTION int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }

// Warps

typedef uint __vkrun_mask __attribute__((ext_vector_type(4)));
__device__ uint __spirv_BuiltInSubgroupMaxSize();
__device__ uint __spirv_BuiltInSubgroupLocalInvocationId();
__device__ __vkrun_mask __spirv_GroupNonUniformBallot(int, bool);
#define warpSize ((int)__spirv_BuiltInSubgroupMaxSize())
VKRUN_FUNCTION uint __lane_id() { return __spirv_BuiltInSubgroupLocalInvocationId(); }
VKRUN_FUNCTION unsigned long long __ballot(int predicate) {
  __vkrun_mask mask = __spirv_GroupNonUniformBallot(__vkrun_subgroup, predicate != 0);
  return (unsigned long long)mask.y << 32 | mask.x;
}
VKRUN_FUNCTION unsigned long long __activemask() { return __ballot(1); }
VKRUN_FUNCTION int __any(int predicate) { return __ballot(predicate) != 0; }
VKRUN_FUNCTION int __all(int predicate) { return __ballot(!predicate) == 0; }
VKRUN_FUNCTION unsigned long long __ballot_sync(unsigned long long mask, int predicate) { return __ballot(predicate) & mask; }
VKRUN_FUNCTION int __any_sync(unsigned long long mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
VKRUN_FUNCTION int __all_sync(unsigned long long mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }

// A shuffle from outside its segment of `width` lanes gives the lane its own value.
#define VKRUN_SHUFFLE(name, T, N, from)                                                  \
  VKRUN_FUNCTION T name(T x, N n, int width = warpSize) {                                \
    uint lane = __lane_id(), first = lane & ~(width - 1u), end = first + width;          \
    return __spirv_GroupNonUniformShuffle(__vkrun_subgroup, x, from);                    \
  }                                                                                      \
  VKRUN_FUNCTION T name##_sync(unsigned long long, T x, N n, int width = warpSize) { return name(x, n, width); }
#define VKRUN_SHUFFLES(T)                                                 \
  __device__ T __spirv_GroupNonUniformShuffle(int, T, uint);              \
  VKRUN_SHUFFLE(__shfl, T, int, first + (n & (width - 1u)))               \
  VKRUN_SHUFFLE(__shfl_up, T, uint, lane - n * (n <= lane - first))       \
  VKRUN_SHUFFLE(__shfl_down, T, uint, lane + n * (n < end - lane))        \
  VKRUN_SHUFFLE(__shfl_xor, T, int, lane ^ n * ((lane ^ n) < end))
VKRUN_SHUFFLES(int) VKRUN_SHUFFLES(uint) VKRUN_SHUFFLES(long) VKRUN_SHUFFLES(ulong) VKRUN_SHUFFLES(long long)
VKRUN_SHUFFLES(unsigned long long) VKRUN_SHUFFLES(float) VKRUN_SHUFFLES(double)

// Mathematics

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VALF __builtin_inff()
#define HUGE_VAL __builtin_inf()
#define M_E 2.718281828459045
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_LOG10E 0.4342944819032518
#define M_LOG2E 1.4426950408889634
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476

#define VKRUN_MATH(name, op, params, args)                                     \
  __device__ float __spirv_ocl_##op params(float);                             \
  __device__ double __spirv_ocl_##op params(double);                           \
  VKRUN_FUNCTION float name##f params(float) { return __spirv_ocl_##op args; } \
  VKRUN_FUNCTION float name params(float) { return __spirv_ocl_##op args; }    \
  VKRUN_FUNCTION double name params(double) { return __spirv_ocl_##op args; }
#define VKRUN_ONE(T) (T x)
#define VKRUN_TWO(T) (T x, T y)
#define VKRUN_THREE(T) (T x, T y, T z)
// The templates take integers and mixed types, as <cmath> does.
#define VKRUN_UNARY(name)                    \
  VKRUN_MATH(name, name, VKRUN_ONE, (x))     \
  template <class T> VKRUN_FUNCTION double name(T x) { return name((double)x); }
#define VKRUN_BINARY(name)                   \
  VKRUN_MATH(name, name, VKRUN_TWO, (x, y))  \
  template <class T, class U> VKRUN_FUNCTION double name(T x, U y) { return name((double)x, (double)y); }
VKRUN_UNARY(acos) VKRUN_UNARY(acosh) VKRUN_UNARY(asin) VKRUN_UNARY(asinh) VKRUN_UNARY(atan) VKRUN_UNARY(atanh) VKRUN_UNARY(cbrt)
VKRUN_UNARY(ceil) VKRUN_UNARY(cos) VKRUN_UNARY(cosh) VKRUN_UNARY(cospi) VKRUN_UNARY(erf) VKRUN_UNARY(erfc) VKRUN_UNARY(exp)
VKRUN_UNARY(exp2) VKRUN_UNARY(exp10) VKRUN_UNARY(expm1) VKRUN_UNARY(fabs) VKRUN_UNARY(floor) VKRUN_UNARY(lgamma) VKRUN_UNARY(log)
VKRUN_UNARY(log2) VKRUN_UNARY(log10) VKRUN_UNARY(log1p) VKRUN_UNARY(rint) VKRUN_UNARY(round) VKRUN_UNARY(rsqrt) VKRUN_UNARY(sin)
VKRUN_UNARY(sinh) VKRUN_UNARY(sinpi) VKRUN_UNARY(sqrt) VKRUN_UNARY(tan) VKRUN_UNARY(tanh) VKRUN_UNARY(tgamma) VKRUN_UNARY(trunc)
VKRUN_BINARY(atan2) VKRUN_BINARY(copysign) VKRUN_BINARY(fdim) VKRUN_BINARY(fmax) VKRUN_BINARY(fmin) VKRUN_BINARY(fmod)
VKRUN_BINARY(hypot) VKRUN_BINARY(nextafter) VKRUN_BINARY(pow) VKRUN_BINARY(remainder)
VKRUN_MATH(fma, fma, VKRUN_THREE, (x, y, z)) VKRUN_MATH(nearbyint, rint, VKRUN_ONE, (x))
__device__ float __spirv_ocl_ldexp(float, int);
__device__ double __spirv_ocl_ldexp(double, int);
#define VKRUN_FORMS(name, T)                                                            \
  VKRUN_FUNCTION T name(ldexp)(T x, int n) { return __spirv_ocl_ldexp(x, n); }          \
  VKRUN_FUNCTION T name(scalbn)(T x, int n) { return __spirv_ocl_ldexp(x, n); }         \
  VKRUN_FUNCTION long name(lround)(T x) { return round(x); }                            \
  VKRUN_FUNCTION long name(lrint)(T x) { return rint(x); }                              \
  VKRUN_FUNCTION long long name(llround)(T x) { return round(x); }                      \
  VKRUN_FUNCTION long long name(llrint)(T x) { return rint(x); }                        \
  VKRUN_FUNCTION T name(modf)(T x, T *whole) {                                          \
    *whole = trunc(x);                                                                  \
    return copysign(fabs(x) == INFINITY ? 0 : x - *whole, x);                           \
  }                                                                                     \
  VKRUN_FUNCTION T name(frexp)(T x, int *n) {                                           \
    *n = x != 0 && fabs(x) < INFINITY ? __spirv_ocl_ilogb(x) + 1 : 0;                   \
    return __spirv_ocl_ldexp(x, -*n);                                                   \
  }
#define VKRUN_PLAIN(name) name
#define VKRUN_WITH_F(name) name##f
__device__ int __spirv_ocl_ilogb(float);
__device__ int __spirv_ocl_ilogb(double);
VKRUN_FORMS(VKRUN_WITH_F, float) VKRUN_FORMS(VKRUN_PLAIN, float) VKRUN_FORMS(VKRUN_PLAIN, double)
template <class T> VKRUN_FUNCTION double ldexp(T x, int n) { return ldexp((double)x, n); }
VKRUN_FUNCTION float normcdff(float x) { return erfcf(-x * (float)M_SQRT1_2) / 2; }
VKRUN_FUNCTION double normcdf(double x) { return erfc(-x * M_SQRT1_2) / 2; }
VKRUN_FUNCTION void sincosf(float x, float *s, float *c) { *s = sinf(x), *c = cosf(x); }
VKRUN_FUNCTION void sincos(double x, double *s, double *c) { *s = sin(x), *c = cos(x); }
template <class T> VKRUN_FUNCTION bool isnan(T x) { return x != x; }
template <class T> VKRUN_FUNCTION bool isinf(T x) { return fabs(x) == INFINITY; }
template <class T> VKRUN_FUNCTION bool isfinite(T x) { return fabs(x) < INFINITY; }
VKRUN_FUNCTION bool signbit(float x) { return __float_as_int(x) < 0; }
VKRUN_FUNCTION bool signbit(double x) { return __double_as_longlong(x) < 0; }

// The fast intrinsics are held to the precision of the functions that they stand for.
#define VKRUN_ALIAS(name, params, expression) VKRUN_FUNCTION float name params(float) { return expression; }
VKRUN_ALIAS(__expf, VKRUN_ONE, expf(x)) VKRUN_ALIAS(__exp10f, VKRUN_ONE, exp10f(x)) VKRUN_ALIAS(__logf, VKRUN_ONE, logf(x))
VKRUN_ALIAS(__log2f, VKRUN_ONE, log2f(x)) VKRUN_ALIAS(__log10f, VKRUN_ONE, log10f(x)) VKRUN_ALIAS(__sinf, VKRUN_ONE, sinf(x))
VKRUN_ALIAS(__cosf, VKRUN_ONE, cosf(x)) VKRUN_ALIAS(__tanf, VKRUN_ONE, tanf(x)) VKRUN_ALIAS(__powf, VKRUN_TWO, powf(x, y))
VKRUN_ALIAS(__fsqrt_rn, VKRUN_ONE, sqrtf(x)) VKRUN_ALIAS(__frsqrt_rn, VKRUN_ONE, rsqrtf(x)) VKRUN_ALIAS(__frcp_rn, VKRUN_ONE, 1 / x)
VKRUN_ALIAS(__fadd_rn, VKRUN_TWO, x + y) VKRUN_ALIAS(__fsub_rn, VKRUN_TWO, x - y) VKRUN_ALIAS(__fmul_rn, VKRUN_TWO, x * y)
VKRUN_ALIAS(__fdiv_rn, VKRUN_TWO, x / y) VKRUN_ALIAS(__fdividef, VKRUN_TWO, x / y) VKRUN_ALIAS(fdividef, VKRUN_TWO, x / y)
VKRUN_ALIAS(__fmaf_rn, VKRUN_THREE, fmaf(x, y, z)) VKRUN_ALIAS(__saturatef, VKRUN_ONE, fminf(fmaxf(x, 0), 1))
VKRUN_FUNCTION void __sincosf(float x, float *s, float *c) { sincosf(x, s, c); }
VKRUN_FUNCTION int __float2int_rn(float x) { return rintf(x); }
VKRUN_FUNCTION int __float2int_rz(float x) { return x; }
VKRUN_FUNCTION int __float2int_rd(float x) { return floorf(x); }
VKRUN_FUNCTION int __float2int_ru(float x) { return ceilf(x); }
VKRUN_FUNCTION uint __float2uint_rn(float x) { return rintf(x); }
VKRUN_FUNCTION uint __float2uint_rz(float x) { return x; }
VKRUN_FUNCTION float __int2float_rn(int x) { return x; }
VKRUN_FUNCTION float __uint2float_rn(uint x) { return x; }
VKRUN_FUNCTION float __double2float_rn(double x) { return x; }

#define VKRUN_EXTREMES(T, sign)                                  \
  __device__ T __spirv_ocl_##sign##min(T, T);                    \
  __device__ T __spirv_ocl_##sign##max(T, T);                    \
  VKRUN_FUNCTION T min(T a, T b) { return __spirv_ocl_##sign##min(a, b); } \
  VKRUN_FUNCTION T max(T a, T b) { return __spirv_ocl_##sign##max(a, b); }
VKRUN_EXTREMES(int, s_) VKRUN_EXTREMES(uint, u_) VKRUN_EXTREMES(long, s_) VKRUN_EXTREMES(ulong, u_) VKRUN_EXTREMES(long long, s_)
VKRUN_EXTREMES(unsigned long long, u_) VKRUN_EXTREMES(float, f) VKRUN_EXTREMES(double, f)
template <class T, class U> VKRUN_FUNCTION auto min(T a, U b) { return min((decltype(a + b))a, (decltype(a + b))b); }
template <class T, class U> VKRUN_FUNCTION auto max(T a, U b) { return max((decltype(a + b))a, (decltype(a + b))b); }
VKRUN_FUNCTION int abs(int x) { return max(x, -x); }
VKRUN_FUNCTION long abs(long x) { return max(x, -x); }
VKRUN_FUNCTION long long llabs(long long x) { return max(x, -x); }
VKRUN_FUNCTION float abs(float x) { return fabs(x); }
VKRUN_FUNCTION double abs(double x) { return fabs(x); }

namespace std {
using ::abs, ::acos, ::acosh, ::asin, ::asinh, ::atan, ::atan2, ::atanh, ::cbrt, ::ceil, ::copysign, ::cos, ::cosh, ::erf, ::erfc, ::exp, ::exp2;
using ::expm1, ::fabs, ::fdim, ::floor, ::fma, ::fmax, ::fmin, ::fmod, ::frexp, ::hypot, ::isfinite, ::isinf, ::isnan, ::ldexp, ::lgamma, ::llrint;
using ::llround, ::log, ::log10, ::log1p, ::log2, ::lrint, ::lround, ::max, ::min, ::modf, ::nearbyint, ::nextafter, ::pow, ::remainder, ::rint;
using ::round, ::scalbn, ::signbit, ::sin, ::sinh, ::sqrt, ::tan, ::tanh, ::tgamma, ::trunc, ::memcpy, ::memset;
template <class T> VKRUN_FUNCTION T clamp(T x, T low, T high) { return x < low ? low : high < x ? high : x; }
using ::size_t, ::ptrdiff_t, ::uintptr_t, ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
} // namespace std

// Printing and assertions. The reference reports them, so a device's build has none.

extern "C" __device__ void __assert_fail(const char *, const char *, uint, const char *);
#ifdef __VKRUN_PORTABLE__
template <class... T> VKRUN_FUNCTION int printf(const char *, T...) { return 0; }
#define assert(condition) ((void)(condition))
#else
extern "C" __device__ int printf(const char *, ...);
#define assert(condition) ((condition) ? (void)0 : __assert_fail(#condition, "", __LINE__, ""))
#endif
// The back end would drop a trap.
#define __builtin_trap() assert(!"trap")
#define abort() assert(!"abort")
