#include "benchmarks/suites/generators.h"

namespace tcbench {
namespace {

constexpr std::array kLayouts{'n', 't'};

struct Size {
  int64_t m, k;
};

void add_edge_parameters(Problems& problems, Types types, char layout) {
  const auto add = [&](Size size, int64_t padding, float alpha, float beta, int64_t offset) {
    Matmul problem = gemv_problem(types, layout, size.m, size.k);
    problem.lda += padding;
    problem.alpha = alpha;
    problem.beta = beta;
    problem.offset = offset;
    problems.emplace_back(problem);
  };
  add({128, 256}, 8, 1, 0, 0);
  add({128, 256}, 1, 1, 0, 0);
  add({125, 253}, 3, 1, 0, 0);  // Aligned columns that end inside a 16-byte load.
  add({128, 256}, 0, 1, 0, 1);
  add({96, 160}, 0, -0.5F, 0, 0);
  add({96, 160}, 0, 1, 1, 0);
  add({96, 160}, 0, 0, 2, 0);
  add({37, 5003}, 5, 1.7F, -0.3F, 3);
}

}  // namespace

void add_gemv_quick(Problems& problems) {
  for (const char layout : kLayouts) {
    for (const Types types : {Types::f16_f32, Types::bf16, Types::f32}) {
      for (const int64_t side : {256, 4096})
        problems.emplace_back(gemv_problem(types, layout, side, side));
    }
  }
}

void add_gemv_sweep(Problems& problems) {
  std::vector<int64_t> sides{16, 32, 48, 64, 96, 128, 192, 256};
  for (int64_t side = 512; side <= 25600; side += 512) sides.push_back(side);
  for (const Types types : {Types::f16_f32, Types::f32}) {
    for (const char layout : kLayouts) {
      for (const int64_t side : sides)
        problems.emplace_back(gemv_problem(types, layout, side, side));
    }
  }
}

void add_gemv_llm(Problems& problems) {
  for (const Model& model : {kLlama2_7B, kLlama3_8B, kLlama3_70B, kQwen2_7B}) {
    for (const Projection& layer : model.projections()) {
      problems.emplace_back(gemv_problem(Types::bf16, 't', layer.outputs, layer.inputs));
    }
  }
  for (const Projection& layer : kLlama3_8B.projections())
    problems.emplace_back(gemv_problem(Types::e4m3_bf16, 't', layer.outputs, layer.inputs));
}

void add_gemv_edge(Problems& problems) {
  const std::vector<Size> few{{1, 1}, {17, 15}, {257, 509}};
  const std::vector<Size> more{{1, 1031}, {1031, 1}, {2, 3},     {7, 13},    {15, 17},  {16, 16},
                               {63, 129}, {65, 127}, {3, 65537}, {20011, 3}, {64, 4104}};
  for (const char layout : kLayouts) {
    for (const Types types : kMatmulTypes) {
      if (!has_layout(types, {&layout, 1})) continue;
      for (const Size& size : few)
        problems.emplace_back(gemv_problem(types, layout, size.m, size.k));
      if (at_full_precision(types) != Types::f16 && types != Types::bf16_f32 &&
          types != Types::tf32)
        add_edge_parameters(problems, types, layout);
    }
    // Addressing depends on the width of the inputs alone.
    for (const Types types : {Types::f16_f32, Types::f32}) {
      for (const Size& size : more)
        problems.emplace_back(gemv_problem(types, layout, size.m, size.k));
    }
  }
}

}  // namespace tcbench
