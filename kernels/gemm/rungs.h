#pragma once

// The kernels that `best` chooses from, or that convolution builds on.

#include "kernels/gemm/choice.h"
#include "kernels/kernel.h"
#include "kernels/start.h"

namespace tcbench::gemm_kernels {

Plan plan_simt(const Matmul& problem, const DeviceInfo& device, Start start);
Plan plan_simt_direct(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                      Start start);
Plan plan_simt_thin(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                    Start start);
Plan plan_simt_dots(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                    Start start);
Plan plan_wmma_shared(const Matmul& problem, const DeviceInfo& device);
Plan plan_mma_pipelined(const Matmul& problem, const DeviceInfo& device, Start start);
Plan plan_mma_unaligned(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                        Start start);
Plan plan_mma_shifted(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                      Start start);
Plan plan_mma_skinny(const Matmul& problem, const DeviceInfo& device, Start start);
Plan plan_mma_small(const Matmul& problem, const DeviceInfo& device, Start start);
Plan plan_persistent(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                     Start start);

bool takes_mma_skinny(const Matmul& problem, const DeviceInfo& device);
Refusal mma_pipelined_refusal(const Matmul& problem, const DeviceInfo& device);
/// Why `plan_persistent`, which has every type, does not take the problem.
Refusal persistent_refusal(const Matmul& problem, const DeviceInfo& device);
/// The `supports` of the 16-bit wgmma kernels.
Refusal needs_hopper(const Matmul& problem, const DeviceInfo& device);

using Supports = std::function<Refusal(const Matmul&, const DeviceInfo&)>;
using Allows = bool (*)(const Choice&);

/// A kernel that is one idea: the cost model picks among the choices that it `allows`. It takes
/// what it `supports` and has a choice for, which `niche` puts into words.
MatmulKernel specialist(const char* name, const std::string& niche, const Supports& supports,
                        Allows allows, Features features = {});

template <Path kPath>
bool is_on(const Choice& choice) {
  return choice.path == kPath;
}

/// The pipeline for one of the other types.
MatmulKernel precision_kernel(const char* name, Types types, Allows allows = is_on<Path::wgmma>);

}  // namespace tcbench::gemm_kernels
