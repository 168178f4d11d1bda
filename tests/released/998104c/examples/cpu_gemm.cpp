// ./bench --device=cpu --plugin=examples/cpu_gemm.cpp
// A row-major fp32 GEMM for the CPU: the way to try plugins on a machine with no GPU.

#include <tcbench/plugin.h>

#include <algorithm>

namespace {

void row_by_row(const tcbench::MatmulCall<float, float>& call) {
  for (int64_t row = 0; row < call.m; ++row) {
    float* const sums = call.c + row * call.ldc;
    std::fill_n(sums, call.n, 0.0F);
    for (int64_t i = 0; i < call.k; ++i) {
      const float factor = call.a[row * call.lda + i];
      for (int64_t col = 0; col < call.n; ++col) sums[col] += factor * call.b[i * call.ldb + col];
    }
  }
}

const auto kRowByRow = tcbench::wrap_gemm<float>(
    {.name = "cpu_gemm", .row_major = true, .strided = true, .processor = tcbench::Processor::cpu},
    row_by_row);

}  // namespace
