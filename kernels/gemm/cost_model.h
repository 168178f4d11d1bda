#pragma once

// Predicts, on the host, how long each way of running a GEMM takes.

#include <functional>
#include <optional>

#include "kernels/gemm/tiling.h"

namespace tcbench::gemm_kernels {

/// Every configuration of the persistent kernel that suits the problem.
std::vector<Tiling> candidate_tilings(const Matmul& problem, const DeviceInfo& device);

double predicted_microseconds(const Matmul& problem, const DeviceInfo& device,
                              const Tiling& tiling);

/// The candidate with the shortest predicted time, among those that `allowed` accepts.
std::optional<Tiling> cheapest_tiling(const Matmul& problem, const DeviceInfo& device,
                                      const std::function<bool(const Tiling&)>& allowed = nullptr);

struct UnalignedChoice {
  int splits;
  double microseconds;
};

/// The best number of splits for the `mma_unaligned` kernel.
UnalignedChoice cheapest_unaligned(const Matmul& problem, const DeviceInfo& device);

/// Rung 1.
double simt_microseconds(const Matmul& problem, const DeviceInfo& device);

}  // namespace tcbench::gemm_kernels
