#include "tuner/draw.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "utils/problem/tensors.h"

namespace tcbench::tuner {

double Draw::uniform() { return static_cast<double>(generator_() >> 11) * 0x1p-53; }

int64_t Draw::size(double least, double most, int64_t multiple) {
  return round_up(std::llround(least * std::pow(most / least, uniform())), multiple);
}

int64_t Draw::power_of_two(double least, double most) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(size(least, 2 * most - 1))));
}

int64_t Draw::features() {
  return size(600, uniform() < 0.3 ? 32000 : 10000, one_of({128, 256, 512, 1024, 1024}));
}

int64_t Draw::tokens() {
  if (uniform() < 0.25) return power_of_two(2, 4096);
  return size(uniform() < 0.25 ? 2 : 32, 5000, one_of({1, 8}));
}

Matmul Draw::batched() {
  const Types types = one_of(
      {Types::bf16, Types::bf16, Types::bf16, Types::f16, Types::f16, Types::f32, Types::tf32});
  const int64_t multiple = one_of({1, 8, 8, 64}), head = one_of({32, 64, 64, 80, 128, 128, 256});
  const int64_t keys = size(48, 8192, multiple),
                queries =
                    uniform() < 0.3 ? size(1, 32, 1) : std::min(keys, size(64, 8192, multiple));
  const double kind = uniform(), most = one_of({64., 400., 2500.});
  const auto side = [&] { return size(3, most, std::min<int64_t>(multiple, 8)); };
  const std::array sides{side(), uniform() < 0.15 ? 1 : side(), side()};
  const char* const layout = one_of({"nn", "nt", "tn", "tt"});
  // Attention's two products, or any.
  Matmul problem = kind < 0.22   ? gemm_problem(types, "tn", keys, queries, head)
                   : kind < 0.44 ? gemm_problem(types, "nn", head, queries, keys)
                                 : gemm_problem(types, layout, sides[0], sides[1], sides[2]);
  const double item_bytes = bytes_of(problem);
  problem.batch = std::max<int64_t>(size(5e5 / item_bytes, 4e8 / item_bytes, 1), 2);
  return problem;
}

Matmul Draw::quantised() {
  const Types types =
      one_of({Types::w4_f16, Types::w4_f16, Types::w4_bf16, Types::mxfp4_bf16,
              Types::e4m3_block_bf16, Types::e4m3_block_bf16, Types::e4m3_row_bf16});
  const double kind = uniform();
  // Gate and up projections, and vocabularies, are wider than any other layer.
  const bool is_wide = kind < 0.5 && uniform() < 0.3;
  const int64_t m = is_wide ? size(11000, 130000, 256) : features(),
                k = is_wide ? size(2048, 8192, 512) : size(512, 16384, 128);
  const int64_t n = kind < 0.15 ? 1 : kind < 0.5 ? size(2, 32) : size(24, 4096, one_of({1, 16}));
  Matmul problem = gemm_problem(types, "tn", m, n, k);
  if (has_zero_points(types)) problem.group_size = one_of({128, 128, 128, 128, 128, 64, 32});
  if (uniform() > 0.15 || !has_experts(types)) return problem;
  problem.m = size(512, 4096, 128);
  problem.experts =
      std::clamp<int64_t>(power_of_two(8, 128), 2, (int64_t{1} << 29) / (problem.m * k));
  problem.n = size(4, 32 * static_cast<double>(problem.experts));
  problem.routing = Routing::skewed;
  return problem.packed();
}

