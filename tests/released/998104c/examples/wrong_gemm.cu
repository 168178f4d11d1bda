// ./bench --plugin=examples/wrong_gemm.cu
// Wrong on purpose, to show the diagnosis: its grid rounds down, so a ragged M loses its last rows.

#include <tcbench/plugin.h>

__global__ void thread_per_output(size_t m, size_t k, const float* a, const float* b, float* c) {
  const size_t row = blockIdx.y * blockDim.x + threadIdx.x, col = blockIdx.x;
  float sum = 0;
  for (size_t i = 0; i < k; ++i) sum += a[i * m + row] * b[col * k + i];
  c[col * m + row] = sum;
}

const auto kWrong = tcbench::wrap_gemm<float>({.name = "wrong_gemm"}, [](const auto& call) {
  const dim3 grid(call.n, call.m / 32);  // The bug.
  thread_per_output<<<grid, 32, 0, call.stream>>>(call.m, call.k, call.a, call.b, call.c);
});
