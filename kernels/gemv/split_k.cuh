#pragma once

// Adds up partial sums in a fixed order, so that results are the same on every run:
// within a block, then across the blocks that divide K (grid.y).

#include <cooperative_groups.h>

#include "kernels/gemv/arguments.cuh"
#include "kernels/gemv/tuned.h"
#include "kernels/launch.cuh"

namespace tcbench::gemv {

/// Walks a thread through its split's share of [first, last). `step(k, in_range)` is to handle
/// k + d * stride for each d < Depth that is `in_range(d)`. That is a constant in all steps but the
/// last, so no branch comes between their loads.
template <int Depth, class Step>
__device__ void for_each_step(int64_t first, int64_t last, int stride, Step step) {
  int64_t k = first + int64_t{blockIdx.y} * Depth * stride;
#pragma unroll 1
  for (; k + (Depth - 1) * stride < last; k += int64_t{gridDim.y} * Depth * stride) {
    step(k, [](int) { return true; });
  }
  if (k < last) step(k, [&](int d) { return d < Depth - 1 && k + d * stride < last; });
}

/// Adds `value` over the lanes whose numbers differ only in the bits of [first, last).
__device__ inline float sum_lanes(float value, int first, int last) {
  for (int bit = first; bit < last; bit *= 2) value += __shfl_xor_sync(kFullWarp, value, bit);
  return value;
}

/// Hands on the block's sum for one row: to y, or to the second kernel.
template <class T>
__device__ void emit(const Arguments<T>& args, int64_t row, float sum) {
  if (row >= args.m) return;
  if (gridDim.y == 1) {
    args.y.store(row, sum);
  } else {
    args.partials[row * gridDim.y + blockIdx.y] = sum;
  }
}

/// Finishes the block's `rows` rows from `sums[groups][rows]` in shared memory. All threads call it.
template <class T>
__device__ void finish_rows(const Arguments<T>& args, int64_t first_row, float* sums, int groups,
                            int rows) {
  const int thread = threadIdx.y * blockDim.x + threadIdx.x, threads = blockDim.x * blockDim.y;
  const auto block_sum = [&](int row) {
    float sum = 0;
#pragma unroll 4
    for (int group = 0; group < groups; ++group) sum += sums[group * rows + row];
    return sum;
  };
  __syncthreads();
#if __CUDA_ARCH__ >= 900
  const cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
  if (const int blocks = cluster.num_blocks(); blocks > 1) {
    for (int row = thread; row < rows; row += threads) sums[row] = block_sum(row);
    cluster.sync();
    for (int row = thread; row < rows && cluster.block_rank() == 0; row += threads) {
      float sum = 0;
#pragma unroll
      for (int rank = 0; rank < 8; ++rank) {
        if (rank < blocks) sum += cluster.map_shared_rank(sums, rank)[row];
      }
      if (first_row + row < args.m) args.y.store(first_row + row, sum);
    }
    cluster.sync();  // A block's shared memory goes when it exits.
    return;
  }
#endif
  for (int row = thread; row < rows; row += threads) emit(args, first_row + row, block_sum(row));
}

/// Enqueues the second kernel, which adds each row's `splits` partial sums.
void add_partials(const float* partials, int64_t rows, int splits, const Epilogue& y,
                  bool dependent, cudaStream_t stream);

/// A plan that launches `kernel` over `rows_per_block` rows a block and `partition.splits` splits.
template <class T, class... Extra>
Plan plan_split_k(void (*kernel)(Arguments<T>, Extra...), const Matmul& problem,
                  const DeviceInfo& device, const Partition& partition, Start start,
                  int rows_per_block, int shared_floats, Extra... extra) {
  const bool can_overlap = device.arch >= 90;
  const bool two_kernels = partition.splits > 1 && !partition.clustered;
  const Launch shape{.grid = dim3(ceil_div(problem.m, rows_per_block), partition.splits),
                     .block = dim3(partition.lanes, partition.threads / partition.lanes),
                     .shared_bytes = shared_floats * int64_t{sizeof(float)},
                     .cluster = dim3(1, partition.clustered ? partition.splits : 1),
                     .dependent = can_overlap && start == Start::dependent};
  return {.run =
              [=](const Operands& operands, cudaStream_t stream) {
                const Arguments<T> args(problem, operands);
                launch(kernel, shape, stream, args, extra...);
                if (two_kernels) {
                  add_partials(args.partials, args.m, partition.splits, args.y, can_overlap, stream);
                }
              },
          .workspace_bytes = two_kernels ? problem.m * partition.splits * int64_t{sizeof(float)} : 0};
}

}  // namespace tcbench::gemv
