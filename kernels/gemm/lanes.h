#pragma once

// Four numbers that the host works on at once. Operators apply lane by lane, `?:` included, and
// round as they do for one float.

#include <cmath>
#include <type_traits>

namespace tcbench::gemm_kernels {

inline constexpr int kLanes = 4;
using Floats [[gnu::vector_size(kLanes * sizeof(float))]] = float;
/// Also a condition in each lane, as a comparison gives it.
using Ints [[gnu::vector_size(kLanes * sizeof(int))]] = int;

/// `value(lane)` in each lane: Ints for a condition, and Floats for a number.
template <class Value>
auto in_lanes(Value value) {
  using Result = decltype(value(0));
  if constexpr (std::is_same_v<Result, bool>) {
    return Ints{value(0), value(1), value(2), value(3)} != 0;
  } else if constexpr (std::is_same_v<Result, int>) {
    return __builtin_convertvector(Ints{value(0), value(1), value(2), value(3)}, Floats);
  } else {
    return Floats{value(0), value(1), value(2), value(3)};
  }
}

inline Floats in_all_lanes(float value) { return Floats{value, value, value, value}; }

inline Floats larger(Floats a, Floats b) { return a < b ? b : a; }

inline Floats square_root(Floats values) {
  return in_lanes([&](int lane) { return std::sqrt(values[lane]); });
}

/// For values that are not negative.
inline Floats rounded_down(Floats values) {
  const Ints has_fraction = values < 0x1p23F;
  const Ints whole = __builtin_convertvector(has_fraction ? values : 0, Ints);
  return has_fraction ? __builtin_convertvector(whole, Floats) : values;
}

}  // namespace tcbench::gemm_kernels
