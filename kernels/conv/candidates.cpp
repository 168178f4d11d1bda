#include "kernels/conv/candidates.h"

#include "kernels/conv/halo_tiling.h"
#include "kernels/conv/mma_pointwise.h"
#include "kernels/conv/paths.h"

namespace tcbench::conv_kernels {
namespace {

void add_implicit(const Conv& layer, const std::optional<Merging>& merging,
                  const DeviceInfo& device, std::vector<Way>& ways) {
  const bool is_f32 = layer.types == Types::f32;
  if (!is_f32 && implicit_mma_refusal(layer, device)) return;
  for (const Packing& packing : packings_of(layer)) {
    const bool has_wgmma = device.is_hopper() && tma_can_gather(packing.read);
    if (!is_f32 && (!has_wgmma || !merging))
      ways.push_back({Path::implicit_mma, merging, packing.folding});
    if (!has_wgmma || (is_f32 && needs_32_bit_geometry(packing.read))) continue;
    if (!is_f32 && fits_halo(packing, device))
      ways.push_back({Path::halo_wgmma, merging, packing.folding});
    if (!merging && !packing.folding && can_stream_halo(packing, device))
      ways.push_back({Path::halo_streamed});
    for (const pipeline::Tiling& tiling : merging ? std::vector{cheapest_tiling(packing, device)}
                                                  : candidate_tilings(packing, device))
      ways.push_back({Path::implicit_wgmma, merging, packing.folding, tiling});
  }
}

/// Of the widths that need equally many tiles, the narrowest.
void add_mma_pointwise(const Conv& problem, const DeviceInfo& device, std::vector<Way>& ways) {
  int64_t narrower_tiles = 0;
  for (int filters = ResidentTiling::kDepth; filters <= ResidentTiling::kMostFilters;
       filters += ResidentTiling::kDepth) {
    const ResidentTiling tiling(problem, device, filters);
    if (std::exchange(narrower_tiles, tiling.filter_tiles) != tiling.filter_tiles && tiling.fits())
      ways.push_back({.path = Path::mma_pointwise, .filters = filters});
  }
}

}  // namespace

std::vector<Packing> packings_of(const Conv& problem) {
  std::vector<Packing> packings{Packing(problem)};
  // Many channels fill the steps as they are. A fold can then only save on a copy that is due
  // anyway, and only where it finds them side by side.
  const bool may_fold =
      problem.c < pipeline::kStepDepth || (problem.layout == Layout::nhwc && problem.c % 8 != 0);
  if (problem.types == Types::f32 || !may_fold) return packings;
  // However much a long filter would gain, the workspace stays in proportion.
  const int64_t most_bytes =
      std::max<int64_t>(4 * (problem.images().bytes() + problem.outputs().bytes()), 64 << 20);
  for (const Folding& folding : foldings_of(problem)) {
    const Packing packing(problem, folding);
    const bool is_modest = problem.c <= 16 && problem.s <= 16 && problem.stride_h <= 4 &&
                           folding == Folding{problem.stride_h, problem.s};
    const bool only_copies = folding == Folding{1, 1} && !problem.is_strided();
    if (!only_copies && (is_modest || packing.image_bytes() <= most_bytes))
      packings.push_back(packing);
  }
  return packings;
}

std::vector<Merging> usable_mergings(const Conv& problem) {
  if (problem.layout != Layout::nhwc || size_of(problem.images().element) != 2 ||
      std::min(problem.c, problem.k) >= pipeline::kStepDepth)
    return {};
  std::vector<Merging> mergings = mergings_of(problem);
  std::erase_if(mergings, [&](const Merging& merging) {
    return needs_32_bit_geometry(merged(problem, merging)).has_value();
  });
  return mergings;
}

std::vector<Way> candidate_ways(const Conv& problem, const DeviceInfo& device) {
  std::vector<Way> ways;
  if (needs_32_bit_geometry(problem)) return ways;
  if (problem.types == Types::f32) ways.push_back({Path::fused_f32});
  if (!winograd_refusal(problem, device)) ways.push_back({Path::winograd});
  if (!simt_few_channels_refusal(problem, device)) ways.push_back({Path::simt_few_channels});
  if (!mma_few_channels_refusal(problem, device)) ways.push_back({Path::mma_few_channels});
  if (!mma_pointwise_refusal(problem, device)) add_mma_pointwise(problem, device, ways);
  if (!pointwise_refusal(problem, device)) ways.push_back({Path::pointwise_gemm});
  add_implicit(problem, std::nullopt, device, ways);
  for (const Merging& merging : usable_mergings(problem))
    add_implicit(merged(problem, merging), merging, device, ways);
  if (!needs_halo_mma_form(problem, device)) {
    for (const HaloTile& tile : halo_tiles(problem, device))
      ways.push_back({.path = Path::halo_mma, .tile = tile});
  }
  return ways;
}

}  // namespace tcbench::conv_kernels
