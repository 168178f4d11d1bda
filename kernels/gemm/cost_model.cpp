#include "kernels/gemm/cost_model.h"

#include <algorithm>
#include <functional>

#include "kernels/gemm/candidates.h"
#include "kernels/gemm/correction.h"

namespace tcbench::gemm_kernels {

// Counting is quicker than sorting here, where no comparison can be predicted.
std::vector<int> shortest(const std::vector<float>& times, int most) {
  const int size = static_cast<int>(times.size()), count = std::min(most, size);
  // Dealt into `count` hands, each has a time within the bound. So no longer one is wanted.
  float bound = 0;
  for (int hand = 0; hand < count; ++hand) {
    float least = times[hand];
    for (int i = hand + count; i < size; i += count) least = std::min(least, times[i]);
    bound = std::max(bound, least);
  }
  std::vector<int> indices(size);
  std::vector<float> kept(size);
  int kept_count = 0;
  for (int i = 0; i < size; ++i) {
    indices[kept_count] = i;
    kept[kept_count] = times[i];
    kept_count += times[i] > bound ? 0 : 1;
  }
  kept.resize(kept_count);

  constexpr int kVacant = -1;
  std::vector<int> order(kept_count, kVacant);
  for (int i = 0; i < kept_count; ++i) {
    int place = 0;
    for (const float other : kept) place += other < kept[i] ? 1 : 0;
    while (order[place] != kVacant) ++place;  // Behind its equals.
    order[place] = indices[i];
  }
  order.resize(count);
  return order;
}

std::vector<Ranked> ranked_choices(const Matmul& problem, const DeviceInfo& device,
                                   const Search& search) {
  if (search.allows == nullptr && (is_gemv(problem) || is_transposed_gemv(problem)))
    return {{{Path::gemv}, 0}};
  const Estimator estimator(problem, device);
  const auto allowed = [&](const Choice& choice) {
    return search.allows == nullptr || search.allows(choice);
  };

  constexpr float kSharingInAPair = 0.7F;
  std::vector<Choice> tiles = candidate_tiles(estimator), choices = other_candidates(estimator);
  std::erase_if(tiles, std::not_fn(allowed));
  std::erase_if(choices, std::not_fn(allowed));
  const std::size_t others = choices.size();
  for (const int tile : shortest(estimator(tiles, kSharingInAPair).totals(), search.tiles))
    add_clusters(estimator, tiles[tile].tiling, choices);

  const Estimates estimates = estimator(choices);
  std::vector<float> times = estimates.totals();
  // The estimate compares different kernels less well than one kernel's tilings.
  constexpr float kDoubt = 0.7F;
  for (float& time : std::span(times).first(others)) time *= kDoubt;
  const std::vector<int> shortlist = shortest(times, search.choices);

  const Correction& correction =
      search.correction != nullptr ? *search.correction : correction_for(device);
  std::vector<Traits> traits;
  traits.reserve(shortlist.size());
  times.clear();
  for (const int i : shortlist) {
    const Estimate estimate = estimates[i];
    traits.push_back(traits_of(estimator, choices[i], estimate));
    times.push_back(estimate.total);
  }
  std::ranges::transform(times, correction.factors(traits), times.begin(), std::multiplies());

  std::vector<Ranked> ranked;
  ranked.reserve(shortlist.size());
  for (const int place : shortest(times, search.choices))
    ranked.push_back({choices[shortlist[place]], times[place]});
  return ranked;
}

Tiling unaligned_tiling(const Matmul& problem, const DeviceInfo& device) {
  const Estimator estimator(problem, device);
  std::vector<Choice> choices;
  add_unaligned(estimator, choices);
  return choices[shortest(estimator(choices).totals(), 1).front()].tiling;
}

Choice choose(const Matmul& problem, const DeviceInfo& device) {
  return ranked_choices(problem, device).front().choice;
}

}  // namespace tcbench::gemm_kernels
