#pragma once

// Loops that run one __host__ __device__ functor on either kind of Device. The CPU thereby tests
// the very code that fills and checks operands on a GPU.

#include <algorithm>
#include <vector>

#include "init/device.h"

namespace tcbench {
namespace detail {

inline constexpr int kLoopThreads = 256;

template <class Function>
__global__ void for_each_kernel(int64_t count, Function function) {
  const int64_t step = int64_t{gridDim.x} * kLoopThreads;
  for (int64_t i = int64_t{blockIdx.x} * kLoopThreads + threadIdx.x; i < count; i += step) {
    function(i);
  }
}

template <class Total, class Function>
__global__ void accumulate_kernel(int64_t count, Function function, Total* block_totals,
                                  bool continues) {
  __shared__ alignas(Total) char storage[kLoopThreads * sizeof(Total)];
  Total* totals = reinterpret_cast<Total*>(storage);
  Total total = continues && threadIdx.x == 0 ? block_totals[blockIdx.x] : Total{};
  const int64_t step = int64_t{gridDim.x} * kLoopThreads;
  for (int64_t i = int64_t{blockIdx.x} * kLoopThreads + threadIdx.x; i < count; i += step) {
    function(i, total);
  }
  totals[threadIdx.x] = total;
  for (int half = kLoopThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) totals[threadIdx.x].merge(totals[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) block_totals[blockIdx.x] = totals[0];
}

}  // namespace detail

/// Enqueues `function(i)` for every i in [0, count).
template <class Function>
void for_each_index(Processor processor, cudaStream_t stream, int64_t count, Function function) {
  if (processor == Processor::cpu) {
    for (int64_t i = 0; i < count; ++i) function(i);
  } else if (count > 0) {
    const auto blocks = std::min<int64_t>(ceil_div(count, detail::kLoopThreads), 1 << 16);
    detail::for_each_kernel<<<blocks, detail::kLoopThreads, 0, stream>>>(count, function);
    check(cudaGetLastError(), "launching a loop");
  }
}

template <class Function>
void for_each_index(const Device& device, int64_t count, Function function) {
  for_each_index(device.info().processor, device.stream(), count, function);
}

/// Runs `function(i, total)` for every i in [0, count). Partial totals meet in `Total::merge`.
template <class Total, class Function>
Total accumulate(const Device& device, int64_t count, Function function) {
  Total total{};
  if (!device.is_gpu()) {
    for (int64_t i = 0; i < count; ++i) function(i, total);
  } else if (count > 0) {
    const int64_t blocks = std::min<int64_t>(ceil_div(count, detail::kLoopThreads),
                                             Device::kScratchBytes / sizeof(Total));
    detail::accumulate_kernel<<<blocks, detail::kLoopThreads, 0, device.stream()>>>(
        count, function, static_cast<Total*>(device.scratch()), false);
    check(cudaGetLastError(), "launching a reduction");
    std::vector<Total> block_totals(blocks);
    device.copy(block_totals.data(), device.scratch(), blocks * sizeof(Total));
    for (const Total& block_total : block_totals) total.merge(block_total);
  }
  return total;
}

/// The same, but only enqueued: it adds to `slots` totals in the device's memory.
template <class Total, class Function>
void accumulate_into(const Device& device, Total* totals, int64_t slots, int64_t count,
                     Function function) {
  if (!device.is_gpu()) {
    for (int64_t i = 0; i < count; ++i) function(i, *totals);
  } else if (count > 0) {
    const int64_t blocks = std::min(ceil_div(count, detail::kLoopThreads), slots);
    detail::accumulate_kernel<<<blocks, detail::kLoopThreads, 0, device.stream()>>>(count, function,
                                                                                    totals, true);
    check(cudaGetLastError(), "launching a reduction");
  }
}

}  // namespace tcbench
