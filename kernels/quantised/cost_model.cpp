#include "kernels/quantised/cost_model.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tcbench::quantised_kernels {
namespace {

constexpr auto kFitted =
    std::bit_cast<Correction>(std::array<float, sizeof(Correction) / sizeof(float)>{
#include "kernels/quantised/correction.inc"
    });

}  // namespace

Traits traits_of(const Matmul& problem, const Way& way, const Estimate& guess) {
  const bool streams = std::holds_alternative<Slab>(way);
  const Slab slab = streams ? std::get<Slab>(way) : Slab{16, 8};
  const Tiling tiling = streams ? Tiling{0, 0} : std::get<Tiling>(way);
  const auto order = [](auto value, double most) {
    return static_cast<float>(std::log2(std::clamp(static_cast<double>(value), 1. / 16, most)) / 4);
  };
  const auto share = [&](double time) { return static_cast<float>(time / guess.total); };
  const auto flag = [](bool value) { return static_cast<float>(value); };
  const double whole_blocks = std::ceil(guess.blocks);
  return {order(guess.total, 1024) - 1,
          share(2),
          share(guess.memory),
          share(guess.multiplying),
          share(guess.loading),
          share(guess.waiting),
          share(guess.summing),
          order(guess.blocks, 64),
          static_cast<float>(guess.blocks / whole_blocks),
          static_cast<float>(1 / whole_blocks),
          static_cast<float>(1 / guess.waves),
          static_cast<float>(whole_blocks * slab.warps * slab.team / (guess.waves * guess.warps)) *
              flag(streams),
          order(guess.warps, 32),
          order(guess.steps, 256) - 0.5F,
          order(ceil_div(problem.n, problem.a().items), 1024) - 1,
          flag(streams),
          order(slab.rows / 16, 4) * 2,
          order(slab.tokens / 8, 4) * 2,
          order(slab.warps, 16),
          order(slab.team, 16),
          order(slab.splits * tiling.splits, 8) * 2,
          static_cast<float>(tiling.rows) / 128,
          static_cast<float>(tiling.cols) / 128,
          flag(tiling.transposed),
          flag(tiling.cluster() > 1),
          flag(tiling.summing == Summing::stream_k),
          flag(problem.types == Types::w4_bf16),
          flag(problem.types == Types::mxfp4_bf16),
          flag(is_scaled_fp8(problem.types)),
          flag(has_zero_points(problem.types) && problem.group_size < 128),
          flag(problem.experts > 0)};
}

std::vector<Way> ranked_ways(const Matmul& problem, const DeviceInfo& device,
                             const Correction* correction) {
  std::vector<std::pair<Way, Estimate>> all;
  double least = HUGE_VAL;
  for (const Way& way : candidate_ways(problem, device))
    least = std::min(least, all.emplace_back(way, estimate(problem, device, way)).second.total);
  // The correction has seen no way that is this far behind.
  constexpr double kHopeless = 1.6;
  const auto is_hopeless = [&](const Estimate& guess) { return guess.total > kHopeless * least; };
  std::vector<Traits> traits;
  for (const auto& [way, guess] : all) {
    if (!is_hopeless(guess)) traits.push_back(traits_of(problem, way, guess));
  }
  const std::vector<float> factors =
      (correction != nullptr ? *correction : kFitted).factors(traits);
  auto factor = factors.begin();
  for (auto& [way, guess] : all) guess.total *= is_hopeless(guess) ? kHopeless : *factor++;
  std::ranges::stable_sort(all, {}, [](const auto& entry) { return entry.second.total; });
  std::vector<Way> ranked;
  ranked.reserve(all.size());
  for (const auto& [way, guess] : all) ranked.push_back(way);
  return ranked;
}

}  // namespace tcbench::quantised_kernels
