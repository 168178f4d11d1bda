#include "benchmarks/selection.h"

#include <set>
#include <sstream>

#include "benchmarks/suites/suites.h"
#include "tests/support.h"

namespace tcbench {
namespace {

std::vector<Case> select(const std::vector<std::string>& flags, const std::string& filter,
                         const DeviceInfo& device = {}) {
  std::ostringstream notices;
  return select_cases(parse_options(flags), filter, device, notices);
}

bool is_planted(const std::string& name) {
  return name.starts_with("fault_") || name.starts_with("fine_");
}

TEST(Selection, QuickRunsEveryKernel) {
  std::set<const Kernel*> selected;
  for (const Case& subject : select({}, "")) selected.insert(subject.kernel);
  for (const Kernel& kernel : registered_kernels()) {
    if (kernel.processor != Processor::gpu || is_planted(kernel.name)) continue;
    EXPECT_TRUE(selected.contains(&kernel)) << kernel.name;
  }
}

TEST(Selection, AFilterAloneSearchesAllSuites) {
  const std::string filter = "^gemv/f32/t/best/M:25600/K:25600/manual_time$";
  EXPECT_EQ(select({}, filter).size(), 1);
  EXPECT_CONTAINS(input_error([&] { select({"--suite=quick"}, filter); }), "matches no case");
}

TEST(Selection, DuplicatesAreMergedAndBaselinesComeFirst) {
  const auto cases = select(
      {"--shape=gemv/f32/n/200000x8", "--shape=gemv/f32/n/200000x8/lda:200000"}, "-simt|fine_");
  ASSERT_EQ(cases.size(), 4);
  EXPECT_EQ(cases[0].kernel->name, "cublas");
  EXPECT_EQ(cases[2].kernel->name, "best");
  EXPECT_EQ(cases[3].kernel->name, "tuned");
}

TEST(Selection, SaysWhyAKernelStepsAside) {
  const DeviceInfo turing{.compute_capability = 75, .arch = 75};
  EXPECT_CONTAINS(input_error([&] { select({}, "gemv/bf16/./wmma_naive", turing); }),
                  "wmma_naive needs sm_80");
  EXPECT_CONTAINS(input_error([&] { select({"--suite=quick"}, "wgmma_skinny", turing); }),
                  "wgmma_skinny needs sm_90");
  EXPECT_CONTAINS(input_error([&] { select({}, "gemv/f32/./wmma_naive"); }), "fp16 and bf16");
}

TEST(Selection, AnAbsurdProblemIsLeftForTheRunnerToRefuse) {
  EXPECT_EQ(select({"--shape=gemm/f16/nn/134217728x134217728x8"}, "wgmma|best").size(), 1);
  EXPECT_EQ(select({"--shape=conv/f16/nhwc/8000000000x8x99x99x8x3x3"}, "mma_few|implicit|halo|best")
                .size(),
            1);
}

TEST(Suites, TheGemvSweepHasAllItsSquares) {
  std::vector<int64_t> sides;
  for (const Problem& problem : suite_problems("sweep")) {
    if (describe(problem).family == "gemv/f16_f32/n") sides.push_back(describe(problem).depth);
  }
  ASSERT_EQ(sides.size(), 58);
  EXPECT_EQ(sides[7], 256);
  EXPECT_EQ(sides.back(), 25600);
}

}  // namespace
}  // namespace tcbench
