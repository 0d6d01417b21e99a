// It is included ahead of every .cl file. clang's SPIR-V back end lacks some of OpenCL's atomics and fences, and
// gives others the wrong scope or order. It has LLVM's own right, so these are written in terms of those.
#pragma once

#define VKRUN_FUNCTION static inline __attribute__((overloadable, always_inline, nodebug))

// A driver defines this, and clang does not.
#define __OPENCL_VERSION__ __OPENCL_C_VERSION__

// The back end takes a whole array for the element to copy or load, unless an offset is added that clang cannot fold.
// It also gives a plain copy a stride of 32 bits, which drivers cannot link.
VKRUN_FUNCTION size_t __vkrun_zero(void) { return get_global_id(0) * 0; }
#define async_work_group_strided_copy(to, from, ...) async_work_group_strided_copy((to) + __vkrun_zero(), (from) + __vkrun_zero(), __VA_ARGS__)
#define async_work_group_copy(to, from, count, event) async_work_group_strided_copy(to, from, count, (size_t)1, event)
#define vload2(offset, ...) vload2(offset, (__VA_ARGS__) + __vkrun_zero())
#define vload3(offset, ...) vload3(offset, (__VA_ARGS__) + __vkrun_zero())
#define vload4(offset, ...) vload4(offset, (__VA_ARGS__) + __vkrun_zero())
#define vload8(offset, ...) vload8(offset, (__VA_ARGS__) + __vkrun_zero())
#define vload16(offset, ...) vload16(offset, (__VA_ARGS__) + __vkrun_zero())

// The back end would drop a trap.
#define __builtin_trap __builtin_unreachable

// The back end lacks these.
#define convert_double(...) ((double)(__VA_ARGS__))
#define convert_double2(...) __builtin_convertvector((__VA_ARGS__), double2)
#define convert_double3(...) __builtin_convertvector((__VA_ARGS__), double3)
#define convert_double4(...) __builtin_convertvector((__VA_ARGS__), double4)
#define convert_double8(...) __builtin_convertvector((__VA_ARGS__), double8)
#define convert_double16(...) __builtin_convertvector((__VA_ARGS__), double16)
#define convert_half(...) ((half)(__VA_ARGS__))
#define convert_half2(...) __builtin_convertvector((__VA_ARGS__), half2)
#define convert_half3(...) __builtin_convertvector((__VA_ARGS__), half3)
#define convert_half4(...) __builtin_convertvector((__VA_ARGS__), half4)
#define convert_half8(...) __builtin_convertvector((__VA_ARGS__), half8)
#define convert_half16(...) __builtin_convertvector((__VA_ARGS__), half16)

// The back end also hands these functions' integers to instructions that take booleans.

#define VKRUN_HALVES(T, Half)                                                         \
  VKRUN_FUNCTION int __vkrun_any(T x) { return __vkrun_any((Half)(x.lo | x.hi)); }    \
  VKRUN_FUNCTION int __vkrun_all(T x) { return __vkrun_all((Half)(x.lo & x.hi)); }
