// ./bench --plugin=examples/gemv.cu
// A warp for each row of an fp16 weight matrix, with fp32 outputs, alpha, beta and any stride.

#include <tcbench/plugin.h>

constexpr int kRowsPerBlock = 4;

__global__ void warp_per_row(int64_t m, int64_t k, float alpha, const half* a, int64_t lda,
                             const half* x, float beta, float* y) {
  const int64_t row = int64_t{blockIdx.x} * kRowsPerBlock + threadIdx.y;
  if (row >= m) return;
  float sum = 0;
  for (int64_t i = threadIdx.x; i < k; i += warpSize)
    sum += __half2float(a[row * lda + i]) * __half2float(x[i]);
  for (int distance = warpSize / 2; distance > 0; distance /= 2)
    sum += __shfl_down_sync(~0U, sum, distance);
  // With beta = 0, y holds NaN and must not be read.
  if (threadIdx.x == 0) y[row] = alpha * sum + (beta == 0 ? 0 : beta * y[row]);
}

const auto kWarpPerRow = tcbench::wrap_gemv<half, float>(
    {.name = "my_gemv", .row_major = true, .scales = true, .strided = true}, [](const auto& call) {
      const dim3 grid((call.m + kRowsPerBlock - 1) / kRowsPerBlock);
      warp_per_row<<<grid, dim3(32, kRowsPerBlock), 0, call.stream>>>(
          call.m, call.k, call.alpha, call.a, call.lda, call.b, call.beta, call.c);
    });