Matmul Draw::plain() {
  struct Size {
    int64_t m, n, k;
  };
  const auto product = [](Types types, const char* layout, const Size& sides) {
    return gemm_problem(types, has_layout(types, layout) ? layout : "tn", sides.m, sides.n,
                        sides.k);
  };
  const Types half = one_of({Types::bf16, Types::f16}), single = one_of({Types::f32, Types::tf32});
  const Types other = one_of({half, half, Types::f16_f32, Types::f16_f32, single});
  const char* const layout = one_of({"nn", "nt", "tn", "tt"});
  const char* const usual = one_of({"nn", "tn"});
  const int64_t multiple = one_of({1, 8});
  double left = uniform();
  const auto with_share = [&](double share) { return (left -= share) < 0; };

  if (with_share(0.32)) return product(half, "tn", {features(), tokens(), features()});
  if (with_share(0.09)) return product(Types::e4m3_bf16, "tn", {features(), tokens(), features()});
  if (with_share(0.09)) {  // A training step: forward, the inputs' gradient, and the weights'.
    const Size layer{size(600, 8192, 256), size(1500, 16384, one_of({8, 64, 1024})),
                     size(600, 8192, 256)};
    return uniform() < 0.66 ? product(half, usual, layer)
                            : product(half, "nt", {layer.m, layer.k, layer.n});
  }
  if (with_share(0.06)) {
    const Types types = one_of({other, other, other, other, Types::e4m3_bf16, Types::f16_acc16});
    const int64_t side = power_of_two(256, 8192);
    return product(types, usual,
                   uniform() < 0.3 ? Size{side, side, side}
                                   : Size{power_of_two(16, 8192), power_of_two(16, 8192),
                                          power_of_two(16, 8192)});
  }
  if (with_share(0.05))
    return product(other, usual, {size(1500, 14000, 8), size(1500, 14000, 8), size(8, 256, 4)});
  if (with_share(0.025))
    return product(other, layout,
                   {size(8, 600, multiple), size(8, 600, multiple), size(8000, 500000, 8)});
  if (with_share(0.11)) {
    const int64_t thin = size(2, 128, one_of({1, 4, 8})), wide = size(200, 1e6, 8);
    const int64_t depth =
        size(1, std::min(16384., 4e7 / static_cast<double>(wide)), one_of({1, 8, 32}));
    return product(one_of({Types::f32, Types::f32, Types::f32, single, half}),
                   uniform() < 0.7 ? usual : layout,
                   uniform() < 0.5 ? Size{thin, wide, depth} : Size{wide, thin, depth});
  }
  const Types types = with_share(0.07)   ? single
                      : with_share(0.02) ? one_of({other, Types::e4m3_bf16, Types::f16_acc16})
                                         : half;
  return product(types, layout,
                 {size(14, 17000, multiple), size(14, 17000, multiple), size(14, 17000, multiple)});
}

Matmul Draw::next() {
  while (true) {
    Matmul problem = uniform() < 0.13 ? batched() : plain();
    if (problem.batch == 1 && problem.trans_a && problem.m % 2 == 0 && uniform() < 0.12) {
      problem.epilogue = one_of({Fusion::bias, Fusion::bias_gelu, Fusion::swiglu});
      problem = problem.packed();
    }
    const double flops_per_microsecond =
        problem.types == Types::f32 ? 1.2e8 : 1.5e9 / size_of(problem.input());
    const double microseconds =
        std::max(flops_of(problem) / flops_per_microsecond, bytes_of(problem) / 3e6);
    if (microseconds < 2000 && uniform() * microseconds < 150) return problem;
  }
}

Conv Draw::any_layer() {
  Conv layer{one_of({Types::f16, Types::bf16, Types::f32}), one_of({Layout::nchw, Layout::nhwc})};
  if (uniform() < 0.05) layer.types = Types::f32_as_f16;
  if (layer.types == Types::f32 && uniform() < 0.1) layer.layout = Layout::chwn;
  layer.n = size(1, 256);
  layer.h = layer.w = size(7, uniform() < 0.1 ? 1024 : 224);
  layer.r = layer.s = one_of({1, 1, 1, 3, 3, 3, 2, 4, 5, 7});
  layer.stride_h = layer.stride_w = one_of({1, 1, 2});
  const double kind = uniform();
  if (kind < 0.25) {
    const int64_t multiple = one_of({16, 32, 64, 64, 64});
    layer.c = size(16, 1024, multiple);
    layer.k = uniform() < 0.5 ? layer.c : size(16, 2048, multiple);
    layer.n = uniform() < 0.6 ? size(16, 256, 8) : layer.n;
    layer.r = layer.s = one_of({1, 3, 3});
    layer.stride_h = layer.stride_w = one_of({1, 1, 1, 2});
  } else if (kind < 0.37) {
    layer.c = one_of({1, 1, 2, 3, 3, 4, 6, 8});
    layer.k = size(2, 128, one_of({1, 4, 16}));
    layer.n = size(8, 8000);
    layer.r = layer.s = one_of({3, 5, 7, 7, 11, 14});
    layer.stride_h = layer.stride_w =
        layer.r > 7 ? one_of<int64_t>({4, layer.r}) : one_of({1, 1, 2});
  } else {
    const int64_t multiple = one_of({1, 8});
    layer.c = size(1, 2048, multiple), layer.k = size(1, 2048, multiple);
    if (uniform() < 0.13) layer.s = size(9, 31), layer.w = size(2, 8) * layer.h + layer.s;
  }
  if (uniform() < 0.65) layer.pad_h = layer.r / 2, layer.pad_w = layer.s / 2;
  return layer;
}

Conv Draw::layer() {
  while (true) {
    const Conv layer = any_layer();
    if (layer.r > layer.h) continue;
    const double flops_per_microsecond = layer.types == Types::f32 ? 7e7 : 4e8;
    const double microseconds =
        std::max(flops_of(layer) / flops_per_microsecond, bytes_of(layer) / 2e6);
    if (microseconds < 1000 && uniform() * microseconds < 100) return layer;
  }
}

}  // namespace tcbench::tuner
