#include "kernels/conv/way.h"

#include "kernels/conv/paths.h"
#include "utils/text.h"

namespace tcbench::conv_kernels {
namespace {

/// The merged filters come first in the workspace.
Plan plan_merged(const Conv& problem, const DeviceInfo& device, Way way, Start start) {
  const Merging merging = std::exchange(way.merging, std::nullopt).value();
  const Conv layer = merged(problem, merging);
  const Plan convolve = plan_way(layer, device, way, Start::dependent);
  const int64_t filter_bytes = round_up(layer.filters().bytes(), 256);
  const bool dependent = device.arch >= 90 && start == Start::dependent;
  const auto run = [=](Operands operands, cudaStream_t stream) {
    merge_filters(problem, merging, operands.b, operands.workspace, Processor::gpu, stream,
                  dependent);
    operands.b = operands.workspace;
    operands.workspace = static_cast<std::byte*>(operands.workspace) + filter_bytes;
    convolve.run(operands, stream);
  };
  return {run, filter_bytes + convolve.workspace_bytes};
}

}  // namespace

std::string_view name_of(Path path) {
  constexpr std::array kNames{"fused_f32",        "winograd",      "simt_few_channels",
                              "mma_few_channels", "mma_pointwise", "implicit_mma",
                              "implicit_wgmma",   "halo_wgmma",    "halo_streamed",
                              "pointwise_gemm",   "halo_mma",      "direct"};
  return kNames.at(static_cast<std::size_t>(path));
}

std::string name_of(const Way& way) {
  std::string name(name_of(way.path));
  if (way.merging) name += concat(" merged:", way.merging->inputs, "x", way.merging->outputs);
  if (way.folding) name += concat(" folded:", way.folding->rows, "x", way.folding->cols);
  if (way.path == Path::implicit_wgmma) name += concat(" ", way.tiling.rows, "x", way.tiling.cols);
  if (way.path == Path::halo_mma)
    name += concat(" ", way.tile.pixels, "x", way.tile.filters, " channels:", 8 * way.tile.packets);
  if (way.path == Path::mma_pointwise) name += concat(" filters:", way.filters);
  if (way.tiling.cluster_n > 1) name += concat(" cluster:", way.tiling.cluster_n);
  const int splits = std::max(way.tiling.splits, way.tile.splits);
  return splits > 1 ? concat(name, " splits:", splits) : name;
}

Plan plan_way(const Conv& problem, const DeviceInfo& device, const Way& way, Start start) {
  if (way.merging) return plan_merged(problem, device, way, start);
  switch (way.path) {
    case Path::fused_f32:
      return plan_fused(problem, device, start);
    case Path::winograd:
      return plan_winograd(problem, device, start);
    case Path::simt_few_channels:
      return plan_simt_few_channels(problem, device, start);
    case Path::mma_few_channels:
      return plan_mma_few_channels(problem, device, start);
    case Path::mma_pointwise:
      return plan_mma_pointwise(problem, device, way.filters, start);
    case Path::implicit_mma:
      return plan_implicit_mma(way.packing(problem), device, start);
    case Path::implicit_wgmma:
      return plan_implicit_wgmma(way.packing(problem), device, way.tiling, start);
    case Path::halo_wgmma:
      return plan_halo_wgmma(way.packing(problem), device, start);
    case Path::halo_streamed:
      return plan_halo_streamed(way.packing(problem), device, start);
    case Path::pointwise_gemm:
      return plan_pointwise(problem, device);
    case Path::halo_mma:
      return plan_halo_mma(problem, device, way.tile, start);
    case Path::direct:
      break;
  }
  return plan_direct(problem, device);
}

}  // namespace tcbench::conv_kernels
