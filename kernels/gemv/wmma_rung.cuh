#pragma once

// What the two WMMA rungs share: a warp owns 16 rows, and x is the one live column of B.

#include "kernels/gemv/arguments.cuh"
#include "kernels/wmma.cuh"

namespace tcbench::gemv_kernels {

inline constexpr int kWmmaWarps = 4;
inline constexpr int kWmmaThreads = kWmmaWarps * kWarpSize;
inline constexpr int kWmmaRows = kWmmaWarps * kFragment;

/// Writes column 0 of a warp's product to y. A fragment's layout is opaque, so it takes the way
/// through shared memory.
template <class T, class Sums>
__device__ void store_live_column(const Sums& sums, int64_t first_row, const Arguments<T>& args) {
  __shared__ alignas(kFragmentAlignment) float products[kWmmaWarps][kFragment * kFragment];
  float* product = products[threadIdx.x / kWarpSize];
  wmma::store_matrix_sync(product, sums, kFragment, wmma::mem_col_major);
  __syncwarp();
  const int lane = threadIdx.x % kWarpSize;
  if (lane < kFragment && first_row + lane < args.m) args.y.store(first_row + lane, product[lane]);
}

template <class T>
Plan plan_wmma_rung(void (*kernel)(Arguments<T>), const Matmul& problem) {
  const Launch shape{.grid = dim3(ceil_div(problem.m, kWmmaRows)), .block = kWmmaThreads};
  return {.run = [=](const Operands& operands, cudaStream_t stream) {
    launch(kernel, shape, stream, Arguments<T>(problem, operands));
  }};
}

}  // namespace tcbench::gemv_kernels
