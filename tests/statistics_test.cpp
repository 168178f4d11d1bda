#include "utils/statistics.h"

#include <gtest/gtest.h>

#include <numeric>

namespace tcbench {
namespace {

TEST(Statistics, MedianAndGeometricMean) {
  EXPECT_EQ(median({9, 1, 2}), 2);
  EXPECT_EQ(median({4, 1, 2, 100}), 3);
  EXPECT_DOUBLE_EQ(geometric_mean({1, 4, 16}), 4);
}

TEST(Statistics, TheMediansIntervalUsesTheTabulatedRanks) {
  // The 95% interval runs from rank r to rank n + 1 - r.
  for (const auto& [count, rank] : {std::pair{6, 1}, {12, 3}, {20, 6}, {100, 40}}) {
    std::vector<double> values(count);
    std::iota(values.begin(), values.end(), 1);
    EXPECT_DOUBLE_EQ(median_noise(values), (count + 1.0 - 2 * rank) / (count + 1)) << count;
  }
}

}  // namespace
}  // namespace tcbench