#define VKRUN_ANY_ALL(T)                                                              \
  VKRUN_FUNCTION int __vkrun_any(T x) { return x < 0; }                               \
  VKRUN_FUNCTION int __vkrun_all(T x) { return x < 0; }                               \
  VKRUN_FUNCTION int __vkrun_any(T##3 x) { return (x.x | x.y | x.z) < 0; }            \
  VKRUN_FUNCTION int __vkrun_all(T##3 x) { return (x.x & x.y & x.z) < 0; }            \
  VKRUN_HALVES(T##2, T) VKRUN_HALVES(T##4, T##2) VKRUN_HALVES(T##8, T##4) VKRUN_HALVES(T##16, T##8)
VKRUN_ANY_ALL(char) VKRUN_ANY_ALL(short) VKRUN_ANY_ALL(int) VKRUN_ANY_ALL(long)
#define any(...) __vkrun_any(__VA_ARGS__)
#define all(...) __vkrun_all(__VA_ARGS__)

// OpenCL 1: atomic for the whole device, and ordering nothing.

#define VKRUN_FETCH(name, builtin, space, T) \
  VKRUN_FUNCTION T __vkrun_##name(volatile space T *p, T x) { return __scoped_atomic_##builtin(p, x, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE); }
#define VKRUN_ATOMICS(space, T)                                                                                      \
  VKRUN_FETCH(add, fetch_add, space, T) VKRUN_FETCH(sub, fetch_sub, space, T) VKRUN_FETCH(min, fetch_min, space, T)  \
  VKRUN_FETCH(max, fetch_max, space, T) VKRUN_FETCH(and, fetch_and, space, T) VKRUN_FETCH(or, fetch_or, space, T)    \
  VKRUN_FETCH(xor, fetch_xor, space, T) VKRUN_FETCH(xchg, exchange_n, space, T)                                      \
  VKRUN_FUNCTION T __vkrun_inc(volatile space T *p) { return __vkrun_add(p, (T)1); }                                 \
  VKRUN_FUNCTION T __vkrun_dec(volatile space T *p) { return __vkrun_sub(p, (T)1); }                                 \
  VKRUN_FUNCTION T __vkrun_cmpxchg(volatile space T *p, T old, T x) {                                                \
    __scoped_atomic_compare_exchange_n(p, &old, x, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE); \
    return old;                                                                                                      \
  }
#define VKRUN_SPACE(space)                                                                                           \
  VKRUN_ATOMICS(space, int) VKRUN_ATOMICS(space, uint) VKRUN_ATOMICS(space, long) VKRUN_ATOMICS(space, ulong)        \
  VKRUN_FUNCTION float __vkrun_xchg(volatile space float *p, float x) { return as_float(__vkrun_xchg((volatile space int *)p, as_int(x))); }
VKRUN_SPACE(__global) VKRUN_SPACE(__local)

#define atomic_add __vkrun_add
#define atomic_sub __vkrun_sub
#define atomic_min __vkrun_min
#define atomic_max __vkrun_max
#define atomic_and __vkrun_and
#define atomic_or __vkrun_or
#define atomic_xor __vkrun_xor
#define atomic_inc __vkrun_inc
#define atomic_dec __vkrun_dec
#define atomic_xchg __vkrun_xchg
#define atomic_cmpxchg __vkrun_cmpxchg
#define atom_add __vkrun_add
#define atom_sub __vkrun_sub
#define atom_min __vkrun_min
#define atom_max __vkrun_max
#define atom_and __vkrun_and
#define atom_or __vkrun_or
#define atom_xor __vkrun_xor
#define atom_inc __vkrun_inc
#define atom_dec __vkrun_dec
#define atom_xchg __vkrun_xchg
#define atom_cmpxchg __vkrun_cmpxchg

// As OpenCL 2 defines them.
#define mem_fence(flags) atomic_work_item_fence(flags, memory_order_acq_rel, memory_scope_work_group)
#define read_mem_fence(flags) atomic_work_item_fence(flags, memory_order_acquire, memory_scope_work_group)
#define write_mem_fence(flags) atomic_work_item_fence(flags, memory_order_release, memory_scope_work_group)

// The back end lacks this too. Its operands have to be constants: SPIR-V's scopes, and semantics that are sequentially consistent.
void __attribute__((overloadable, convergent)) __spirv_ControlBarrier(int, int, int);
#define VKRUN_SCOPE(s) ((s) == memory_scope_sub_group ? 3 : (s) == memory_scope_work_group ? 2 : 1)
#define VKRUN_SUBGROUP_BARRIER(flags, scope, ...) __spirv_ControlBarrier(3, VKRUN_SCOPE(scope), 0x10 | ((flags) & 3) << 8)
#define sub_group_barrier(...) VKRUN_SUBGROUP_BARRIER(__VA_ARGS__, memory_scope_sub_group, 0)

// OpenCL 2: sequentially consistent and for the whole device, unless the call says otherwise.

#define VKRUN_ORDER(order, scope, ...) order, scope
#define VKRUN_EXPLICIT(...) VKRUN_ORDER(__VA_ARGS__, memory_scope_device, 0)
#define VKRUN_DEFAULT memory_order_seq_cst, memory_scope_device
#define atomic_load(p) __opencl_atomic_load(p, VKRUN_DEFAULT)
#define atomic_store(p, x) __opencl_atomic_store(p, x, VKRUN_DEFAULT)
#define atomic_exchange(p, x) __opencl_atomic_exchange(p, x, VKRUN_DEFAULT)
#define atomic_fetch_add(p, x) __opencl_atomic_fetch_add(p, x, VKRUN_DEFAULT)
#define atomic_fetch_sub(p, x) __opencl_atomic_fetch_sub(p, x, VKRUN_DEFAULT)
#define atomic_fetch_min(p, x) __opencl_atomic_fetch_min(p, x, VKRUN_DEFAULT)
#define atomic_fetch_max(p, x) __opencl_atomic_fetch_max(p, x, VKRUN_DEFAULT)
#define atomic_fetch_and(p, x) __opencl_atomic_fetch_and(p, x, VKRUN_DEFAULT)
#define atomic_fetch_or(p, x) __opencl_atomic_fetch_or(p, x, VKRUN_DEFAULT)
#define atomic_fetch_xor(p, x) __opencl_atomic_fetch_xor(p, x, VKRUN_DEFAULT)
#define atomic_compare_exchange_strong(p, old, x) __opencl_atomic_compare_exchange_strong(p, old, x, memory_order_seq_cst, VKRUN_DEFAULT)
#define atomic_compare_exchange_weak atomic_compare_exchange_strong
#define atomic_load_explicit(p, ...) __opencl_atomic_load(p, VKRUN_EXPLICIT(__VA_ARGS__))
#define atomic_store_explicit(p, x, ...) __opencl_atomic_store(p, x, VKRUN_EXPLICIT(__VA_ARGS__))
#define atomic_exchange_explicit(p, x, ...) __opencl_atomic_exchange(p, x, VKRUN_EXPLICIT(__VA_ARGS__))
#define atomic_fetch_add_explicit(p, x, ...) __opencl_atomic_fetch_add(p, x, VKRUN_EXPLICIT(__VA_ARGS__))
#define atomic_fetch_sub_explicit(p, x, ...) __opencl_atomic_fetch_sub(p, x, VKRUN_EXPLICIT(__VA_ARGS__))
#define atomic_fetch_min_explicit(p, x, ...) __opencl_atomic_fetch_min(p, x, VKRUN_EXPLICIT(__VA_ARGS__))
#define atomic_fetch_max_explicit(p, x, ...) __opencl_atomic_fetch_max(p, x, VKRUN_EXPLICIT(__VA_ARGS__))
#define atomic_fetch_and_explicit(p, x, ...) __opencl_atomic_fetch_and(p, x, VKRUN_EXPLICIT(__VA_ARGS__))
#define atomic_fetch_or_explicit(p, x, ...) __opencl_atomic_fetch_or(p, x, VKRUN_EXPLICIT(__VA_ARGS__))
#define atomic_fetch_xor_explicit(p, x, ...) __opencl_atomic_fetch_xor(p, x, VKRUN_EXPLICIT(__VA_ARGS__))
#define atomic_compare_exchange_strong_explicit(p, old, x, success, ...) \
  __opencl_atomic_compare_exchange_strong(p, old, x, success, VKRUN_EXPLICIT(__VA_ARGS__))
#define atomic_compare_exchange_weak_explicit atomic_compare_exchange_strong_explicit
