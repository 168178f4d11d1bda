#include "kernels/gemv/partition.h"
#include "tests/support.h"

namespace tcbench::gemv_kernels {
namespace {

void expect_launchable(const Matmul& problem, const Partition& partition) {
  SCOPED_TRACE(describe(problem).name());
  EXPECT_EQ(partition.threads % 32, 0);
  EXPECT_LE(partition.threads, 1024);
  EXPECT_EQ(partition.threads % partition.lanes, 0);
  EXPECT_GE(partition.splits, 1);
  EXPECT_LE(partition.splits, 65535);
  if (partition.splits > 1) {
    EXPECT_LE(problem.m * partition.splits * 4.0, problem.a().bytes() / 16);
  }
}

TEST(GemvPartition, IsLaunchableForAnyShapeOnAnyCard) {
  const std::vector<int64_t> sizes{1, 2, 7, 64, 100, 1000, 4096, 4099, 65536, 3'000'000'000};
  for (const int sms : {1, 40, 132}) {
    for (const char layout : {'n', 't'}) {
      for (const int64_t m : sizes) {
        for (const int64_t k : sizes) {
          if (m > 65536 && k > 65536) continue;
          const Matmul problem = gemv_problem(Types::f16, layout, m, k);
          const std::vector<Partition> rivals = simt_rivals(problem, {.sm_count = sms});
          EXPECT_EQ(rivals.front(), simt_partition(problem, {.sm_count = sms}));
          for (const Partition& rival : rivals) expect_launchable(problem, rival);
          expect_launchable(problem, mma_partition(problem, {.sm_count = sms}));
        }
      }
    }
  }
}

TEST(GemvPartition, SplitsKOnlyWhereRowsAreTooFew) {
  for (const char layout : {'n', 't'}) {
    EXPECT_GE(simt_partition(gemv_problem(Types::f16, layout, 48, 2'000'000), {}).splits, 16);
    EXPECT_EQ(simt_partition(gemv_problem(Types::f16, layout, 2'000'000, 48), {}).splits, 1);
    EXPECT_EQ(simt_partition(gemv_problem(Types::f16, layout, 128, 128), {}).splits, 1);
  }
}

TEST(GemvPartition, AnH200GetsFewerLongLivedBlocks) {
  const Matmul problem = gemv_problem(Types::f16, 'n', 16000, 9000);
  EXPECT_EQ(simt_partition(problem, {}), (Partition{1024, 16, 1}));
  EXPECT_EQ(simt_partition(problem, {.name = "NVIDIA H200"}), (Partition{1024, 32, 1}));
}

TEST(GemvPartition, AnH200TakesTheWidestTilesOnlyAgainstDrift) {
  const DeviceInfo h200{.name = "NVIDIA H200"};
  EXPECT_EQ(simt_partition(gemv_problem(Types::f32, 'n', 6200, 5000), h200).lanes, 16);
  EXPECT_EQ(simt_partition(gemv_problem(Types::f16, 'n', 6200, 5000), h200).lanes, 16);
}

TEST(GemvPartition, AlignedMeansWholePacketsEverywhere) {
  EXPECT_TRUE(is_aligned(matmul("gemv/f16/n/64x5/lda:72")));
  EXPECT_FALSE(is_aligned(matmul("gemv/f16/n/61x8/lda:64")));
  EXPECT_FALSE(is_aligned(matmul("gemv/f16/t/8x64/lda:68")));
  EXPECT_FALSE(is_aligned(matmul("gemv/f16/t/8x64/offset:4")));
}

}  // namespace
}  // namespace tcbench::gemv_kernels
