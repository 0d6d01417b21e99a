// <limits>, for the arithmetic types of a kernel.
#pragma once

namespace std {
template <class T> struct numeric_limits {
  static_assert(__is_integral(T), "vkrun has the limits of integers, float and double only");
  static constexpr bool is_integer = true, is_signed = T(-1) < T(0), has_infinity = false;
  static constexpr int digits = __is_same(T, bool) ? 1 : 8 * sizeof(T) - is_signed;
  static constexpr T max() { return T(~0ull >> (64 - digits)); }
  static constexpr T min() { return is_signed ? T(-max() - 1) : T(0); }
  static constexpr T lowest() { return min(); }
  static constexpr T epsilon() { return 0; }
  static constexpr T infinity() { return 0; }
};
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};
#define VKRUN_LIMITS(T, prefix)                                                      \
  template <> struct numeric_limits<T> {                                             \
    static constexpr bool is_integer = false, is_signed = true, has_infinity = true; \
    static constexpr int digits = prefix##_MANT_DIG;                                 \
    static constexpr T max() { return prefix##_MAX; }                                \
    static constexpr T min() { return prefix##_MIN; }                                \
    static constexpr T lowest() { return -prefix##_MAX; }                            \
    static constexpr T epsilon() { return prefix##_EPSILON; }                        \
    static constexpr T infinity() { return INFINITY; }                               \
    static constexpr T quiet_NaN() { return NAN; }                                   \
  };
VKRUN_LIMITS(float, FLT) VKRUN_LIMITS(double, DBL)
} // namespace std
