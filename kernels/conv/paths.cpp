#include "kernels/conv/paths.h"

#include <algorithm>

#include "kernels/conv/band_tiling.h"
#include "kernels/conv/candidates.h"
#include "kernels/conv/halo_tiling.h"
#include "kernels/conv/mma_pointwise.h"
#include "kernels/registry.h"
#include "utils/text.h"

namespace tcbench::conv_kernels {
namespace {

Refusal needs_few_channels(const Conv& problem) {
  if (problem.c > 8 || problem.r > 7 || problem.s > 7 || problem.is_strided()) {
    return "takes up to 8 channels and filters up to 7 x 7, with stride 1, only";
  }
  if (problem.layout == Layout::chwn) return "takes nchw and nhwc only";
  return needs_32_bit_geometry(problem);
}

}  // namespace

Refusal needs_32_bit_geometry(const Conv& problem) {
  constexpr int64_t kMost = INT32_MAX - 4096;  // A last tile may reach past the end.
  if (problem.pixels() <= kMost && round_up(problem.c, 64) <= kMost / (problem.r * problem.s) &&
      problem.outputs().count() <= int64_t{1} << 36) {
    return std::nullopt;
  }
  return "takes fewer than 2^31 pixels and products a sum, and up to 2^36 outputs, only";
}

Refusal needs_types(Types types, const Conv& problem) {
  if (problem.types != types) return concat("takes ", info(types).name, " only");
  return needs_32_bit_geometry(problem);
}

Refusal needs_tensor_core_types(const Conv& problem, const DeviceInfo& device) {
  if (problem.types == Types::f32 || problem.types == Types::f16_acc16) {
    return "takes f32_as_f16, f16 and bf16 only";
  }
  return needs_arch(problem.types == Types::bf16 ? 80 : 75, device);
}

Refusal winograd_refusal(const Conv& problem, const DeviceInfo& device) {
  if (problem.r != 3 || problem.s != 3 || problem.is_strided()) {
    return "takes 3 x 3 filters with stride 1 only";
  }
  if (Refusal refusal = needs_types(Types::f32, problem)) return refusal;
  return needs_arch(80, device);
}

Refusal simt_few_channels_refusal(const Conv& problem, const DeviceInfo& /*device*/) {
  if (Refusal refusal = needs_types(Types::f32, problem)) return refusal;
  return needs_few_channels(problem);
}

Refusal mma_pointwise_refusal(const Conv& problem, const DeviceInfo& device) {
  if (problem.r * problem.s > 1 || problem.pad_h + problem.pad_w > 0 ||
      problem.layout != Layout::nchw)
    return "takes 1 x 1 filters with no padding, in nchw, only";
  if (Refusal refusal = needs_types(Types::f32, problem)) return refusal;
  if (Refusal refusal = needs_arch(80, device)) return refusal;
  if (problem.h * problem.w > INT32_MAX) return "takes images of fewer than 2^31 pixels only";
  if (!ResidentTiling(problem, device, ResidentTiling::kDepth).fits())
    return "needs more shared memory for so many channels";
  return std::nullopt;
}

Refusal mma_few_channels_refusal(const Conv& problem, const DeviceInfo& device) {
  const bool splits = problem.types == Types::f32;
  if (Refusal refusal = splits ? needs_arch(80, device) : needs_tensor_core_types(problem, device))
    return refusal;
  if (Refusal refusal = needs_few_channels(problem)) return refusal;
  if (band_tiling(problem, device).shared_bytes > device.shared_bytes_per_block)
    return "needs more shared memory";
  return std::nullopt;
}

Refusal implicit_mma_refusal(const Conv& problem, const DeviceInfo& device) {
  if (Refusal refusal = needs_tensor_core_types(problem, device)) return refusal;
  return needs_32_bit_geometry(problem);
}

Refusal implicit_wgmma_refusal(const Conv& problem, const DeviceInfo& device) {
  if (Refusal refusal = needs_hopper_build(device)) return refusal;
  if (Refusal refusal = problem.types == Types::f32 ? needs_32_bit_geometry(Packing(problem).read)
                                                    : implicit_mma_refusal(problem, device))
    return refusal;
  if (std::ranges::none_of(packings_of(problem), tma_can_gather, &Packing::read))
    return "takes filters and padding up to 127, and strides up to 8, only";
  return std::nullopt;
}

Refusal halo_wgmma_refusal(const Conv& problem, const DeviceInfo& device) {
  if (Refusal refusal = implicit_wgmma_refusal(problem, device)) return refusal;
  const auto fits = [&](const Packing& packing) {
    return tma_can_gather(packing.read) && fits_halo(packing, device);
  };
  if (std::ranges::none_of(packings_of(problem), fits)) {
    return "takes f16 and bf16 in nhwc, with up to 64 channels and 9 taps, stride 1, and filters "
           "in multiples of 8, only";
  }
  return std::nullopt;
}

Refusal halo_streamed_refusal(const Conv& problem, const DeviceInfo& device) {
  if (Refusal refusal = implicit_wgmma_refusal(problem, device)) return refusal;
  if (!can_stream_halo(Packing(problem), device)) {
    return "takes f16 and bf16 in nhwc, with 3 taps or more whose halo fits shared memory, stride "
           "1, and filters in multiples of 8, only";
  }
  return std::nullopt;
}

Refusal merged_pixels_refusal(const Conv& problem, const DeviceInfo& device) {
  if (Refusal refusal = implicit_mma_refusal(problem, device)) return refusal;
  if (usable_mergings(problem).empty()) {
    return "takes f16 and bf16 in nhwc, with fewer than 64 channels or filters, and rows that "
           "divide into groups of 2 to 8 pixels, only";
  }
  return std::nullopt;
}

Refusal needs_halo_mma_form(const Conv& problem, const DeviceInfo& device) {
  if (Refusal refusal = problem.types == Types::f32 ? needs_arch(80, device)
                                                    : needs_tensor_core_types(problem, device))
    return refusal;
  if (problem.layout == Layout::chwn) return "takes nchw and nhwc only";
  if (std::max({problem.images().count(), problem.filters().count(), problem.outputs().count()}) >=
      1 << 30)
    return "takes tensors of fewer than 2^30 elements only";
  if (std::max({problem.pad_h, problem.pad_w}) > 1 << 20 ||
      std::max(problem.stride_h, problem.stride_w) > 32)
    return "takes padding up to 2^20 and strides up to 32 only";
  return std::nullopt;
}

Refusal halo_mma_refusal(const Conv& problem, const DeviceInfo& device) {
  if (Refusal refusal = needs_halo_mma_form(problem, device)) return refusal;
  if (!has_halo_tile(problem, device)) return "needs more shared memory";
  return std::nullopt;
}

ConvKernel path_kernel(const char* name, decltype(ConvKernel::supports) refusal,
                       Plan (*plan)(const Conv&, const DeviceInfo&, Start)) {
  return {.op = Op::conv,
          .name = name,
          .supports = std::move(refusal),
          .plan = [=](const Conv& problem, const DeviceInfo& device) {
            return plan(problem, device, Start::in_order);
          }};
}

}  // namespace tcbench::conv_kernels
