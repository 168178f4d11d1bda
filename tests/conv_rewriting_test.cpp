// Folding and merging give the tensor-core kernels another layer, which must have the same outputs.

#include <set>

#include "kernels/best.h"
#include "kernels/conv/cost_model.h"
#include "kernels/conv/definition.h"
#include "kernels/conv/merging.h"
#include "kernels/conv/paths.h"
#include "tests/conv_support.h"
#include "tests/support.h"

namespace tcbench::conv_kernels {
namespace {

const DeviceInfo kHopper;

using Bytes = std::vector<std::byte>;

/// Small integers, whose sums are exact in any order.
Bytes drawn(const TensorShape& tensor, std::mt19937& random) {
  Bytes bytes(tensor.bytes());
  for (int64_t i = 0; i < tensor.count(); ++i)
    store_element(tensor.element, bytes.data(), i, static_cast<float>(random() % 7) - 3);
  return bytes;
}

Bytes poisoned(const TensorShape& tensor) { return Bytes(tensor.bytes(), std::byte{kPoisonByte}); }

/// In the order of nhwc, whatever the layout.
std::vector<float> outputs_of(const Conv& problem, const Bytes& images, const Bytes& filters) {
  const TensorShape stored = problem.outputs();
  Bytes out(stored.bytes());
  const Definition definition{problem, {images.data(), filters.data(), out.data()}};
  TensorShape ordered = stored;
  ordered.layout = Layout::nhwc;
  std::vector<float> values;
  for (int64_t i = 0; i < stored.count(); ++i) {
    const auto [n, k, p, q] = ordered.position(i);
    const int64_t at = stored.strides().at(n, k, p, q);
    definition(at);
    values.push_back(load_element(stored.element, out.data(), at));
  }
  return values;
}

/// Small enough for the definition, and with every relation of filter, stride and padding.
Conv small_layer(Types types, Layout layout, std::mt19937& random) {
  const auto up_to = [&](int most) { return 1 + static_cast<int64_t>(random() % most); };
  for (;;) {
    const Conv layer{types,    layout,   up_to(2), up_to(5),     up_to(7),     up_to(6) * up_to(4),
                     up_to(3), up_to(4), up_to(9), up_to(3) - 1, up_to(6) - 1, up_to(3),
                     up_to(4)};
    if (layer.r <= layer.h + 2 * layer.pad_h && layer.s <= layer.w + 2 * layer.pad_w) return layer;
  }
}

TEST(Folding, KeepsEveryOutput) {
  std::mt19937 random(1);
  std::set<std::pair<bool, bool>> remaining_taps;
  for (int i = 0; i < 900; ++i) {
    const Conv problem = small_layer(std::array{Types::f16, Types::bf16, Types::f32_as_f16}[i % 3],
                                     kConvLayouts[i / 3 % 3], random);
    const Bytes images = drawn(problem.images(), random),
                filters = drawn(problem.filters(), random);
    const std::vector<float> expected = outputs_of(problem, images, filters);
    for (const Folding& folding : foldings_of(problem)) {
      const Conv read = Packing(problem, folding).read;
      Bytes folded_images = poisoned(read.images()), folded_filters = poisoned(read.filters());
      fold(problem, folding, read,
           {images.data(), filters.data(), folded_images.data(), folded_filters.data()},
           Processor::cpu);
      ASSERT_EQ(outputs_of(read, folded_images, folded_filters), expected)
          << shape_text(problem) << ", by " << folding.rows << " x " << folding.cols;
      remaining_taps.emplace(read.r > 1, read.s > 1);
    }
  }
  EXPECT_EQ(remaining_taps.size(), 4);
}

TEST(Merging, KeepsEveryOutputInItsPlace) {
  std::mt19937 random(2);
  std::set<std::pair<int64_t, int64_t>> kinds;
  for (int i = 0; i < 1500; ++i) {
    const Conv problem = small_layer(i % 2 == 0 ? Types::f16 : Types::bf16, Layout::nhwc, random);
    const Bytes images = drawn(problem.images(), random),
                filters = drawn(problem.filters(), random);
    const std::vector<float> expected = outputs_of(problem, images, filters);
    for (const Merging& merging : mergings_of(problem)) {
      const Conv layer = merged(problem, merging);
      ASSERT_EQ(layer.images().count(), problem.images().count());
      Bytes merged_filters = poisoned(layer.filters());
      merge_filters(problem, merging, filters.data(), merged_filters.data(), Processor::cpu);
      ASSERT_EQ(outputs_of(layer, images, merged_filters), expected)
          << shape_text(problem) << ", by " << merging.inputs << " and " << merging.outputs;
      kinds.emplace(merging.inputs, merging.outputs);
    }
  }
  EXPECT_GT(kinds.size(), 25);
}

TEST(Folding, IsChosenForPatchesLongFiltersAndSkippedPixels) {
  const auto folding = [](const char* shape) {
    return choose(convolution(shape), kHopper).folding;
  };
  EXPECT_EQ(folding("bf16/nchw/32x3x336x336x1024x14x14/stride:14"), (Folding{14, 14}));
  EXPECT_NE(folding("f16/nchw/32x1x161x700x32x5x20/stride:2"), std::nullopt);
  EXPECT_EQ(folding("f16/nhwc/64x90x112x112x512x1x1/stride:2"), (Folding{1, 1}));
  EXPECT_EQ(folding("f16/nhwc/64x96x56x56x96x3x3/pad:1"), std::nullopt);
  EXPECT_EQ(folding("f32/nchw/32x3x336x336x1024x14x14/stride:14"), std::nullopt);
}

/// What `halo_mma` computes, by its tables. Nothing that it has not staged may count.
std::vector<float> outputs_by_stages(const Conv& problem, const HaloTile& tile, const Bytes& images,
                                     const Bytes& filters) {
  const HaloStage stage(problem, tile);
  const std::array tensors{&images, &filters};
  std::vector<float> out(problem.outputs().count());
  for (int block = 0; block < stage.tiles * stage.filter_tiles; ++block) {
    const Pixel corner = stage.corner(block / stage.filter_tiles);
    const int first_filter = block % stage.filter_tiles * tile.filters;
    for (int channel = 0; channel < problem.c; channel += 8 * tile.packets) {
      std::vector<float> memory(std::size_t{8} * stage.piece_packets, NAN);
      for (int side = 0; side < 2; ++side) {
        const StagedTensor& part = stage.of[side];
        for (int i = 0; i < 8 * part.items; ++i) {
          const auto [line, packet] = part.item(i / 8);
          const int start = stage.source_of(part.first_line + line, corner, first_filter),
                    own = channel + 8 * packet + i % 8;
          memory.at(8 * (part.start + packet * part.plane + line) + i % 8) =
              start < 0 || own >= problem.c
                  ? 0
                  : load_element(problem.images().element, tensors.at(side)->data(),
                                 start + own * part.channel_stride);
        }
      }
      for (int i = 0; i < tile.pixels * tile.filters; ++i) {
        const int pixel = i / tile.filters, filter = i % tile.filters,
                  target = stage.output_of(pixel, corner);
        if (target < 0 || first_filter + filter >= problem.k) continue;
        for (int j = 0; j < 16 * stage.steps_from(channel); ++j) {
          const HaloStage::HalfStep half = stage.half_step(j / 8);
          out.at(target + (first_filter + filter) * stage.shape.out.c) +=
              memory.at(8 * (stage.window_of(pixel) + half.image) + j % 8) *
              memory.at(8 * (stage.of[1].start + filter * stage.filter_pitch + half.filter) +
                        j % 8);
        }
      }
    }
  }
  return out;
}

TEST(HaloStage, ItsTablesGiveEveryOutput) {
  std::mt19937 random(3);
  for (int i = 0; i < 300; ++i) {
    Conv problem = small_layer(Types::f32, kConvLayouts[i % 2], random);
    problem.c *= 1 + i % 7, problem.k *= 1 + i % 5, problem.n += i % 3;
    if (i % 11 == 0)
      problem = {problem.types, problem.layout, 3, problem.c, 9, problem.w, problem.k};
    const Bytes images = drawn(problem.images(), random),
                filters = drawn(problem.filters(), random);
    std::vector<float> expected(problem.outputs().count());
    const Definition definition{problem, {images.data(), filters.data(), expected.data()}};
    for (int64_t at = 0; at < std::ssize(expected); ++at) definition(at);
    const std::vector<HaloTile> tiles = halo_tiles(problem, kHopper);
    ASSERT_EQ(outputs_by_stages(problem, tiles.at(random() % tiles.size()), images, filters),
              expected)
        << shape_text(problem);
  }
}

TEST(Merging, IsChosenWhereTilesWouldBeMostlyEmpty) {
  const auto merges = [](const char* shape) {
    return choose(convolution(shape), kHopper).merging.has_value();
  };
  EXPECT_TRUE(merges("f16/nhwc/64x16x112x112x16x3x3/pad:1"));
  EXPECT_TRUE(merges("bf16/nhwc/64x32x112x112x32x3x3/pad:1"));
  EXPECT_FALSE(merges("bf16/nhwc/64x32x113x113x32x3x3/pad:1"));  // A prime width.
  EXPECT_FALSE(merges("bf16/nhwc/1x32x8x8x32x3x3/pad:1"));       // Not worth a launch.
}

TEST(Rewriting, NeedsAWorkspaceOfTheOrderOfTheTensors) {
  std::vector<Conv> problems = random_convs(2000, 4);
  problems.push_back(convolution("bf16/nhwc/60x3x20x15000x8x16x1600/stride:1x5"));
  for (const Conv& problem : problems) {
    if (problem.types == Types::f32) continue;
    const int64_t tensors =
        problem.images().bytes() + problem.filters().bytes() + problem.outputs().bytes();
    EXPECT_LE(plan_best_conv(problem, kHopper).workspace_bytes, 16 * tensors + (16 << 20))
        << shape_text(problem);
  }
}

}  // namespace
}  // namespace tcbench::conv_kernels
