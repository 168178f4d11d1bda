#include <bit>
#include <cfloat>
#include <cmath>

#include "tests/gpu_support.h"
#include "utils/text.h"

namespace tcbench {
namespace {

class SplitF32 : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (!IsSkipped() && !gpu().info().is_hopper()) GTEST_SKIP() << "needs sm_90";
  }

  double error_of(const char* kernel, Testbed& testbed) const {
    const Plan plan = tune(testbed, find_kernel(Op::gemm, kernel, Processor::gpu)).value().plan;
    testbed.reserve_workspace(plan);
    Trial trial(testbed, plan);
    return begin_random_probe(trial).error;
  }

  void set(const void* operand, int64_t index, float value) const {
    gpu().copy(static_cast<float*>(const_cast<void*>(operand)) + index, &value, sizeof(value));
  }
};

TEST_F(SplitF32, IsNoLessExactThanCublasSgemm) {
  for (const Distribution data : kDistributions) {
    for (const char* sides : {"64x64", "300x200", "1024x1024", "1536x1408", "2048x2048"}) {
      for (const int depth : {16, 32, 49, 64, 65, 100, 256, 320, 1024, 8192, 65536}) {
        const std::string shape =
            concat("gemm/f32/nn/", sides, "x", depth, "/data:", name_of(data));
        Testbed testbed(gpu(), parse_shape(shape), {.validate_only = true});
        const double own = error_of("wgmma_bf16x3", testbed), theirs = error_of("cublas", testbed);
        EXPECT_LE(own, theirs) << shape;
      }
    }
  }
}

TEST_F(SplitF32, IsFiniteWhereCublasSgemmIs) {
  Testbed testbed(gpu(), parse_shape("gemm/f32/nn/200x150x100"), {.validate_only = true});
  fill_for_timing(testbed);
  const Operands at = testbed.operands(0);
  set(at.a, 3, INFINITY);
  set(at.a, 99 * 200 + 199, -INFINITY);
  set(at.a, 777, std::bit_cast<float>(0x7F800001));  // Its first piece alone would be infinite.
  set(at.b, 505, NAN);
  set(at.b, 1010, INFINITY);
  set(at.a, 50 * 200 + 20, FLT_MAX);  // It must not round to infinity.
  for (int col = 0; col < 150; ++col) set(at.b, col * 100 + 50, 0.25F);

  const std::vector<float> own = outputs_of("wgmma_bf16x3", testbed),
                           theirs = outputs_of("cublas", testbed);
  int finite = 0;
  for (std::size_t i = 0; i < own.size(); ++i) {
    ASSERT_EQ(std::isfinite(own[i]), std::isfinite(theirs[i])) << "at " << i;
    finite += static_cast<int>(std::isfinite(own[i]));
  }
  EXPECT_EQ(finite, (200 - 3) * (150 - 2));
}

TEST_F(SplitF32, KeepsEveryBitDownTo2ToTheMinus133) {
  Testbed testbed(gpu(), parse_shape("gemm/f32/nn/3x1x1"), {.validate_only = true});
  const std::vector<float> inputs{0x1.fffffep-110F, 0x1.8p-130F, 0x1p-140F};
  for (int i = 0; i < 3; ++i) set(testbed.operands(0).a, i, inputs[i]);
  set(testbed.operands(0).b, 0, 0x1p100F);
  EXPECT_EQ(outputs_of("wgmma_bf16x3", testbed),
            (std::vector<float>{0x1.fffffep-10F, 0x1.8p-30F, 0}));
}

using Precision = GpuTest;

TEST_F(Precision, GemvTakesTheOtherTypes) {
  for (const char* shape :
       {"gemv/e4m3_bf16/t/4096x4096", "gemv/e4m3_bf16/t/64x100000",
        "gemv/e4m3_bf16/t/3001x1001/offset:3", "gemv/e4m3_bf16/t/100000x64/beta:1",
        "gemv/tf32/n/1000x1000", "gemv/f16_acc16/t/1000x1000"}) {
    expect_right(parse_shape(shape), {"best"});
  }
}

}  // namespace
}  // namespace tcbench
