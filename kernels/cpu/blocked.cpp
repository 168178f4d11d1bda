// The CPU's `best`: a block of rows at a time, so that each element of B is converted once a block
// and the sums are independent. It is here to exercise the harness, not to be fast.

#include <algorithm>
#include <array>

#include "kernels/epilogue.h"
#include "kernels/registry.h"

namespace tcbench::cpu {
namespace {

constexpr int64_t kBlockRows = 16;

template <class T>
void multiply(const Matmul& problem, const Operands& operands) {
  const auto* a = static_cast<const T*>(operands.a);
  const auto* b = static_cast<const T*>(operands.b);
  const Epilogue epilogue(problem, operands.out);
  const float scale = operands.scales.product();
  for (int64_t first = 0; first < problem.m; first += kBlockRows) {
    const int64_t rows = std::min(kBlockRows, problem.m - first);
    for (int64_t col = 0; col < problem.n; ++col) {
      std::array<float, kBlockRows> sums{};
      for (int64_t k = 0; k < problem.k; ++k) {
        const auto factor = static_cast<float>(b[problem.b_index(k, col)]);
        for (int64_t i = 0; i < rows; ++i) {
          sums[i] += static_cast<float>(a[problem.a_index(first + i, k)]) * factor;
        }
      }
      for (int64_t i = 0; i < rows; ++i)
        epilogue.store(col * problem.ldc + first + i, sums[i] * scale);
    }
  }
}

Plan plan(const Matmul& problem, const DeviceInfo& /*device*/) {
  const auto function = with_any_type(problem.input(), []<class T>(T) { return &multiply<T>; });
  return {.run = [=](const Operands& operands, cudaStream_t) { function(problem, operands); }};
}

const MatmulRegistration kRegistration(MatmulKernel{
    .name = "best", .processor = Processor::cpu, .plan = plan});

}  // namespace
}  // namespace tcbench::cpu
