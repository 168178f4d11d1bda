#include <cmath>
#include <random>

#include "benchmarks/suites/generators.h"

namespace tcbench {
namespace {

constexpr std::array<std::string_view, 4> kLayouts{"nn", "nt", "tn", "tt"};

struct Size {
  int64_t m, n, k;
};

Matmul problem_of(Types types, std::string_view layout, const Size& size) {
  return gemm_problem(types, layout, size.m, size.n, size.k);
}

/// 16, 24, 32, 48 ... 16384.
std::vector<int64_t> sweep_sizes() {
  std::vector<int64_t> sizes{16};
  for (int64_t size = 32; size <= 16384; size *= 2) sizes.insert(sizes.end(), {size / 4 * 3, size});
  return sizes;
}

void add_edge_parameters(Problems& problems, Types types, std::string_view layout) {
  const auto add = [&](Size size, int64_t padding, float alpha, float beta, int64_t offset) {
    Matmul problem = problem_of(types, layout, size);
    for (int64_t* ld : {&problem.lda, &problem.ldb, &problem.ldc}) *ld += padding;
    problem.alpha = alpha;
    problem.beta = beta;
    problem.offset = offset;
    problems.emplace_back(problem);
  };
  add({61, 45, 77}, 3, -0.5F, 0, 0);  // Aligned columns that end inside a 16-byte access.
  add({64, 40, 64}, 8, 1, 1, 0);
  add({24, 16, 32}, 0, 0, 2, 0);
  add({40, 24, 520}, 1, 1.7F, -0.3F, 1);
}

}  // namespace

void add_gemm_quick(Problems& problems) {
  problems.emplace_back(gemm_problem(Types::f16_f32, "nn", 96, 96, 96));
  problems.emplace_back(gemm_problem(Types::f16_f32, "nn", 4096, 4096, 4096));
  problems.emplace_back(gemm_problem(Types::bf16, "tn", 4096, 4096, 4096));
  problems.emplace_back(gemm_problem(Types::bf16, "tn", 4096, 16, 4096));
  problems.emplace_back(gemm_problem(Types::f16_f32, "nn", 10000, 10000, 100));
  problems.emplace_back(gemm_problem(Types::f16, "nt", 256, 256, 16384));
  problems.emplace_back(gemm_problem(Types::f16, "nn", 8191, 24, 8191));
  problems.emplace_back(gemm_problem(Types::f32, "nn", 2048, 2048, 2048));
  problems.emplace_back(gemm_problem(Types::f32, "tn", 4096, 8, 4096));
  for (const Types types : {Types::tf32, Types::f16_acc16, Types::e4m3_bf16})
    problems.emplace_back(
        gemm_problem(types, types == Types::tf32 ? "nn" : "tn", 2048, 2048, 2048));
}

void add_gemm_sweep(Problems& problems) {
  constexpr int64_t kOthers = 4096;
  for (const int64_t size : sweep_sizes())
    problems.emplace_back(gemm_problem(Types::f16_f32, "nn", size, size, size));
  for (int64_t Size::* swept : {&Size::m, &Size::n, &Size::k}) {
    for (const int64_t value : sweep_sizes()) {
      Size size{kOthers, kOthers, kOthers};
      size.*swept = value;
      problems.emplace_back(problem_of(Types::bf16, "tn", size));
    }
  }
}

void add_gemm_llm(Problems& problems) {
  for (const Model& model : {kLlama3_8B, kLlama3_70B}) {
    for (const Projection& layer : model.projections()) {
      for (const int64_t tokens : {1, 2, 4, 8, 16, 32, 64, 512, 2048}) {  // Decode, then prefill.
        if (tokens > 64 && layer.outputs == model.vocabulary)
          continue;  // It needs one token's logits.
        problems.emplace_back(gemm_problem(Types::bf16, "tn", layer.outputs, tokens, layer.inputs));
      }
    }
  }
  for (const Projection& layer : kLlama3_8B.projections()) {
    for (const int64_t tokens : {4, 16, 64})
      problems.emplace_back(
          gemm_problem(Types::e4m3_bf16, "tn", layer.outputs, tokens, layer.inputs));
  }
}

void add_gemm_accuracy(Problems& problems, int64_t side) {
  for (const Types types : kMatmulTypes) {
    for (const Distribution data : kDistributions) {
      for (int64_t depth = 16; depth <= 65536; depth *= 4) {
        Matmul problem = gemm_problem(types, "tn", side, side, depth);
        problem.data = data;
        problems.emplace_back(problem);
      }
    }
  }
  add_quantised_accuracy(problems, side);
}

void add_gemm_edge(Problems& problems) {
  const std::vector<Size> sizes{{1, 1, 1},    {7, 13, 5},    {1, 67, 31},   {67, 1, 31},
                                {67, 31, 1},  {17, 15, 65},  {129, 63, 17}, {257, 129, 9},
                                {5, 3, 1031}, {72, 136, 328}};
  // The types take turns, so that every size meets every layout and four of the five types.
  std::size_t turn = 0;
  const auto next_types = [&] { return kPlainTypes[turn++ % kPlainTypes.size()]; };
  for (const Size& size : sizes) {
    for (const std::string_view layout : kLayouts)
      problems.emplace_back(problem_of(next_types(), layout, size));
  }
  for (const std::string_view layout : kLayouts)
    add_edge_parameters(problems, next_types(), layout);

  for (const Types types : {Types::tf32, Types::f16_acc16, Types::e4m3_bf16}) {
    const auto next_layout = [&] {
      return types == Types::e4m3_bf16 ? "tn" : kLayouts[turn++ % kLayouts.size()];
    };
    for (const Size& size : sizes) problems.emplace_back(problem_of(types, next_layout(), size));
    add_edge_parameters(problems, types, next_layout());
  }
  problems.emplace_back(gemm_problem(Types::e4m3_bf16, "tn", 72, 13, 528));
  problems.emplace_back(gemm_problem(Types::tf32, "nt", 76, 41, 301));

  // Tiles that are transposed or share K, and the kernels for thin fp32.
  problems.emplace_back(gemm_problem(Types::bf16, "tn", 200, 76, 1032));
  problems.emplace_back(gemm_problem(Types::f16_f32, "nn", 44, 203, 1024));
  problems.emplace_back(gemm_problem(Types::bf16, "nn", 200, 72, 80));
  problems.emplace_back(gemm_problem(Types::f16, "tn", 776, 650, 520));
  problems.emplace_back(gemm_problem(Types::f16, "tn", 2001, 1400, 40));
  problems.emplace_back(gemm_problem(Types::bf16, "tn", 4296, 1000, 640));  // Rows are held.
  problems.emplace_back(gemm_problem(Types::f32, "tn", 301, 7, 260));
  problems.emplace_back(gemm_problem(Types::f32, "tn", 18, 131, 1031));
  problems.emplace_back(gemm_problem(Types::f32, "nt", 300, 6, 70));
}

Problems random_gemms(int count, uint64_t seed) {
  std::mt19937_64 generator(seed);  // Its output is standard; that of the distributions is not.
  Problems problems;
  for (int i = 0; i < count; ++i) {
    const int multiple = i % 2 == 0 ? 8 : 1;
    const auto size = [&] {
      const double uniform = static_cast<double>(generator() >> 11) * 0x1p-53;
      return std::llround(std::exp2(4 + 10 * uniform) / multiple) * multiple;
    };
    const Size drawn{size(), size(), size()};
    problems.emplace_back(
        problem_of(i / 8 % 2 == 0 ? Types::f16 : Types::bf16, kLayouts[i / 2 % 4], drawn));
  }
  return problems;
}

void add_gemm_random(Problems& problems) {
  for (const Problem& problem : random_gemms(200, 1)) problems.push_back(problem);
}

}  // namespace tcbench
