#include <cmath>
#include <random>

#include "benchmarks/suites/generators.h"

namespace tcbench {
namespace {

/// Square images and filters.
struct Layer {
  int64_t channels, side, filters, filter_side, pad = 0, stride = 1;

  Conv problem(Types types, Layout layout, int64_t batch) const {
    return {types,       layout,      batch, channels, side,   side,  filters,
            filter_side, filter_side, pad,   pad,      stride, stride};
  }
};

constexpr std::array<Layer, 2> kLeNet{{{1, 86, 4, 7}, {4, 40, 16, 7}}};

constexpr std::array<Layer, 4> kResNet3x3{
    {{64, 56, 64, 3, 1}, {128, 28, 128, 3, 1}, {256, 14, 256, 3, 1}, {512, 7, 512, 3, 1}}};

/// The stem, the strided 3 x 3 and 1 x 1 layers, and each stage's bottleneck, in and out.
std::vector<Layer> other_resnet50_layers() {
  std::vector<Layer> layers{{3, 224, 64, 7, 3, 2}};
  for (const Layer& stage : kResNet3x3) {
    const int64_t width = stage.channels, side = stage.side;
    if (width > 64) {
      layers.push_back({width, 2 * side, width, 3, 1, 2});
      layers.push_back({2 * width, 2 * side, 4 * width, 1, 0, 2});
    }
    layers.push_back({4 * width, side, width, 1});
    layers.push_back({width, side, 4 * width, 1});
  }
  return layers;
}

class LayerDraw {
 public:
  explicit LayerDraw(uint64_t seed) : generator_(seed) {}

  Conv next(Types types, Layout layout, int multiple) {
    const auto channels = [&] { return round_up(log_uniform(1, 2048), multiple); };
    for (;;) {
      Conv layer{types, layout, log_uniform(1, 256), channels()};
      layer.h = layer.w = log_uniform(7, 224);
      layer.k = channels();
      layer.r = layer.s = one_of({1, 1, 1, 3, 3, 3, 2, 4, 5, 7});
      if (one_of({0, 0, 0, 0, 0, 0, 0, 1}) == 1) {  // As in speech models.
        layer.s = log_uniform(9, 31);
        layer.w = 4 * layer.h + layer.s;
      }
      const int64_t pads = one_of({0, 1, 1});
      layer.pad_h = pads * (layer.r / 2), layer.pad_w = pads * (layer.s / 2);
      layer.stride_h = layer.stride_w = one_of({1, 1, 2});
      if (has_usual_size(layer)) return layer;
    }
  }

 private:
  static bool has_usual_size(const Conv& layer) {
    const auto products =
        static_cast<double>(layer.outputs().count()) * static_cast<double>(layer.depth());
    return products <= 0x1p37 && layer.images().count() + layer.outputs().count() <= 1 << 28;
  }

  // The generator's output is standard; that of the distributions is not.
  int64_t log_uniform(double least, double most) {
    const double uniform = static_cast<double>(generator_() >> 11) * 0x1p-53;
    return std::llround(least * std::pow(most / least, uniform));
  }
  int64_t one_of(std::initializer_list<int64_t> values) {
    return std::data(values)[generator_() % values.size()];
  }

