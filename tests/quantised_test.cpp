#include <tcbench/tcbench.h>

#include <random>

#include "benchmarks/suites/generators.h"
#include "benchmarks/suites/suites.h"
#include "benchmarks/validation/format_error.h"
#include "benchmarks/validation/independence.h"
#include "kernels/quantised/cost_model.h"
#include "kernels/quantised/fragments.h"
#include "tests/gpu_support.h"
#include "tests/shapes_support.h"

namespace tcbench::quantised_kernels {
namespace {

TEST(Quantised, WhatATypeLacksIsRefusedByName) {
  for (const auto& [shape, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"gemm/w4_f16/tn/8x8x192", "k is 192, but w4_f16 needs a multiple of its group of 128"},
           {"gemv/mxfp4_bf16/t/8x48", "its group of 32"},
           {"gemm/e4m3_block_bf16/tn/8x8x64", "its group of 128"},
           {"gemm/w4_bf16/nn/8x8x128", "w4_bf16 has the layout tn only"},
           {"gemv/e4m3_row_bf16/n/8x8", "has the layout t only"},
           {"gemm/w4_f16/tn/8x8x128/group_size:16", "must be 32, 64 or 128"},
           {"gemm/mxfp4_bf16/tn/8x8x128/group_size:128", "group_size is for w4_f16 and w4_bf16"},
           {"gemm/f16/tn/8x8x128/group_size:128", "group_size is for w4_f16 and w4_bf16"},
           {"gemm/w4_f16/tn/8x8x128/batch:2", "a batch is not supported for w4_f16"},
           {"gemm/w4_f16/tn/8x8x128/lda:256", "padding is not supported"},
           {"gemm/w4_f16/tn/8x8x128/experts:2/stride_a:512", "its experts are packed"},
           {"gemm/e4m3_row_bf16/tn/8x8x128/experts:2", "experts are not supported"}}) {
    EXPECT_CONTAINS(input_error([text = shape] { parse_shape(text); }), message);
  }
}

TEST(Quantised, ACsvHasTheGroupSize) {
  EXPECT_EQ(problems_in("types,layout,m,n,k,group_size\nw4_bf16,tn,8,4,128,32\nw4_f16,tn,8,4,128,\n"
                        "mxfp4_bf16,tn,8,4,128,32\nf16,tn,8,4,128,8\n"),
            "gemm/w4_bf16/tn/8x4x128/group_size:32 gemm/w4_f16/tn/8x4x128 "
            "gemm/mxfp4_bf16/tn/8x4x128 gemm/f16/tn/8x4x128");
}

TEST(Quantised, TheBytesAreThoseStored) {
  const double activations = 2 * (256 + 512);
  EXPECT_EQ(bytes_of(parse_shape("gemv/w4_f16/t/512x256")), 512 * (128 + 2 * 2.5) + activations);
  EXPECT_EQ(bytes_of(parse_shape("gemv/mxfp4_bf16/t/512x256")), 512 * (128 + 8) + activations);
  EXPECT_EQ(bytes_of(parse_shape("gemv/e4m3_block_bf16/t/512x256")),
            513 * 256 + 4 * (8 + 2) + 1024);
  EXPECT_EQ(bytes_of(parse_shape("gemm/mxfp4_bf16/tn/512x1x256/experts:9")),
            bytes_of(parse_shape("gemv/mxfp4_bf16/t/512x256")));
}

TEST(Quantised, AFormatsErrorFallsWithItsBits) {
  const auto error = [](const char* rest) { return format_error(matmul(concat("gemv/", rest))); };
  // A step of a fifteenth of some 5.2 deviations, over the root of 12.
  EXPECT_NEAR(error("w4_f16/t/1x128"), 0.1, 0.005);
  EXPECT_LT(error("w4_f16/t/1x128/group_size:32"), error("w4_f16/t/1x128/group_size:64"));
  EXPECT_NEAR(error("mxfp4_bf16/t/1x128"), 0.115, 0.005);
  EXPECT_NEAR(error("e4m3_block_bf16/t/1x128"), 0.0265, 0.002);
}

/// It has the decoders and the order of the tensor-core kernels.
TEST(Quantised, EveryE4m3NumberIsWidenedExactly) {
  for (int bytes = 0; bytes < 1 << 16; bytes += 255) {
    const auto pair = static_cast<uint16_t>(bytes);
    const half2 widened = widened_by_shifts(pair);
    for (const int i : {0, 1}) {
      const float expected = load_element(Element::e4m3, &pair, i);
      const float actual = __half2float(i == 0 ? widened.x : widened.y);
      EXPECT_TRUE(std::isnan(expected) ? std::isnan(actual) : actual == expected) << bytes;
    }
  }
}

TEST(Fragments, MultiplyRightlyOnTheCpu) {
  const Device cpu = Device::cpu();
  for (const char* shape : {"gemm/w4_f16/tn/19x2x256/epilogue:bias",
                            "gemv/w4_bf16/t/18x96/epilogue:swiglu/group_size:32",
                            "gemm/w4_f16/tn/5x3x192/experts:2/group_size:64",
                            "gemm/mxfp4_bf16/tn/10x2x160/experts:2"}) {
    const Matmul problem = matmul(shape);
    Testbed testbed(cpu, problem, {.validate_only = true});
    Plan plan = plan_simt(problem, cpu.info());
    plan.preparation = fragment_preparation(problem, cpu.info());
    EXPECT_EQ(failure_of(cpu, [&] { validate(testbed, plan); }), std::nullopt) << shape;
  }
}

/// The weights that a checkpoint stands for, found by multiplying each by a 1.
std::vector<float> weights_in(const Matmul& problem, const StoredWeights& stored) {
  std::vector<uint32_t> packed(packed_bytes(problem) / 4);
  pack_fragments(problem, stored, packed.data(), Processor::cpu, nullptr);
  std::vector<bfloat16> identity(problem.k * problem.k, bfloat16(0.F)), out(problem.m * problem.k);
  for (int64_t k = 0; k < problem.k; ++k) identity[k * problem.k + k] = bfloat16(1.F);
  plan_simt(problem, Device::cpu().info())
      .run({.b = identity.data(), .out = out.data(), .prepared = packed.data()}, nullptr);
  return {out.begin(), out.end()};
}

TEST(Checkpoints, GptqAndAwqAreReadAsTheyAreDefined) {
  constexpr int kM = 24, kK = 64, kGroup = 32, kGroups = kK / kGroup;
  constexpr std::array kAwqRows{0, 2, 4, 6, 1, 3, 5, 7};
  std::mt19937 random(1);
  std::vector<uint32_t> qweight(kM * kK / 8), qzeros(kGroups * kM / 8);
  std::ranges::generate(qweight, std::ref(random));
  std::ranges::generate(qzeros, std::ref(random));
  std::vector<bfloat16> scales(std::size_t{kGroups} * kM);
  std::ranges::generate(scales, [&] { return bfloat16(static_cast<float>(1 + random() % 13)); });
  const auto field = [](uint32_t word, int place) {
    return static_cast<int>(word >> 4 * place & 15);
  };

  std::vector<float> gptq(std::size_t{kM} * kK), awq(gptq.size());
  for (int k = 0; k < kK; ++k) {
    for (int word = 0; word < kM / 8; ++word) {
      const uint32_t zeros = qzeros[k / kGroup * kM / 8 + word];
      const auto scale = [&](int row) { return static_cast<float>(scales[k / kGroup * kM + row]); };
      for (int place = 0; place < 8; ++place) {
        int row = 8 * word + place;
        gptq[k * kM + row] =
            scale(row) * static_cast<float>(field(qweight[k / 8 * kM + row], k % 8) -
                                            (field(zeros, place) + 1) % 16);
        row = 8 * word + kAwqRows.at(place);
        awq[k * kM + row] =
            scale(row) *
            static_cast<float>(field(qweight[k * kM / 8 + word], place) - field(zeros, place));
      }
    }
  }
  const Matmul problem = matmul("gemm/w4_bf16/tn/24x64x64/group_size:32");
  EXPECT_EQ(weights_in(problem, {Checkpoint::gptq, qweight.data(), scales.data(), qzeros.data()}),
            gptq);
  EXPECT_EQ(weights_in(problem, {Checkpoint::awq, qweight.data(), scales.data(), qzeros.data()}),
            awq);
}

TEST(Checkpoints, Mxfp4BlocksAreReadAsTheyAreDefined) {
  const std::array<uint8_t, 16> block{0x10, 0x32, 0x54, 0x76, 0x98, 0xBA, 0xDC, 0xFE, 0x01};
  const uint8_t times_four = 129;
  std::vector<float> expected{0, 2, 4, 6, 8, 12, 16, 24, 0, -2, -4, -6, -8, -12, -16, -24, 2};
  expected.resize(32);
  EXPECT_EQ(weights_in(matmul("gemm/mxfp4_bf16/tn/1x32x32"),
                       {Checkpoint::plain, block.data(), &times_four}),
            expected);
}

TEST(Checkpoints, WhatCannotBePackedIsRefused) {
  alignas(256) std::array<char, 8> memory{};
  const auto error = [&](const char* shape, Checkpoint format, const void* zero_points) {
    return input_error([&] {
      pack_weights(matmul(shape), {format, memory.data(), memory.data(), zero_points},
                   memory.data());
    });
  };
  EXPECT_CONTAINS(error("gemv/f16/t/8x128", Checkpoint::plain, nullptr), "only 4-bit weights");
  EXPECT_CONTAINS(error("gemv/mxfp4_bf16/t/8x128", Checkpoint::awq, nullptr),
                  "are w4_f16 or w4_bf16");
  EXPECT_CONTAINS(error("gemv/w4_f16/t/12x128", Checkpoint::gptq, memory.data()),
                  "eight rows in a word");
  EXPECT_CONTAINS(error("gemv/w4_f16/t/8x128", Checkpoint::gptq, nullptr),
                  "zero points' pointer is null");
}

TEST(Ways, TheEdgeSuiteReachesEveryKind) {
  std::string reached;
  for (const Problem& problem : suite_problems("edge", Processor::gpu)) {
    if (!is_quantised(describe(problem).types)) continue;
    for (const Plan& plan :
         find_kernel(describe(problem).op, "tuned", Processor::gpu).plan(problem, {}))
      reached += plan.algorithm + "\n";
  }
  for (const Slab& slab : kSlabs)
    EXPECT_CONTAINS(reached, concat("mma ", slab.rows, "x", slab.tokens, " "));
  for (const char* kind : {"warps:2 in_cluster", "team:2", "transposed in_cluster", "stream_k",
                           "cluster:1x2", "x128\n"})
    EXPECT_CONTAINS(reached, kind);
}

TEST(Ways, FitEveryCard) {
  Problems problems;
  add_quantised_edge(problems);
  const DeviceInfo small{.compute_capability = 86, .arch = 86, .shared_bytes_per_block = 99 << 10};
  for (const Problem& any : problems) {
    const auto& problem = std::get<Matmul>(any);
    const std::vector<Way> ways = ranked_ways(problem, small);
    EXPECT_FALSE(ways.empty());
    for (const Way& way : ways) {
      const Slab slab = std::get<Slab>(way);
      EXPECT_LE(slab.warps * streaming_shared_bytes(problem, slab), small.shared_bytes_per_block);
    }
    EXPECT_TRUE(ranked_ways(problem, {.compute_capability = 75, .arch = 75}).empty());
  }
}

using GpuQuantised = GpuTest;

class GpuQuantisedType : public GpuTest, public testing::WithParamInterface<Types> {};
INSTANTIATE_TEST_SUITE_P(, GpuQuantisedType, testing::ValuesIn(kQuantisedTypes),
                         [](const auto& own) {
                           return std::string(tcbench::info(own.param).name);
                         });

TEST_P(GpuQuantisedType, EveryWayIsRightAndDeterministic) {
  const Types types = GetParam();
  for (const char* rest :
       {"300x7x1152/epilogue:bias", "70x13x2304/epilogue:swiglu", "520x300x1024",
        "530x250x1024/epilogue:swiglu", "261x171x1536/beta:1",
        "400x333x384/experts:4/routing:skewed", "100x21x384/experts:4/routing:skewed"}) {
    if (std::string_view(rest).ends_with("skewed") && !has_experts(types)) continue;
    const Matmul problem = matmul(concat("gemm/", info(types).name, "/tn/", rest));
    Testbed testbed(gpu(), problem, {.validate_only = true});
    for (const Way& way : ranked_ways(problem, gpu().info())) {
      Plan plan = plan_way(problem, gpu().info(), way, Start::dependent);
      if (has_4_bits(types)) plan.preparation = fragment_preparation(problem, gpu().info());
      EXPECT_EQ(failure_of_way(testbed, plan), std::nullopt)
          << describe(problem).name() << " by " << name_of(way);
    }
  }
}

TEST_F(GpuQuantised, TheLibraryRefusesAGIdxThatReorders) {
  const Matmul problem = matmul("gemv/w4_f16/t/8x64/group_size:32");
  const Buffer stored = gpu().allocate(256), packed = gpu().allocate(packed_bytes(problem));
  std::vector<int32_t> groups(64);
  std::fill(groups.begin() + 32, groups.end(), 1);
  const auto pack = [&] {
    gpu().copy(stored.get(), groups.data(), 256);
    pack_weights(problem,
                 {Checkpoint::gptq, stored.get(), stored.get(), stored.get(),
                  reinterpret_cast<const int32_t*>(stored.get())},
                 packed.get(), gpu().stream());
  };
  EXPECT_EQ(input_error(pack), "no error");
  std::swap(groups[3], groups[40]);
  EXPECT_CONTAINS(input_error(pack), "g_idx[3] is 1, not 0: a g_idx that reorders K");
}

}  // namespace
}  // namespace tcbench::quantised_kernels
