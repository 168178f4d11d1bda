// CPU kernels as an author brings them: a sweep, and bugs that only some sizes or orders show.

#include <cublas_v2.h>
#include <tcbench/plugin.h>

#include <algorithm>
#include <stdexcept>

namespace {

using Call = tcbench::MatmulCall<float, float>;
constexpr auto kCpu = tcbench::Processor::cpu;

/// Row-major, over the first `rows` rows and `depth` products.
void multiply(const Call& call, int64_t rows, int64_t depth, bool reads_b_transposed = false) {
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t col = 0; col < call.n; ++col) {
      float sum = 0;
      for (int64_t i = 0; i < depth; ++i)
        sum += call.a[row * call.k + i] *
               call.b[reads_b_transposed ? col * call.k + i : i * call.n + col];
      call.c[row * call.n + col] = sum;
    }
  }
}

tcbench::MatmulTraits tiled(const char* name) {
  return {.name = name, .row_major = true, .multiple_of = {8, 4, 16}, .processor = kCpu};
}

const bool kRegistered = [] {
  using tcbench::Configuration;
  tcbench::wrap_gemm<float>(
      {.name = "swept",
       .row_major = true,
       .takes = [](const auto& sizes) { return sizes.m % 24 == 0 && sizes.m <= 120; },
       .processor = kCpu},
      tcbench::sweep(Configuration<1, false>{"once"}, Configuration<8, false>{"often"},
                     Configuration<1, true>{"hasty"}),
      [](const Call& call, int times, bool is_hasty) {
        for (int i = 0; i < times; ++i) multiply(call, call.m, is_hasty ? call.k / 2 : call.k);
      });
  tcbench::wrap_gemm<float>(tiled("needs_two_steps"), [](const Call& call) {
    multiply(call, call.m, call.k < 32 ? 0 : call.k);
  });
  tcbench::wrap_gemm<float>(tiled("pairs_tiles"),
                            [](const Call& call) { multiply(call, call.m / 16 * 16, call.k); });
  tcbench::wrap_gemm<float>(tiled("keeps_first_size"), [](const Call& call) {
    static const int64_t first = call.m;
    multiply(call, std::min(call.m, first), call.k);
  });
  tcbench::wrap_gemm<float>(tiled("transposes_b"),
                            [](const Call& call) { multiply(call, call.m, call.k, true); });
  tcbench::wrap_gemm<float>(tiled("asks_cublas"), [](const Call& call) {
    int version = 0;
    cublasGetVersion(nullptr, &version);
    multiply(call, call.m, call.k);
  });
  tcbench::wrap_gemm<float>(tiled("throws_a_formula"),
                            [](const Call&) { throw std::runtime_error("=1+1"); });
  return true;
}();

}  // namespace
