#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define TCBENCH_HOST_DEVICE __host__ __device__
#else
#define TCBENCH_HOST_DEVICE
#endif

namespace tcbench {

using std::int64_t;
using std::uint32_t;
using std::uint64_t;

TCBENCH_HOST_DEVICE constexpr int64_t ceil_div(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

TCBENCH_HOST_DEVICE constexpr int64_t round_up(int64_t value, int64_t multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// Divides values below 2^31 with one multiplication. A GPU takes some 100 cycles for a division.
class Divisor {
 public:
  explicit constexpr Divisor(int64_t divisor) {
    while ((int64_t{1} << (shift_ - 31)) < divisor) ++shift_;
    factor_ = static_cast<uint32_t>(ceil_div(int64_t{1} << shift_, divisor));
  }

  TCBENCH_HOST_DEVICE constexpr int divide(int value) const {
    return static_cast<int>(uint64_t{factor_} * static_cast<uint32_t>(value) >> shift_);
  }

 private:
  uint32_t factor_ = 0;
  int shift_ = 31;
};

/// The largest power of two that is at most `value`, kept within [low, high], both powers of two.
constexpr int power_of_two_within(int64_t value, int low, int high) {
  int result = low;
  while (result < high && int64_t{2} * result <= value) result *= 2;
  return result;
}

}  // namespace tcbench
