#include "kernels/gemm/cost_model.h"

#include <cmath>

#include "kernels/gemm/candidates.h"
#include "kernels/gemm/correction.h"

namespace tcbench::gemm_kernels {
namespace {

/// Keeps the `count` fastest, in order. Of equals, the earlier comes first.
void insert(std::vector<Ranked>& list, int count, const Ranked& entry) {
  if (std::ssize(list) == count) {
    if (entry.microseconds >= list.back().microseconds) return;
    list.pop_back();
  }
  list.insert(std::ranges::upper_bound(list, entry.microseconds, {}, &Ranked::microseconds), entry);
}

}  // namespace

std::vector<Ranked> ranked_choices(const Matmul& problem, const DeviceInfo& device,
                                   const Search& search) {
  if (search.allows == nullptr && (is_gemv(problem) || is_transposed_gemv(problem)))
    return {{{Path::gemv}, 0}};
  const Estimator estimator(problem, device);
  const auto allowed = [&](const Choice& choice) {
    return search.allows == nullptr || search.allows(choice);
  };

  constexpr float kSharingInAPair = 0.7F;
  std::vector<Ranked> tiles, shortlist, ranked;
  for (const Tiling& tile : candidate_tiles(estimator)) {
    const Choice choice{Path::wgmma, tile};
    if (allowed(choice))
      insert(tiles, search.tiles, {choice, estimator(choice, kSharingInAPair).total});
  }
  std::vector<Choice> choices = other_candidates(estimator);
  std::erase_if(choices, std::not_fn(allowed));
  for (const Ranked& tile : tiles) add_clusters(estimator, tile.choice.tiling, choices);
  // The estimate compares different kernels less well than one kernel's tilings.
  constexpr float kDoubt = 0.7F;
  for (const Choice& choice : choices)
    insert(shortlist, search.choices,
           {choice, estimator(choice).total * (choice.path == Path::wgmma ? 1 : kDoubt)});

  const Correction& correction =
      search.correction != nullptr ? *search.correction : correction_for(device);
  for (const Ranked& entry : shortlist) {
    const Estimate estimate = estimator(entry.choice);
    const float factor = std::exp2(correction(traits_of(estimator, entry.choice, estimate)));
    insert(ranked, search.choices, {entry.choice, estimate.total * factor});
  }
  return ranked;
}

Tiling unaligned_tiling(const Matmul& problem, const DeviceInfo& device) {
  const Estimator estimator(problem, device);
  std::vector<Choice> choices;
  add_unaligned(estimator, choices);
  return std::ranges::min(choices, {},
                          [&](const Choice& choice) { return estimator(choice).total; })
      .tiling;
}

Choice choose(const Matmul& problem, const DeviceInfo& device) {
  return ranked_choices(problem, device).front().choice;
}

}  // namespace tcbench::gemm_kernels
