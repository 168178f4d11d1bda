#include <cmath>
#include <random>
#include <set>

#include "kernels/gemm/cost_model.h"
#include "kernels/gemm/experts.h"
#include "kernels/gemm/rungs.h"
#include "kernels/gemm/shifted_tiles.h"
#include "tests/gpu_support.h"
#include "utils/text.h"

namespace tcbench::gemm_kernels {
namespace {

class GpuGemm : public GpuTest {
 protected:
  void expect_valid(Testbed& testbed, const Choice& choice) const {
    const auto& problem = std::get<Matmul>(testbed.problem());
    const Plan plan = plan_choice(problem, gpu().info(), choice, Start::dependent);
    EXPECT_EQ(failure_of(gpu(), [&] { validate(testbed, plan); }), std::nullopt)
        << shape_text(problem) << ", " << name_of(choice);
  }
};

/// All but the vendor's, and `tuned`, which has no choice of its own.
std::vector<std::string> ladder() {
  std::vector<std::string> names;
  for (const Kernel& kernel : registered_kernels()) {
    const bool is_rung =
        kernel.name.starts_with("simt_") || kernel.name.find("mma_") != std::string::npos;
    if (kernel.op == Op::gemm && (is_rung || kernel.name == "best")) names.push_back(kernel.name);
  }
  return names;
}

int64_t random_size(std::mt19937_64& random, double largest, int multiple) {
  return round_up(std::llround(std::pow(largest, std::uniform_real_distribution<>()(random))),
                  multiple);
}

TEST_F(GpuGemm, RandomProblemsValidate) {
  std::mt19937_64 random(2);
  const auto size = [&](double largest, int multiple) {
    return random_size(random, largest, multiple);
  };
  for (int i = 0; i < 400; ++i) {
    const int multiple = i % 3 == 0 ? 1 : 8;
    const int64_t m = size(5000, multiple), n = size(3000, random() % 2 == 0 ? multiple : 1);
    const Types types = kMatmulTypes[i % kMatmulTypes.size()];
    const char* const layout = std::array{"nn", "nt", "tn", "tt"}[random() % 4];
    Matmul problem =
        gemm_problem(types, has_layout(types, layout) ? layout : "tn", m, n,
                     size(5000, types == Types::e4m3_bf16 && multiple > 1 ? 16 : multiple));
    for (int64_t* ld : {&problem.lda, &problem.ldb, &problem.ldc}) {
      if (random() % 4 == 0) *ld = round_up(*ld + size(20, 1), random() % 2 == 0 ? 8 : 1);
    }
    if (i % 11 == 0) problem.offset = size(20, 1);
    if (i % 7 == 0) problem.beta = 0.7F;
    if (i % 13 == 0) problem.alpha = -1.3F;
    expect_right(problem, ladder());
  }
}

TEST_F(GpuGemm, RandomBatchesExpertsAndEpiloguesValidate) {
  std::mt19937_64 random(4);
  for (int i = 0; i < 240; ++i) {
    const bool has_experts = i % 3 == 0;
    const auto size = [&](double largest) {
      return random_size(random, largest, i % 4 == 3 ? 1 : 8);
    };
    const Types types = has_experts ? std::array{Types::f16, Types::bf16}[random() % 2]
                                    : kMatmulTypes[random() % 6];
    const char* const layout = std::array{"nn", "tn", "nt", "tt"}[random() % (has_experts ? 2 : 4)];
    const int64_t m = 2 * size(600), n = random_size(random, has_experts ? 5000 : 600, 1);
    Matmul problem = gemm_problem(types, layout, m, n, size(1500));
    if (i % 3 == 1) problem.batch = random_size(random, 40, 1) + 1;
    if (has_experts)
      problem.experts = random_size(random, 200, 1), problem.routing = Routing::skewed;
    if (i % 3 == 2 || random() % 2 == 0) problem.epilogue = kFusions[1 + random() % 6];
    if (has_experts && has_bias(problem.epilogue)) problem.epilogue = Fusion::swiglu;
    if (i % 7 == 0 && problem.epilogue != Fusion::swiglu) problem.beta = 0.7F;
    if (i % 13 == 0) problem.alpha = -1.3F;
    expect_right(problem.packed(), {"best"});
  }
}

TEST_F(GpuGemm, EveryTilingOfExpertsValidates) {
  if (!gpu().info().is_hopper()) GTEST_SKIP() << "needs sm_90";
  for (const char* shape : {"bf16/tn/400x4100x136/experts:40/routing:skewed",
                            "f16/nn/520x2300x72/experts:33/routing:skewed",
                            "f16/tn/656x900x64/experts:5/routing:skewed/epilogue:swiglu"}) {
    const Matmul problem = matmul(std::string("gemm/") + shape);
    Testbed testbed(gpu(), problem, {.validate_only = true});
    for (int kind = 0; kind < 12; ++kind) {
      const Tiling tiling{.rows = 64 << kind % 3,
                          .cols = 64 << kind / 3 % 2,
                          .cluster_n = 1 + kind / 6,
                          .transposed = true};
      const Plan plan = plan_expert_pipeline(problem, gpu().info(), tiling, Start::dependent);
      EXPECT_EQ(failure_of(gpu(), [&] { validate(testbed, plan); }), std::nullopt)
          << shape << ", " << name_of({Path::wgmma, tiling});
    }
  }
}

/// Of candidates that differ in their rows and number of splits alone, one stands for all.
TEST_F(GpuGemm, EveryKindOfChoiceValidates) {
  std::mt19937 random(3);
  for (const char* shape : {"f16/nn/520x328x200",
                            "bf16_f32/tt/1001x77x333",
                            "bf16/tn/3000x5x640",
                            "f16/tn/100x300x1256/beta:1",
                            "f16_f32/nt/4104x2056x136",
                            "bf16/nn/6000x4500x40",
                            "bf16/tn/104x1600x1032/alpha:0.5",
                            "f16/nn/1600x104x1032",
                            "f32/nt/520x328x2200",
                            "f32/tn/3000x70x100",
                            "f32/nn/2100x1052x610",
                            "f32/tn/30x1001x2052/beta:1",
                            "f32/tn/1001x3x4099",
                            "f32/nn/3x10001x5",
                            "f32/tt/9x5001x333/ldc:12",
                            "tf32/nn/1520x1328x600",
                            "tf32/nn/4104x4100x100",
                            "tf32/tn/520x328x1000",
                            "e4m3_bf16/tn/1520x828x1201",
                            "f16_acc16/tt/520x328x400",
                            "bf16/nt/1000x840x520",
                            "bf16/tn/2504x2100x584",
                            "f16/tt/777x955x533/beta:1",
                            "bf16/tn/1001x333x2048",
                            "f16/nt/100x75x3000",
                            "bf16/tn/520x328x200/batch:3",
                            "f16/nn/136x72x520/batch:5/stride_b:0",
                            "bf16/nt/197x197x64/batch:9/beta:1",
                            "f16/tt/32x32x32/batch:700",
                            "bf16/tn/256x256x64/batch:900",
                            "f32/tn/30x9x700/batch:4",
                            "tf32/nn/256x200x300/batch:3/epilogue:bias",
                            "bf16/tn/1000x840x520/epilogue:bias_gelu",
                            "f16_f32/nn/1001x77x333/beta:1/epilogue:bias_relu",
                            "f32/nn/300x200x300/epilogue:bias_gelu",
                            "e4m3_bf16/tn/1024x300x512/epilogue:swiglu",
                            "f16/tn/1008x300x520/alpha:0.5/batch:2/epilogue:swiglu"}) {
    const Matmul problem = matmul(std::string("gemm/") + shape);
    Testbed testbed(gpu(), problem, {.validate_only = true});
    std::vector<Ranked> ranked =
        ranked_choices(problem, gpu().info(), {.tiles = 9999, .choices = 9999});
    std::ranges::shuffle(ranked, random);
    std::set<std::string> kinds;
    for (const Ranked& entry : ranked) {
      Choice kind = entry.choice;
      kind.tiling.splits = std::min(kind.tiling.splits, 2);
      if (kind.path == Path::wgmma) kind.tiling.rows = 0;
      if (kind.tiling.cluster() > 1) kind.tiling.cols = 0;
      if (kinds.insert(name_of(kind)).second) expect_valid(testbed, entry.choice);
    }
  }
}

/// Each width is another instruction. Transposing takes turns, which swaps the layout's roles.
TEST_F(GpuGemm, EveryWidthValidates) {
  if (!gpu().info().is_hopper()) GTEST_SKIP() << "needs sm_90";
  for (const char* family :
       {"f16/tn", "f16/nt", "f16/nn", "f16/tt", "bf16/tn", "bf16/nt", "bf16/nn", "bf16/tt",
        "tf32/tn", "tf32/nn", "e4m3_bf16/tn", "f16_acc16/nn"}) {
    const Matmul problem = matmul(concat("gemm/", family, "/408x392x272"));
    Testbed testbed(gpu(), problem, {.validate_only = true});
    for (const int cols : {128, kWideTileCols}) {
      for (int rows = kTileRowsStep; rows <= kMostTileRows; rows += kTileRowsStep) {
        Tiling tiling{.rows = rows, .cols = cols, .transposed = rows % 48 < 24};
        if (!has_tile(problem, tiling)) tiling.transposed = !tiling.transposed;
        if (has_tile(problem, tiling)) expect_valid(testbed, {Path::wgmma, tiling});
      }
    }
  }
}

/// Each tile meets every layout, both ways round. K ends inside a pair, after less than one step or
/// more than a lap of the stages, and the buffers end inside a packet.
TEST_F(GpuGemm, EveryShiftedTileValidates) {
  if (gpu().info().arch < 80) GTEST_SKIP() << "needs sm_80";
  for (const char* shape :
       {"f16/nn/261x139x1301", "bf16/nt/139x261x333/beta:1/offset:3", "bf16/tn/261x139x1301",
        "f16_f32/tt/139x261x77/alpha:0.5", "f16/tn/3x5x1", "bf16/nt/1x2x67",
        "bf16/nn/70x33x197/batch:5/epilogue:bias_gelu", "f16/tt/136x200x256/batch:2"}) {
    const Matmul problem = matmul(concat("gemm/", shape));
    Testbed testbed(gpu(), problem, {.validate_only = true});
    for (const ShiftedTile& tile : kShiftedTiles) {
      if (tile.shared_bytes(true, true) > gpu().info().shared_bytes_per_block) continue;
      for (const Tiling& tiling : {Tiling{tile.wide, tile.narrow},
                                   Tiling{.rows = tile.narrow, .cols = tile.wide, .splits = 2}})
        expect_valid(testbed, {Path::mma_shifted, tiling});
    }
  }
}

/// Blocks have several tall tiles, with a pause in each or too few steps for one.
TEST_F(GpuGemm, HeldRowsValidate) {
  if (!gpu().info().is_hopper()) GTEST_SKIP() << "needs sm_90";
  for (const char* shape :
       {"bf16/tn/3400x2904x704/alpha:0.5", "f16/tn/3000x3304x328/epilogue:bias_gelu"}) {
    const Matmul problem = matmul(concat("gemm/", shape));
    Testbed testbed(gpu(), problem, {.validate_only = true});
    for (const int rows : {136, 192, 232, 256}) {
      for (const bool transposed : {false, true}) {
        expect_valid(testbed, {Path::wgmma, {.rows = rows, .transposed = transposed}});
        expect_valid(
            testbed,
            {Path::wgmma, {rows, rows == 192 ? 64 : 128, 1, 2, 1, Summing::stream_k, transposed}});
      }
    }
  }
}

/// Blocks have odd and even numbers of tiles, of one step and of more than a lap of them.
TEST_F(GpuGemm, PingPongValidates) {
  if (!gpu().info().is_hopper()) GTEST_SKIP() << "needs sm_90";
  for (const char* shape :
       {"bf16/tn/3400x2904x704/alpha:0.5", "f16/nt/3000x3301x40/epilogue:bias_gelu",
        "f16_f32/nn/2101x2500x328", "bf16/tt/520x400x136/batch:45/epilogue:bias",
        "bf16/tn/4112x1999x264/epilogue:swiglu"}) {
    const Matmul problem = matmul(concat("gemm/", shape));
    ASSERT_FALSE(ping_pong_refusal(problem)) << shape;
    Testbed testbed(gpu(), problem, {.validate_only = true});
    int turn = 0;
    for (Tiling tiling = kPingPongTile; tiling.rows >= kLeastPingPongRows; tiling.rows -= 8) {
      if (!has_tile(problem, tiling)) continue;
      tiling.cluster_m = 1 + turn % 2, tiling.cluster_n = 1 + turn / 2 % 2, ++turn;
      expect_valid(testbed, {Path::wgmma, tiling});
    }
  }
}

TEST_F(GpuGemm, MoreThan2To31ElementsValidate) {
  expect_right(parse_shape("gemm/bf16/nt/47000x47000x16"), ladder());
  expect_right(parse_shape("gemm/f16/nn/47001x47001x9"), {"best"});
  expect_right(parse_shape("gemm/f16_f32/tn/47000x8x47000"),
               {"mma_pipelined", "wgmma_skinny", "best"});
  expect_right(parse_shape("gemm/f32/nt/47000x47000x9"), {"wgmma_bf16x3"});
  expect_right(parse_shape("gemm/tf32/nn/47000x8x47000"), {"wgmma_tf32", "best"});
  expect_right(parse_shape("gemm/e4m3_bf16/tn/47000x8x47001"), {"best"});
}

TEST_F(GpuGemm, ARepackingOfMoreThan2To30PacketsValidates) {
  if (!gpu().info().is_hopper()) GTEST_SKIP() << "needs sm_90";
  expect_right(parse_shape("gemm/f16/tn/131100x2x65537"), {"wgmma_skinny"});
}

TEST_F(GpuGemm, MoreThan2To31RowsValidate) {
  expect_right(parse_shape("gemm/f16/nn/2147483700x2x1"), {"best"});
}

TEST_F(GpuGemm, BatchesAndExpertsOfMoreThan2To31ElementsValidate) {
  expect_right(parse_shape("gemm/bf16/tn/1024x1024x16/batch:2100"), {"best"});
  expect_right(parse_shape("gemm/f16/nn/2x1x3/batch:16777300"), {"best"});
  expect_right(parse_shape("gemm/bf16/tn/4096x64x4096/experts:130"), {"best"});
}

TEST_F(GpuGemm, BestIsDeterministic) {
  for (const char* shape : {"gemm/f16_f32/nn/128x128x30000", "gemm/bf16_f32/tt/1001x40x9001",
                            "gemm/f16_f32/tn/3000x3000x1000", "gemm/f32/nn/70x70x5000",
                            "gemm/f16_f32/tn/64x64x9000/batch:3/epilogue:bias_gelu"}) {
    expect_deterministic(shape);
  }
}

TEST_F(GpuGemm, EveryWayToShareKIsDeterministic) {
  if (!gpu().info().is_hopper()) GTEST_SKIP() << "needs sm_90";
  for (const char* kernel : {"wgmma_split_k", "wgmma_cluster_k", "wgmma_stream_k"})
    expect_deterministic("gemm/bf16_f32/tn/904x1000x4096", kernel);
}

}  // namespace
}  // namespace tcbench::gemm_kernels
