#pragma once

// The kernels that `best` chooses from, or that convolution builds on.

#include "kernels/gemm/tiling.h"
#include "kernels/kernel.h"
#include "kernels/start.h"

namespace tcbench::gemm {

Plan plan_simt(const Matmul& problem, const DeviceInfo& device, Start start);
Plan plan_wmma_shared(const Matmul& problem, const DeviceInfo& device);
Plan plan_mma_pipelined(const Matmul& problem, const DeviceInfo& device, Start start);
Plan plan_mma_unaligned(const Matmul& problem, const DeviceInfo& device, int splits, Start start);
Plan plan_mma_skinny(const Matmul& problem, const DeviceInfo& device, Start start);
Plan plan_persistent(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                     Start start);

/// Whether `mma_skinny` takes the problem and is the fastest kernel for it.
bool suits_mma_skinny(const Matmul& problem, const DeviceInfo& device);
Refusal mma_pipelined_refusal(const Matmul& problem, const DeviceInfo& device);
/// The `supports` of every wgmma kernel.
Refusal needs_hopper(const Matmul& problem, const DeviceInfo& device);

}  // namespace tcbench::gemm
