#include <set>

#include "benchmarks/suites/suites.h"
#include "kernels/best.h"
#include "kernels/conv/band_tiling.h"
#include "kernels/conv/cost_model.h"
#include "kernels/conv/halo_tiling.h"
#include "kernels/conv/paths.h"
#include "tests/conv_support.h"
#include "tests/support.h"
#include "utils/text.h"

namespace tcbench::conv_kernels {
namespace {

const DeviceInfo kHopper;
const DeviceInfo kAmpere{
    .compute_capability = 86, .arch = 86, .sm_count = 84, .shared_bytes_per_block = 99 << 10};
const DeviceInfo kTuring{
    .compute_capability = 75, .arch = 75, .sm_count = 40, .shared_bytes_per_block = 64 << 10};

std::string choice_for(const std::string& shape, const DeviceInfo& device = kHopper) {
  return std::string(name_of(choose(convolution(shape), device).path));
}

TEST(ConvChoice, FollowsTheChannelsTheFilterAndTheCard) {
  EXPECT_EQ(choice_for("f32/nchw/900x1x64x64x4x5x5"), "simt_few_channels");
  EXPECT_EQ(choice_for("f32/nchw/900x4x36x36x16x7x7"), "mma_few_channels");
  EXPECT_EQ(choice_for("f32/nchw/900x4x36x36x16x7x7", kAmpere), "simt_few_channels");
  EXPECT_EQ(choice_for("f32/chwn/50x96x31x31x96x3x3", kAmpere), "winograd");
  EXPECT_EQ(choice_for("f32/nchw/100x128x30x30x128x3x3"), "implicit_wgmma");
  EXPECT_EQ(choice_for("f32/chwn/100x128x30x30x128x3x3"), "winograd");
  EXPECT_EQ(choice_for("f32/nchw/100x32x40x40x64x3x3"), "winograd");
  EXPECT_EQ(choice_for("f32/nchw/100x512x14x14x512x1x1"), "implicit_wgmma");
  EXPECT_EQ(choice_for("f32/nchw/100x512x14x14x40x1x1"), "mma_pointwise");
  EXPECT_EQ(choice_for("f32/nchw/100x64x20x20x64x1x1/stride:2"), "mma_pointwise");
  EXPECT_EQ(choice_for("f32/nchw/100x512x14x14x512x1x1/stride:2"), "implicit_wgmma");
  EXPECT_EQ(choice_for("f16/nchw/100x512x20x20x512x1x1"), "pointwise_gemm");
  EXPECT_EQ(choice_for("f16/nhwc/100x100x20x20x512x1x1"), "pointwise_gemm");
  EXPECT_EQ(choice_for("f16/nhwc/100x512x20x20x512x1x1/stride:2"), "implicit_wgmma");
  EXPECT_EQ(choice_for("f32/nchw/1x512x7x7x512x3x3", kAmpere), "fused_f32");
  EXPECT_EQ(choice_for("f32_as_f16/nchw/900x3x64x64x8x3x3"), "mma_few_channels");
  EXPECT_EQ(choice_for("f16/nhwc/64x3x224x224x64x7x7/stride:2"), "halo_wgmma");
  EXPECT_EQ(choice_for("f16/nchw/64x12x224x224x64x3x1"), "halo_mma");
  EXPECT_EQ(choice_for("bf16/nhwc/64x64x80x80x64x3x3"), "halo_wgmma");
  EXPECT_EQ(choice_for("bf16/nhwc/16x80x160x160x80x3x3"), "halo_streamed");
  EXPECT_NE(choice_for("bf16/nhwc/8x8x112x112x80x2x2/pad:1"), "halo_streamed");
  EXPECT_EQ(choice_for("bf16/nhwc/64x512x7x7x512x3x3"), "implicit_wgmma");
  EXPECT_EQ(choice_for("bf16/nchw/64x192x20x20x192x3x3"), "implicit_wgmma");
  EXPECT_EQ(choice_for("bf16/nchw/64x192x20x20x192x3x3", kAmpere), "implicit_mma");
  EXPECT_EQ(choice_for("bf16/nchw/64x192x20x20x192x3x3", kTuring), "direct");
  EXPECT_EQ(choice_for("f16/nchw/1x1x50000x50000x1x1x1"), "direct");
}

TEST(ConvChoice, IsAKernelThatTakesTheProblem) {
  for (const DeviceInfo& device : {kHopper, kAmpere, kTuring}) {
    for (const Conv& asked : random_convs(1000, 2)) {
      const Conv problem = widened(asked);  // As `best` runs it.
      const Kernel& kernel =
          find_kernel(Op::conv, name_of(choose(problem, device).path), Processor::gpu);
      ASSERT_EQ(refusal(kernel, problem, device), std::nullopt) << describe(problem).name();
    }
  }
}

TEST(Pointwise, TheProductsElementsAreTheLayers) {
  for (const char* shape : {"f16/nchw/2x3x4x5x7x1x1", "f16/nchw/2x3x1x1x7x1x1",
                            "f16/nhwc/2x3x4x5x7x1x1", "f32/chwn/2x3x4x5x7x1x1"}) {
    const Conv layer = convolution(shape);
    const Matmul product = pointwise_product(layer);
    ASSERT_EQ(product.m * product.n * product.batch, layer.outputs().count()) << shape;
    for (int64_t out = 0; out < layer.outputs().count(); ++out) {
      const int64_t row = out % product.m, col = out / product.m % product.n,
                    item = out / product.m / product.n;
      const auto at = layer.outputs().position(out);
      for (int64_t c = 0; c < layer.c; ++c) {
        const int64_t a = item * product.a().stride + product.a_index(row, c),
                      b = item * product.b().stride + product.b_index(c, col);
        ASSERT_EQ(product.trans_a ? b : a, layer.images().strides().at(at.n, c, at.h, at.w))
            << shape;
        ASSERT_EQ(product.trans_a ? a : b, layer.filters().strides().at(at.c, c, 0, 0)) << shape;
      }
    }
  }
}

TEST(ConvTiling, AShortLastGroupOfPiecesGoesInSlices) {
  for (const auto& [channels, blocks, tails] :
       {std::array{1, 0, 1}, {17, 0, 2}, {33, 3, 0}, {64, 3, 0}, {80, 3, 1}, {160, 6, 2}}) {
    const Packing packing(convolution(concat("f32/nchw/1x", channels, "x9x9x8x3x3")));
    const ChannelSteps steps(packing);
    EXPECT_EQ(std::pair(steps.blocks, steps.tails), std::pair(blocks, tails)) << channels;
    EXPECT_EQ(packing.read.c, 64 * (blocks + tails)) << channels;
  }
}

TEST(ConvTiling, TapsTakeShortTurnsWhereAWaveOutgrowsL2) {
  const auto turn = [](const char* shape) {
    return steps_per_turn(Packing(convolution(shape)), kHopper, {.rows = 128, .cols = 64});
  };
  EXPECT_EQ(turn("f16/nhwc/64x256x30x30x64x3x3"), 4);
  EXPECT_EQ(turn("f16/nhwc/64x1024x30x30x64x3x3"), 1);
  EXPECT_EQ(turn("f16/nhwc/1x1024x30x30x64x3x3"), 16);
  EXPECT_EQ(turn("f16/nhwc/64x1024x30x30x64x1x1"), 16);
  EXPECT_EQ(turn("f32/nchw/64x1024x30x30x64x3x3"), kPieces);
}

TEST(Suites, TheRandomLayersAreAsDocumented) {
  std::set<std::string> families;
  int aligned = 0, long_filters = 0, strided = 0;
  const std::vector<Problem> problems = suite_problems("random_layers", Processor::gpu);
  for (const Problem& any : problems) {
    const auto& layer = std::get<Conv>(any);
    EXPECT_EQ(parse_shape(shape_text(any)), any);
    families.insert(describe(layer).family);
    aligned += static_cast<int>((layer.c | layer.k) % 8 == 0);
    long_filters += static_cast<int>(layer.s > 7);
    strided += static_cast<int>(layer.is_strided());
    EXPECT_LE(std::max(layer.c, layer.k), 2048);
    EXPECT_LE(layer.n, 256);
  }
  EXPECT_EQ(problems.size(), 200);
  EXPECT_EQ(families.size(), 6);
  EXPECT_NEAR(aligned, 100, 3);
  EXPECT_GT(long_filters, 10);
  EXPECT_GT(strided, 40);
}

TEST(ConvTiling, BandsCoverTheOutputAndFitTheirInputs) {
  int tested = 0;
  for (const Conv& problem : random_convs(3000, 3)) {
    if (mma_few_channels_refusal(problem, kHopper)) continue;
    ++tested;
    SCOPED_TRACE(describe(problem).name());
    const BandTiling tiling = band_tiling(problem, kHopper);
    ASSERT_GE(tiling.rows * tiling.tiles_down, problem.p());
    ASSERT_GE(tiling.cols * tiling.tiles_across, problem.q());
    ASSERT_LE(tiling.rows + tiling.height - 1, tiling.rows_per_pass * BandTiling::kQuadsPerThread);
    ASSERT_LE((problem.s + tiling.shifts - 1) << tiling.channel_shift, 16 * tiling.steps);
  }
  EXPECT_GT(tested, 500);
}

TEST(ConvTiling, HalosCoverTheOutputAndFitSharedMemory) {
  for (const char* filter : {"1x1", "3x3", "9x1", "1x9", "2x4"}) {
    for (int side = 9; side < 600; side += 7) {
      const Conv problem =
          convolution(concat("f16/nhwc/1x64x", 608 - side, "x", side, "x64x", filter));
      const HaloTiling tiling = halo_tiling(problem);
      ASSERT_GE(tiling.rows * tiling.tiles_down, problem.p());
      ASSERT_GE(tiling.cols * tiling.tiles_across, problem.q());
      ASSERT_LE((tiling.rows - 1) * tiling.pitch + tiling.cols, HaloTiling::kPositions);
      ASSERT_LE((tiling.rows + problem.r - 1) * tiling.pitch, HaloTiling::kMostLines);
    }
  }
}

TEST(ConvTiling, AStreamedHaloFitsItsSlotAndOutlastsTheRing) {
  int tested = 0;
  for (const char* filter : {"1x1", "1x2", "3x1", "3x3", "7x7", "1x40", "20x20"}) {
    for (int side = 40; side < 600; side += 8) {
      const Conv problem =
          convolution(concat("f16/nhwc/1x64x", 640 - side, "x", side, "x", side - 32, "x", filter));
      if (!can_stream_halo(Packing(problem), kHopper)) continue;
      ++tested;
      SCOPED_TRACE(describe(problem).name());
      const StreamedTiling tiling = streamed_tiling(problem, kHopper);
      ASSERT_LE((tiling.tile.rows + problem.r - 1) * tiling.tile.pitch * pipeline::kLineBytes,
                tiling.slot_bytes);
      ASSERT_LE(tiling.layout.stages, problem.r * problem.s + 1);
      ASSERT_LE(tiling.layout.bytes, kHopper.shared_bytes_per_block);
      ASSERT_LE(tiling.filters, StreamedTiling::kMostFilters);
      ASSERT_EQ(ceil_div(problem.k, tiling.filters), tiling.filter_tiles);
    }
  }
  EXPECT_GT(tested, 200);
}

TEST(ConvTiling, ImplicitTilesFillTheCardAndSplitOnlyWhenFew) {
  EXPECT_EQ(cheapest_tiling(Packing(convolution("f16/nhwc/100x256x20x20x256x3x3")), kHopper).splits,
            1);
  EXPECT_GT(cheapest_tiling(Packing(convolution("f16/nhwc/1x512x9x9x128x3x3")), kHopper).splits, 4);
}

TEST(Packing, PiecesLeaveOutThePixelsThatNoWindowHas) {
  const auto sides = [](const char* shape) {
    const Conv problem = convolution(shape), read = Packing(problem).read;
    EXPECT_EQ(std::pair(read.p(), read.q()), std::pair(problem.p(), problem.q())) << shape;
    return std::pair<int, int>(read.h, read.w);
  };
  EXPECT_EQ(sides("f32/nchw/2x70x19x20x8x1x1/stride:2x3"), std::pair(10, 7));
  EXPECT_EQ(sides("f32/nchw/2x70x19x20x8x1x3/stride:2"), std::pair(10, 20));
  EXPECT_EQ(sides("f32/nchw/2x70x19x20x8x1x1/pad:1x0/stride:2"), std::pair(19, 10));
  EXPECT_EQ(sides("f16/nhwc/2x64x19x20x8x1x1/stride:2"), std::pair(19, 20));  // It is not copied.
}

TEST(Unrolling, NeedsAtMostOneGibibyteAtAnyBatch) {
  for (const char* kernel : {"unroll_cublas", "unroll_wmma"}) {
    for (const char* layer : {"1x86x86x4x7x7", "4x40x40x16x7x7", "64x56x56x64x3x3"}) {
      const Conv problem = convolution(concat("f32_as_f16/nchw/10000x", layer));
      const Plan plan = find_kernel(Op::conv, kernel, Processor::gpu).plan(problem, kHopper).at(0);
      EXPECT_LE(plan.workspace_bytes, 1 << 30);
    }
  }
}

}  // namespace
}  // namespace tcbench::conv_kernels