  std::mt19937_64 generator_;
};

}  // namespace

Problems random_layers(int count, uint64_t seed) {
  constexpr std::array kDrawnTypes{Types::f16, Types::bf16, Types::f32};
  LayerDraw draw(seed);
  Problems problems;
  for (int i = 0; i < count; ++i) {
    problems.emplace_back(draw.next(
        kDrawnTypes[i / 4 % 3], i / 2 % 2 == 0 ? Layout::nhwc : Layout::nchw, i % 2 == 0 ? 8 : 1));
  }
  return problems;
}

void add_conv_quick(Problems& problems) {
  problems.emplace_back(Layer{4, 12, 8, 3, 1}.problem(Types::f32, Layout::nchw, 2));
  for (const Types types : {Types::f32, Types::f32_as_f16, Types::f16_acc16})
    problems.emplace_back(kLeNet[1].problem(types, Layout::nchw, 1000));
  problems.emplace_back(kResNet3x3[1].problem(Types::f32, Layout::chwn, 32));
  problems.emplace_back(kResNet3x3[0].problem(Types::f16, Layout::nhwc, 32));
  problems.emplace_back(Layer{16, 56, 16, 3, 1}.problem(Types::f16, Layout::nhwc, 64));
  problems.emplace_back(Layer{256, 28, 64, 1}.problem(Types::f16, Layout::nchw, 32));
  problems.emplace_back(Layer{64, 28, 128, 1, 0, 2}.problem(Types::f32, Layout::nchw, 32));
}

void add_conv_sweep(Problems& problems) {
  for (const Layer& layer : kLeNet) {
    for (const Types types : {Types::f32, Types::f32_as_f16}) {
      for (const int64_t batch : {100, 1000, 5000, 10000})
        problems.emplace_back(layer.problem(types, Layout::nchw, batch));
    }
    problems.emplace_back(layer.problem(Types::f16, Layout::nhwc, 5000));  // cuDNN's best case.
    problems.emplace_back(layer.problem(Types::f16_acc16, Layout::nchw, 5000));
  }
  constexpr std::pair kSingle{Types::f32, Layout::nchw}, kHalf{Types::f16, Layout::nhwc};
  for (const Layer& layer : kResNet3x3) {
    for (const auto& [types, layout] : {kSingle, std::pair{Types::f32, Layout::chwn}, kHalf}) {
      for (const int64_t batch : {32, 64, 96, 128})
        problems.emplace_back(layer.problem(types, layout, batch));
    }
  }
  for (const Layer& layer : other_resnet50_layers()) {
    for (const auto& [types, layout] : {kSingle, kHalf})
      problems.emplace_back(layer.problem(types, layout, 128));
  }
}

void add_conv_edge(Problems& problems) {
  // clang-format off
  const std::vector<Conv> shapes{
      {},
      {.n = 2, .c = 1, .h = 13, .w = 11, .k = 4, .r = 7, .s = 7},  // C * R * S = 49
      {.n = 3, .c = 3, .h = 9, .w = 14, .k = 5, .r = 3, .s = 3, .pad_h = 1, .pad_w = 1},
      {.n = 1, .c = 17, .h = 7, .w = 7, .k = 67, .r = 3, .s = 3},
      {.n = 2, .c = 5, .h = 3, .w = 4, .k = 19, .r = 2, .s = 5, .pad_h = 3, .pad_w = 6},
      {.n = 2, .c = 3, .h = 17, .w = 12, .k = 8, .r = 7, .s = 4, .pad_h = 3, .stride_h = 2, .stride_w = 3},
      {.n = 5, .c = 72, .h = 5, .w = 3, .k = 24, .stride_h = 2, .stride_w = 2},
      {.n = 2, .c = 9, .h = 11, .w = 8, .k = 10, .s = 3, .pad_w = 1, .stride_h = 3, .stride_w = 2},  // Rows are passed over
      {.n = 3, .c = 19, .h = 4, .w = 10, .k = 21},
      {.n = 1, .c = 40, .h = 6, .w = 9, .k = 16, .r = 3, .s = 3, .pad_h = 1, .pad_w = 2},
      {.n = 1, .c = 72, .h = 3, .w = 4, .k = 8, .s = 3, .pad_w = 1},  // A second block of channels
      {.n = 2, .c = 3, .h = 21, .w = 33, .k = 24, .r = 10, .s = 10, .stride_h = 10, .stride_w = 10},  // Patches
      {.n = 2, .c = 32, .h = 9, .w = 22, .k = 8, .r = 5, .s = 9, .pad_w = 3, .stride_h = 2, .stride_w = 2},
      {.n = 7, .c = 8, .h = 3, .w = 7, .k = 1, .r = 5, .s = 9, .pad_h = 1, .pad_w = 1},  // One output
  };
  // clang-format on
  for (Conv problem : shapes) {
    for (const Types types : kConvTypes) {
      for (const Layout layout : kConvLayouts) {
        if (layout == Layout::chwn && types != Types::f32) continue;
        if (layout == Layout::nhwc && types == Types::f16_acc16) continue;
        problem.types = types;
        problem.layout = layout;
        problems.emplace_back(problem);
      }
    }
  }
}

}  // namespace tcbench
