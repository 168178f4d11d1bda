#include "kernels/conv/cost_model.h"

#include <bit>
#include <cmath>
#include <map>

#include "kernels/conv/candidates.h"
#include "kernels/conv/implicit_tiling.h"

namespace tcbench::conv_kernels {
namespace {

using Networks = std::array<gemm_kernels::Correction, kNetworks>;

constexpr auto kFitted =
    std::bit_cast<Networks>(std::array<float, sizeof(Networks) / sizeof(float)>{
#include "kernels/conv/correction.inc"
    });

/// The estimates are of a data-centre card's tensor cores, and of Hopper's GEMMs.
bool suits_card(const Conv& problem, const DeviceInfo& device, const Way& way) {
  if (way.path == Path::pointwise_gemm) return device.is_hopper();
  const bool has_fast_tensor_cores =
      device.compute_capability % 10 == 0 && device.compute_capability < 120;
  return problem.types != Types::f32 || has_fast_tensor_cores ||
         way.path <= Path::simt_few_channels;
}

/// With under 16 channels, `halo_streamed` multiplies padding, and was never measured fastest.
bool can_win(const Conv& problem, const Way& way) {
  return way.path != Path::halo_streamed || problem.c >= 16;
}

int places_for(const Way& way) { return way.merging ? 2 : way.path == Path::implicit_mma ? 2 : 6; }

}  // namespace

gemm_kernels::Traits traits_of(const Conv& problem, const Way& way, const Estimate& estimate) {
  const Conv read = way.packs() ? way.packing(problem).read : problem;
  const auto order = [](auto value, double most) {
    return static_cast<float>(std::log2(std::clamp(static_cast<double>(value), 1. / 64, most)) / 4);
  };
  const auto flag = [](bool value) { return value ? 1.F : 0.F; };
  const auto share = [&](double time) { return static_cast<float>(time / estimate.total); };
  const auto filled = [](int64_t size, int64_t unit) {
    return static_cast<float>(size) /
           static_cast<float>(round_up(size, std::max<int64_t>(unit, 1)));
  };
  const auto on = [&](Path path, float value = 1) { return way.path == path ? value : 0; };
  const bool is_nhwc = problem.layout == Layout::nhwc;
  const int64_t planes = problem.p() * problem.q();
  return {
      order(estimate.total, 2048) - 1,
      share(2),
      share(estimate.copying),
      share(estimate.convolving),
      share(estimate.memory),
      share(estimate.adding),
      share(estimate.multiplying),
      share(estimate.storing),
      order(estimate.blocks, 64),
      static_cast<float>(estimate.blocks / std::ceil(estimate.blocks)),
      static_cast<float>(1 / std::ceil(estimate.blocks)),
      order(estimate.steps, 512) - 0.5F,
      static_cast<float>(1 / estimate.steps),
      order(std::max(estimate.pixels, 32) / 128., 8) * 2,
      order(std::max(estimate.filters, 4) / 32., 8) * 2,
      order(estimate.splits, 64),
      order(estimate.loaded, 16) * 2,
      filled(read.k, estimate.filters),
      filled(read.c, read.c % 64 <= 32 ? 16 : 64),
      filled(problem.c, 8),
      order(problem.c, 1024) - 1,
      order(problem.k, 1024) - 1,
      order(read.c, 1024) - 1,
      order(read.r * read.s, 128),
      order(problem.r, 16),
      order(problem.q(), 256) - 1,
      order(static_cast<double>(problem.outputs().count()) /
                static_cast<double>(problem.images().count()),
            64),
      flag(problem.r * problem.s == 1),
      flag(read.is_strided()),
      on(Path::implicit_wgmma, flag(read.c % 64 != 0) / static_cast<float>(ceil_div(read.c, 64))),
      flag(is_nhwc),
      flag(problem.layout == Layout::chwn),
      flag(problem.types == Types::f32),
      flag(problem.types == Types::f32_as_f16),
      flag(is_nhwc && problem.c % 8 == 0),
      flag(is_nhwc && read.k % 8 == 0),
      flag(is_nhwc && read.k % 2 != 0),
      flag(!is_nhwc && planes % 16 == 0),
      flag(way.merging.has_value()),
      flag(way.folding.has_value()),
      share(way.folding ? estimate.copying : 0),
      share(is_nhwc ? 0 : estimate.copying),
      flag(way.tiling.cluster_n > 1),
      on(Path::halo_mma, order(way.tile.packets, 64)),
      on(Path::halo_mma, flag(way.tile.filters > 16)),
      on(Path::halo_mma, order(ceil_div(problem.k, std::max(way.tile.filters, 1)), 32)),
      on(Path::mma_few_channels, order(ceil_div(problem.k, 16), 32)),
      on(Path::fused_f32),
      on(Path::winograd),
      on(Path::simt_few_channels),
      on(Path::mma_few_channels),
      on(Path::implicit_mma),
      on(Path::implicit_wgmma),
      on(Path::halo_wgmma),
      on(Path::pointwise_gemm),
      on(Path::halo_mma),
      on(Path::mma_pointwise),
      on(Path::halo_streamed)};
}

std::vector<Ranked> ranked_ways(const Conv& problem, const DeviceInfo& device,
                                const Search& search) {
  std::vector<std::pair<Way, Estimate>> all;
  for (const Way& way : candidate_ways(problem, device)) {
    if (search.allows ? search.allows(way)
                      : suits_card(problem, device, way) && can_win(problem, way))
      all.emplace_back(way, estimate(problem, device, way));
  }
  std::ranges::stable_sort(all, {}, [](const auto& entry) { return entry.second.total; });

  // The correction has seen no way that is this far behind.
  constexpr double kHopeless = 4;
  std::map<std::pair<Path, bool>, int> taken;
  std::vector<Ranked> ranked;
  std::vector<gemm_kernels::Traits> traits;
  for (const auto& [way, guess] : all) {
    if (guess.total > kHopeless * all.front().second.total) break;
    if (taken[{way.path, way.merging.has_value()}]++ >= search.breadth * places_for(way)) continue;
    ranked.push_back({way, guess.total});
    traits.push_back(traits_of(problem, way, guess));
  }
  const std::span networks = search.networks.empty() ? kFitted : search.networks;
  for (const gemm_kernels::Correction& network : networks) {
    const std::vector<float> factors = network.factors(traits);
    for (std::size_t i = 0; i < ranked.size(); ++i)
      ranked[i].microseconds *= std::pow(factors[i], 1 / static_cast<float>(networks.size()));
  }
  std::ranges::stable_sort(ranked, {}, &Ranked::microseconds);
  return ranked;
}

Way choose(const Conv& problem, const DeviceInfo& device) {
  const std::vector<Ranked> ranked = ranked_ways(problem, device);
  return ranked.empty() ? Way{Path::direct} : ranked.front().way;
}

}  // namespace tcbench::conv_kernels
