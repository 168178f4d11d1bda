#include "kernels/conv/candidates.h"
#include "kernels/vendor/cudnn.h"
#include "tests/conv_support.h"
#include "tests/gpu_support.h"
#include "utils/text.h"

namespace tcbench::conv_kernels {
namespace {

class GpuConv : public GpuTest {
 protected:
  /// Plans them for a card like `planned_for`.
  void expect_ways_right(const char* shape, const DeviceInfo& planned_for,
                         std::optional<Path> only = std::nullopt) {
    const Conv problem = convolution(shape);
    std::vector<Way> ways = candidate_ways(problem, planned_for);
    std::erase_if(ways, [&](const Way& way) { return only && way.path != only; });
    EXPECT_TRUE(!only || !ways.empty()) << shape;
    Testbed testbed(gpu(), problem, {.validate_only = true});
    for (const Way& way : ways) {
      const Plan plan = plan_way(problem, planned_for, way, Start::dependent);
      EXPECT_EQ(failure_of_way(testbed, plan), std::nullopt) << shape << ", " << name_of(way);
    }
  }
};

const std::vector<std::string> kPaths{
    "direct",        "unroll_cublas",  "unroll_wmma",       "fused_half2",
    "fused_f32",     "winograd",       "simt_few_channels", "mma_few_channels",
    "implicit_mma",  "implicit_wgmma", "halo_wgmma",        "pointwise_gemm",
    "merged_pixels", "halo_mma",       "mma_pointwise",     "halo_streamed",
    "best"};

TEST_F(GpuConv, RandomProblemsValidate) {
  for (const Conv& problem : random_convs(500, 1)) expect_right(problem, kPaths);
}

TEST_F(GpuConv, ProblemsOfManyTilesValidate) {
  for (const char* shape :
       {"f16/nhwc/70x48x37x61x72x3x3/pad:1x2", "bf16/nhwc/3x64x90x300x64x1x7",
        "f32/nhwc/300x3x68x45x12x5x5", "f32/nchw/300x2x51x70x9x3x7/pad:1x3",
        "f32/nchw/60x24x29x31x256x1x1", "f32_as_f16/nhwc/9x7x200x333x21x7x7",
        "f16/nhwc/9x16x60x120x24x3x3/pad:1", "bf16/nhwc/6x1x90x597x32x5x19/stride:2",
        "f32_as_f16/nchw/10000x1x86x86x4x7x7"}) {  // The last is unrolled in pieces.
    expect_right(convolution(shape), kPaths);
  }
}

TEST_F(GpuConv, EveryWayValidates) {
  for (const char* shape :
       {"f16/nhwc/3x136x9x11x328x3x3/pad:1", "bf16/nchw/40x72x45x33x150x2x3/stride:2x1",
        "f16/nhwc/50x64x30x30x264x1x1", "f32_as_f16/nhwc/1x200x5x5x130x5x5/pad:6",
        "f32/nchw/5x300x13x9x150x3x3/pad:1/stride:2", "f16/nhwc/3x20x19x24x43x5x7/pad:2/stride:2",
        "bf16/nchw/5x3x45x50x72x11x12/stride:11", "f32_as_f16/nchw/2x5x17x40x9x3x18/pad:1x4",
        "f32/nhwc/7x44x21x30x37x1x1/stride:2", "bf16/nhwc/30x96x40x40x136x3x2/pad:1",
        "f32/nchw/9x83x13x18x150x1x1/stride:2x3", "f16/nhwc/9x152x70x61x200x3x3/pad:1",
        "bf16/nhwc/40x172x33x30x80x1x3", "f32/nchw/2x90x9x9x70x3x3/pad:1",
        "f32/nhwc/30x75x30x31x40x2x3", "f32/nchw/2x20x14x15x9x9x9/pad:2"}) {
    expect_ways_right(shape, gpu().info());
  }
}

TEST_F(GpuConv, TapsThatTakeShortTurnsValidate) {
  if (!gpu().info().is_hopper()) GTEST_SKIP() << "needs sm_90";
  DeviceInfo with_no_l2 = gpu().info();
  with_no_l2.l2_bytes = 0;
  for (const char* shape :
       {"f16/nhwc/3x208x9x11x136x3x2/pad:1", "f32/nchw/2x150x9x9x70x2x3/stride:2"}) {
    expect_ways_right(shape, with_no_l2, Path::implicit_wgmma);
  }
}

TEST_F(GpuConv, EveryWidthOfAStreamedHaloValidates) {
  if (!gpu().info().is_hopper()) GTEST_SKIP() << "needs sm_90";
  // The channels run through every length of a last step, and blocks take several tiles.
  for (int filters = 24; filters <= 216; filters += 16) {
    for (const char* type : {"f16", "bf16"}) {
      expect_right(convolution(concat(type, "/nhwc/70x", 56 + filters / 16 * 8, "x19x23x", filters,
                                      filters % 32 == 8 ? "x3x3/pad:1" : "x3x1")),
                   {"halo_streamed"});
    }
  }
}

TEST_F(GpuConv, EveryWidthOfResidentFiltersValidates) {
  if (gpu().info().arch < 80) GTEST_SKIP() << "needs sm_80";
  // With packets and without, one step or many, several tiles a warp, and more blocks than SMs.
  for (const char* shape :
       {"f32/nchw/70x37x30x34x61x1x1", "f32/nchw/61x5x33x31x177x1x1", "f32/nchw/1x1x2x2x1x1x1",
        "f32/nchw/9x500x21x22x100x1x1/stride:3x2", "f32/nchw/3x16x2x6x2200x1x1"}) {
    expect_ways_right(shape, gpu().info(), Path::mma_pointwise);
  }
}

TEST_F(GpuConv, MoreThan2To31ElementsValidate) {
  const auto expect = [&](const char* shape, const char* kernel) {
    expect_right(convolution(shape), {kernel});
  };
  // In the images,
  expect("f16/nchw/34x64x1000x1000x8x1x1/stride:2", "best");
  expect("f16/nhwc/34x64x1000x1000x8x1x1/stride:9", "best");
  expect("f32/chwn/34x64x1000x1000x2x2x1/stride:4", "best");
  // in the outputs,
  expect("f32/nchw/34x1x1000x1000x64x2x1", "best");
  expect("bf16/nhwc/34x1x1000x1000x64x1x1", "best");
  // and in the pixels of one image.
  expect("f16/nchw/1x1x46400x46400x1x1x1", "best");
}

TEST_F(GpuConv, BestIsDeterministic) {
  for (const char* shape :
       {"conv/f32/nchw/1x512x7x7x64x3x3", "conv/f32_as_f16/nhwc/1x512x7x7x64x3x3",
        "conv/f32/nchw/64x32x20x20x64x3x3", "conv/f32/nchw/64x4x40x40x16x7x7"}) {
    expect_deterministic(shape);
  }
}

TEST_F(GpuConv, CudnnRunsChwnInALayoutOfItsOwn) {
  if (!vendor::has_cudnn()) GTEST_SKIP() << "needs cuDNN";
  const Case subject = run_case(gpu(), {}, "best", convolution("f32/chwn/8x16x12x12x32x3x3"));
  EXPECT_EQ(subject.verdict, Verdict::timed);
  EXPECT_CONTAINS(subject.message, "vs cudnn in n");
}

}  // namespace
}  // namespace tcbench::conv_kernels
