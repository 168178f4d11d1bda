// The parts of the cost model that work on many choices at once, against one choice at a time.

#include <bit>
#include <random>

#include "benchmarks/suites/generators.h"
#include "kernels/gemm/candidates.h"
#include "kernels/gemm/correction.h"
#include "kernels/gemm/cost_model.h"
#include "tests/support.h"

namespace tcbench::gemm_kernels {
namespace {

/// Every kind of choice, in an order that puts any beside any other.
std::vector<Choice> shuffled_choices(const Estimator& estimator) {
  std::vector<Choice> choices = other_candidates(estimator);
  for (const Choice& tile : candidate_tiles(estimator))
    add_clusters(estimator, tile.tiling, choices);
  std::ranges::shuffle(choices, std::mt19937(1));
  return choices;
}

TEST(Ranking, AnEstimateDoesNotDependOnItsNeighbours) {
  const auto terms = [](const Estimate& estimate) {
    return std::bit_cast<std::array<float, sizeof(Estimate) / sizeof(float)>>(estimate);
  };
  const DeviceInfo device;
  for (const Problem& problem : random_gemms(40, 5)) {
    const Estimator estimator(std::get<Matmul>(problem), device);
    const std::vector<Choice> choices = shuffled_choices(estimator);
    const Estimates estimates = estimator(choices);
    const std::vector<float> totals = estimates.totals();
    ASSERT_EQ(totals.size(), choices.size());
    for (std::size_t i = 0; i < choices.size(); ++i) {
      const Estimate alone = estimator(choices[i]);
      ASSERT_EQ(terms(estimates[i]), terms(alone)) << name_of(choices[i]);
      ASSERT_EQ(totals[i], alone.total) << name_of(choices[i]);
    }
  }
}

TEST(Ranking, TheFactorsAreThoseOfTheNetworkThatTheTunerFits) {
  const DeviceInfo device;
  const Correction& network = correction_for(device);
  for (const Problem& problem : random_gemms(40, 5)) {
    const Estimator estimator(std::get<Matmul>(problem), device);
    std::vector<Traits> traits;
    for (const Choice& choice : shuffled_choices(estimator))
      traits.push_back(traits_of(estimator, choice, estimator(choice)));
    const std::vector<float> factors = network.factors(traits);
    ASSERT_EQ(factors.size(), traits.size());
    for (std::size_t i = 0; i < traits.size(); ++i) {
      ASSERT_NEAR(std::log2(factors[i]),
                  network.last(network.second(network.first(traits[i])), false)[0], 1e-5);
    }
  }
}

TEST(Ranking, TheShortestTimesAreTheStartOfAStableSort) {
  std::mt19937 generator(1);
  for (int size = 0; size < 70; ++size) {
    std::vector<float> times(size);
    std::ranges::generate(times, [&] { return static_cast<float>(generator() % 20); });
    std::vector<int> sorted(size);
    std::iota(sorted.begin(), sorted.end(), 0);
    std::ranges::stable_sort(sorted, {}, [&](int i) { return times[i]; });
    for (const int most : {1, 10, 24, 100}) {
      ASSERT_EQ(shortest(times, most),
                std::vector(sorted.begin(), sorted.begin() + std::min(most, size)));
    }
  }
}

TEST(Ranking, TimesThatOverflowedStillGiveDistinctChoices) {
  std::vector<int> order = shortest({NAN, 2, INFINITY, NAN, 1}, 5);
  std::ranges::sort(order);
  EXPECT_EQ(order, (std::vector{0, 1, 2, 3, 4}));
  EXPECT_EQ(shortest({NAN, 2, 1}, 1).size(), 1);
}

TEST(Lanes, RoundDownPastTheRangeOfAnInt) {
  const Floats rounded = rounded_down(Floats{0.75F, 0x1p23F - 0.5F, 0x1p23F + 1, 0x1p40F});
  EXPECT_EQ((std::bit_cast<std::array<float, kLanes>>(rounded)),
            (std::array{0.F, 0x1p23F - 1, 0x1p23F + 1, 0x1p40F}));
}

}  // namespace
}  // namespace tcbench::gemm_kernels
