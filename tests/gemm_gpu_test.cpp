#include <cmath>
#include <random>

#include "kernels/gemm/cost_model.h"
#include "kernels/gemm/rungs.h"
#include "tests/gpu_support.h"

namespace tcbench::gemm_kernels {
namespace {

using GpuGemm = GpuTest;

const std::vector<std::string> kLadder{
    "simt_tiled",    "wmma_naive",   "wmma_shared",      "mma_pipelined",        "mma_unaligned",
    "mma_skinny",    "wgmma_tma",    "wgmma_persistent", "wgmma_skinny",         "wgmma_small_k",
    "wgmma_split_k", "wgmma_bf16x3", "wgmma_tf32",       "wgmma_tf32_registers", "wgmma_fp8",
    "wgmma_acc16",   "best"};

TEST_F(GpuGemm, RandomProblemsValidate) {
  std::mt19937_64 random(2);
  const auto size = [&](double largest, int multiple) {
    return round_up(std::llround(std::pow(largest, std::uniform_real_distribution<>()(random))),
                    multiple);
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
    expect_right(problem, kLadder);
  }
}

TEST_F(GpuGemm, EveryTilingValidates) {
  if (!gpu().info().is_hopper()) GTEST_SKIP() << "needs sm_90";
  for (const char* shape :
       {"gemm/f16/nn/520x328x200", "gemm/bf16_f32/tt/1001x77x333", "gemm/bf16/tn/3000x5x640",
        "gemm/f16/tn/100x300x256/beta:1", "gemm/f16_f32/nt/4104x2056x136",
        "gemm/bf16/nn/6000x4500x40", "gemm/bf16/tn/104x1600x1032", "gemm/f16/nn/1600x104x1032",
        "gemm/f32/nt/520x328x2200", "gemm/f32/tn/3000x70x100", "gemm/f32/nn/2100x2052x210",
        "gemm/tf32/nn/520x328x200", "gemm/tf32/nn/4104x4100x100", "gemm/e4m3_bf16/tn/520x328x1001",
        "gemm/f16_acc16/tt/520x328x400", "gemm/bf16/nt/1000x840x520",
        "gemm/f16_f32/tn/3000x2008x2120", "gemm/f16/tt/777x555x333/beta:1"}) {
    const Matmul problem = matmul(shape);
    Testbed testbed(gpu(), problem, {.validate_only = true});
    for (const Tiling& tiling : candidate_tilings(problem, gpu().info())) {
      const Plan plan = plan_persistent(problem, gpu().info(), tiling, Start::dependent);
      EXPECT_EQ(failure_of(gpu(), [&] { validate(testbed, plan); }), std::nullopt)
          << shape << ", " << tiling.rows << " x " << tiling.cols << " in clusters of "
          << tiling.cluster_m << " x " << tiling.cluster_n;
    }
  }
}

TEST_F(GpuGemm, MoreThan2To31ElementsValidate) {
  expect_right(parse_shape("gemm/bf16/nt/47000x47000x16"), kLadder);
  expect_right(parse_shape("gemm/f16/nn/47001x47001x9"), {"best"});
  expect_right(parse_shape("gemm/f16_f32/tn/47000x8x47000"),
               {"mma_pipelined", "wgmma_skinny", "best"});
  expect_right(parse_shape("gemm/f32/nt/47000x47000x9"), {"wgmma_bf16x3"});
  expect_right(parse_shape("gemm/tf32/nn/47000x8x47000"), {"wgmma_tf32", "best"});
  expect_right(parse_shape("gemm/e4m3_bf16/tn/47000x8x47001"), {"best"});
  expect_right(parse_shape("gemm/f16/nn/2147483700x2x1"), {"best"});
}

TEST_F(GpuGemm, BestIsDeterministic) {
  for (const char* shape : {"gemm/f16_f32/nn/128x128x30000", "gemm/bf16_f32/tt/1001x40x9001",
                            "gemm/f16_f32/tn/3000x3000x1000", "gemm/f32/nn/70x70x5000"}) {
    expect_deterministic(shape);
  }
}

}  // namespace
}  // namespace tcbench::gemm_kernels
