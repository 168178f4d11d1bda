#include <array>
#include <cstring>
#include <numeric>

#include "kernels/peak/peak.h"

namespace tcbench::peak {
namespace {

/// Keeps the compiler from dropping the work that led to `value`.
template <class T>
void keep(const T& value) {
  asm volatile("" : : "r"(&value) : "memory");
}

}  // namespace

Load cpu_reading(const Memory& memory) {
  return {[=](cudaStream_t) {
            const auto* words = reinterpret_cast<const uint64_t*>(memory.data);
            const size_t count = memory.bytes / sizeof(uint64_t);
            keep(std::accumulate(words, words + count, uint64_t{0}));
          },
          static_cast<double>(memory.bytes)};
}

Load cpu_writing(const Memory& memory) {
  return {[=](cudaStream_t) { std::memset(memory.data, 1, memory.bytes); },
          static_cast<double>(memory.bytes)};
}

Load cpu_multiplying(const Memory& memory) {
  constexpr int kChains = 48;
  constexpr int kSteps = 1 << 15;
  return {[=](cudaStream_t) {
            std::array<float, kChains> sums{};
            std::memcpy(sums.data(), memory.data, sizeof(sums));
            for (int step = 0; step < kSteps; ++step) {
              for (float& sum : sums) sum = sum * 0.75F + 1;
            }
            keep(sums);
          },
          2.0 * kChains * kSteps};
}

}  // namespace tcbench::peak
