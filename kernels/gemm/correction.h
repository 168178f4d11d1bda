#pragma once

// What the first estimate misses on a real card: L2's habits, latencies, the power cap. A small
// network learns it, as log2(time / estimate), from the tuner's measurements. Its inputs are the
// estimate's terms and the kind of choice; it never sees a table of shapes.

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/gemm/estimate.h"

namespace tcbench::gemm_kernels {

inline constexpr int kTraitCount = 58;
using Traits = std::array<float, kTraitCount>;

/// Each is of the order of 1.
Traits traits_of(const Estimator& estimator, const Choice& choice, const Estimate& estimate);

template <int Inputs, int Outputs>
struct Layer {
  using Values = std::array<float, Outputs>;
  std::array<Values, Inputs> weights;
  Values biases;

  /// For one choice, as the tuner needs it. With `rectifies`, negative outputs become 0.
  Values operator()(const std::array<float, Inputs>& inputs, bool rectifies = true) const {
    Values outputs = biases;
    for (int i = 0; i < Inputs; ++i) {
      const float input = inputs[i];
      if (Inputs == kTraitCount && input == 0) continue;  // Most flags are, predictably.
#pragma GCC unroll 8
      for (int j = 0; j < Outputs; ++j) outputs[j] += input * weights[i][j];
    }
    for (float& output : outputs) output = rectifies ? std::max(output, 0.F) : output;
    return outputs;
  }
};

struct Correction {
  static constexpr int kFirstWidth = 32, kSecondWidth = 16;
  Layer<kTraitCount, kFirstWidth> first;
  Layer<kFirstWidth, kSecondWidth> second;
  Layer<kSecondWidth, 1> last;

  /// For each choice, the time over its estimate.
  std::vector<float> factors(std::span<const Traits> choices) const;
};

/// The one in kernels/gemm/cards that was fitted on this model of card, or else the H100's.
const Correction& correction_for(const DeviceInfo& device);

/// The H100's name.
std::string_view default_card();

}  // namespace tcbench::gemm_kernels
