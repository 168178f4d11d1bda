#pragma once

// The kernels that `best` chooses from, and which problems they take.

#include "kernels/conv/halo_stage.h"
#include "kernels/conv/implicit_tiling.h"
#include "kernels/kernel.h"
#include "kernels/start.h"

namespace tcbench::conv_kernels {

Plan plan_direct(const Conv& problem, const DeviceInfo& device);
Plan plan_fused(const Conv& problem, const DeviceInfo& device, Start start);
Plan plan_winograd(const Conv& problem, const DeviceInfo& device, Start start);
Plan plan_simt_few_channels(const Conv& problem, const DeviceInfo& device, Start start);
Plan plan_mma_few_channels(const Conv& problem, const DeviceInfo& device, Start start);
Plan plan_implicit_mma(const Packing& packing, const DeviceInfo& device, Start start);
Plan plan_implicit_wgmma(const Packing& packing, const DeviceInfo& device,
                         const pipeline::Tiling& tiling, Start start);
Plan plan_halo_wgmma(const Packing& packing, const DeviceInfo& device, Start start);
Plan plan_halo_streamed(const Packing& packing, const DeviceInfo& device, Start start);
Plan plan_halo_mma(const Conv& problem, const DeviceInfo& device, const HaloTile& tile,
                   Start start);
Plan plan_mma_pointwise(const Conv& problem, const DeviceInfo& device, int filters, Start start);
Plan plan_pointwise(const Conv& problem, const DeviceInfo& device);

/// What a 1 x 1 layer is. Where that has A transposed, A is the filters; otherwise the images.
Matmul pointwise_product(const Conv& problem);

/// What every kernel but `direct` and the unrolling ones asks.
Refusal needs_32_bit_geometry(const Conv& problem);
Refusal needs_types(Types types, const Conv& problem);
Refusal needs_tensor_core_types(const Conv& problem, const DeviceInfo& device);
/// All that `halo_mma` asks, but that a tile fits.
Refusal needs_halo_mma_form(const Conv& problem, const DeviceInfo& device);

Refusal winograd_refusal(const Conv& problem, const DeviceInfo& device);
Refusal simt_few_channels_refusal(const Conv& problem, const DeviceInfo& device);
Refusal mma_pointwise_refusal(const Conv& problem, const DeviceInfo& device);
Refusal mma_few_channels_refusal(const Conv& problem, const DeviceInfo& device);
Refusal implicit_mma_refusal(const Conv& problem, const DeviceInfo& device);
Refusal implicit_wgmma_refusal(const Conv& problem, const DeviceInfo& device);
Refusal halo_wgmma_refusal(const Conv& problem, const DeviceInfo& device);
Refusal halo_streamed_refusal(const Conv& problem, const DeviceInfo& device);
Refusal pointwise_refusal(const Conv& problem, const DeviceInfo& device);
Refusal merged_pixels_refusal(const Conv& problem, const DeviceInfo& device);
Refusal halo_mma_refusal(const Conv& problem, const DeviceInfo& device);

/// Registers a path under its own name, where its calls start in order.
ConvKernel path_kernel(const char* name, decltype(ConvKernel::supports) refusal,
                       Plan (*plan)(const Conv&, const DeviceInfo&, Start));

}  // namespace tcbench::conv_kernels
