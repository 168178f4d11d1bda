#include "kernels/gemv/split_k.cuh"

namespace tcbench::gemv {
namespace {

constexpr int kThreads = 128;

/// blockDim.x neighbouring lanes share a row.
__global__ void __launch_bounds__(kThreads)
    add_partials_kernel(const float* partials, int64_t rows, int splits, Epilogue y) {
  allow_next_kernel();
  wait_for_previous_kernel();
  const int64_t row = int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
  float sum = 0;
  if (row < rows) {
#pragma unroll 8
    for (int split = threadIdx.x; split < splits; split += blockDim.x) {
      sum += partials[row * splits + split];
    }
  }
  sum = sum_lanes(sum, 1, blockDim.x);
  if (row < rows && threadIdx.x == 0) y.store(row, sum);
}

}  // namespace

void add_partials(const float* partials, int64_t rows, int splits, const Epilogue& y,
                  bool dependent, cudaStream_t stream) {
  const int lanes = power_of_two_within(splits, 1, kWarpSize);
  const Launch shape{.grid = dim3(ceil_div(rows, kThreads / lanes)),
                     .block = dim3(lanes, kThreads / lanes),
                     .dependent = dependent};
  launch(add_partials_kernel, shape, stream, partials, rows, splits, y);
}

}  // namespace tcbench::gemv
