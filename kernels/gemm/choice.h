#pragma once

#include "kernels/gemm/tiling.h"

namespace tcbench::gemm_kernels {

/// Which kernel `best` runs, and how.
struct Choice {
  enum class Path { gemv, simt, mma_pipelined, mma_unaligned, mma_skinny, wgmma, tf32_registers };
  Path path;
  Tiling tiling{};  ///< For wgmma. mma_unaligned takes its splits.
};

Choice choose(const Matmul& problem, const DeviceInfo& device);

}  // namespace tcbench::gemm_kernels
