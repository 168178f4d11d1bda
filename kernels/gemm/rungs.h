#pragma once

// The kernels that `best` chooses from, or that convolution builds on.

#include "kernels/gemm/tiling.h"
#include "kernels/kernel.h"
#include "kernels/start.h"

namespace tcbench::gemm_kernels {

Plan plan_simt(const Matmul& problem, const DeviceInfo& device, Start start);
Plan plan_wmma_shared(const Matmul& problem, const DeviceInfo& device);
Plan plan_mma_pipelined(const Matmul& problem, const DeviceInfo& device, Start start);
Plan plan_mma_unaligned(const Matmul& problem, const DeviceInfo& device, int splits, Start start);
Plan plan_mma_skinny(const Matmul& problem, const DeviceInfo& device, Start start);
Plan plan_persistent(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                     Start start);
Plan plan_tf32_registers(const Matmul& problem, const DeviceInfo& device, Start start);

/// Whether `mma_skinny` takes the problem and is the fastest kernel for it.
bool suits_mma_skinny(const Matmul& problem, const DeviceInfo& device);
Refusal tf32_registers_refusal(const Matmul& problem, const DeviceInfo& device);
Refusal mma_pipelined_refusal(const Matmul& problem, const DeviceInfo& device);
/// Why `plan_persistent`, which has every type, does not take the problem.
Refusal persistent_refusal(const Matmul& problem, const DeviceInfo& device);
/// The `supports` of the 16-bit wgmma kernels.
Refusal needs_hopper(const Matmul& problem, const DeviceInfo& device);

/// The persistent kernel for one of the other types, with the tiling of the cost model.
MatmulKernel precision_kernel(const char* name, Types types);

}  // namespace tcbench::gemm_kernels
