#include "kernels/gemm/correction.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tcbench::gemm_kernels {
namespace {

struct Card {
  std::string_view name;
  std::array<float, sizeof(Correction) / sizeof(float)> parameters;
};

struct FittedCard {
  std::string_view name;
  Correction correction;

  constexpr FittedCard(const Card& card)  // NOLINT(google-explicit-constructor)
      : name(card.name), correction(std::bit_cast<Correction>(card.parameters)) {}
};

// The H100 comes first.
constexpr FittedCard kCards[] = {
// NOLINT(modernize-avoid-c-arrays)
#include "cards.inc"
};

/// Close to log2(value) / 4, and much quicker: a float's bits are its logarithm, piecewise linear.
float order(float value) {
  return static_cast<float>(std::bit_cast<int32_t>(value) - std::bit_cast<int32_t>(1.F)) * 0x1p-25F;
}

float flag(bool value) { return value ? 1 : 0; }

/// Stores are fastest where C's columns start at L2's lines, and nearly so at their halves.
float aligned_share(int64_t pitch) {
  return pitch % kLineBytes == 0 ? 1 : pitch % 64 == 0 ? 0.7F : 0;
}

constexpr std::size_t kTogether = 8;
/// One number of each of so many choices.
using Together [[gnu::vector_size(kTogether * sizeof(float))]] = float;

/// `Layer::operator()` for several choices, with the same sums in the same order.
template <int Inputs, int Outputs>
void feed(const Layer<Inputs, Outputs>& layer,
          const std::array<Together, std::size_t{Inputs}>& inputs,
          std::array<Together, std::size_t{Outputs}>& outputs, bool rectifies = true) {
  std::array<int, Inputs> used{};  // Most flags are 0 in all the choices.
  int used_count = 0;
  for (int i = 0; i < Inputs; ++i) {
    const auto [a, b, c, d] = std::bit_cast<std::array<uint64_t, 4>>(inputs[i]);
    used[used_count] = i;
    used_count += (a | b | c | d) != 0 ? 1 : 0;
  }
  constexpr int kInRegisters = std::min(Outputs, 8);
  for (int first = 0; first < Outputs; first += kInRegisters) {
    std::array<Together, kInRegisters> sums{};
    for (int j = 0; j < kInRegisters; ++j) sums[j] = layer.biases[first + j] - Together{};
    for (const int i : std::span(used).first(used_count)) {
#pragma GCC unroll 8
      for (int j = 0; j < kInRegisters; ++j) sums[j] += inputs[i] * layer.weights[i][first + j];
    }
    for (int j = 0; j < kInRegisters; ++j)
      outputs[first + j] = rectifies ? (sums[j] < 0 ? 0 : sums[j]) : sums[j];
  }
}

}  // namespace

Traits traits_of(const Estimator& estimator, const Choice& choice, const Estimate& estimate) {
  const Matmul& problem = estimator.problem;
  const Tiling& tiling = choice.tiling;
  const auto& [a, b] = estimator.sides(choice);
  const auto rows = static_cast<float>(tiling.rows), cols = static_cast<float>(tiling.cols);
  const auto a_extent = static_cast<float>(a.input.extent),
             b_extent = static_cast<float>(b.input.extent);
  const bool is_pipeline = choice.path == Path::wgmma;
  const float per_total = 1 / estimate.total, per_step = 1 / estimate.step;
  const float occupied = estimate.blocks / static_cast<float>(estimator.device.sm_count);
  // Past these sizes nothing changes but the time, and few measurements reach there.
  const auto capped = [](float value, float most) { return order(std::min(value, most)); };
  const auto tiles = static_cast<int64_t>(estimate.tiles_m * estimate.tiles_n) * problem.batch;
  return {capped(estimate.total, 2048) - 1,
          2 / estimate.total,
          estimate.busy * per_total,
          estimator.memory * per_total,
          estimate.copying * per_total,
          estimate.adding * per_total,
          estimate.waves * estimate.storing * per_total,
          estimate.multiplying * per_step,
          estimate.receiving * per_step,
          estimate.serving * per_step,
          capped(estimate.steps, 512) - 1,
          capped(estimate.waves, 64),
          1 / estimate.waves,
          std::min(occupied, 4.F),
          flag(occupied <= 0.5F),
          capped(estimate.tiles_m, 256),
          capped(estimate.tiles_n, 256),
          1 / estimate.tiles_m,
          1 / estimate.tiles_n,
          a_extent / (estimate.tiles_m * rows * static_cast<float>(tiling.cluster_m)),
          b_extent / (estimate.tiles_n * cols * static_cast<float>(tiling.cluster_n)),
          capped(a_extent, 16384) - 2,
          capped(b_extent, 16384) - 2,
          std::min(rows / 128, 2.F),
          std::min(cols / 128, 2.F),
          std::min(estimate.lines / 256, 2.F),
          flag(is_pipeline && tiling.rows <= tile_range(problem.types).most_small),
          flag(tiling.rows % 64 == 0),
          flag(tiling.transposed),
          2 * order(static_cast<float>(tiling.cluster_m)),
          2 * order(static_cast<float>(tiling.cluster_n)),
          order(static_cast<float>(tiling.splits)),
          flag(tiling.summing == Summing::in_cluster),
          flag(tiling.summing == Summing::stream_k),
          flag(is_pipeline && queues_tiles(estimator.steps, tiles, estimator.device, tiling)),
          flag(a.input.along_k),
          flag(b.input.along_k),
          a.requests - 1,
          b.requests - 1,
          flag(estimator.tma_can_store),
          aligned_share(problem.ldc * size_of(problem.output())),
          flag(problem.output() == Element::f32),
          flag(problem.k * size_of(problem.input()) % kLineBytes != 0) / estimate.steps,
          flag(problem.types == Types::f32),
          flag(problem.types == Types::tf32),
          flag(problem.types == Types::e4m3_bf16),
          flag(choice.path == Path::simt),
          flag(choice.path == Path::simt_direct),
          flag(choice.path == Path::simt_thin),
          flag(choice.path == Path::simt_dots),
          flag(choice.path == Path::mma_unaligned),
          flag(choice.path == Path::mma_skinny),
          flag(choice.path == Path::mma_small),
          capped(static_cast<float>(problem.batch), 256),
          flag(problem.epilogue != Fusion::none && !has_partials(problem, choice)),
          flag(defers_epilogue(problem, choice)),
          flag(tiling.ping_pong),
          flag(choice.path == Path::mma_shifted)};
}

// Twice as fast with AVX2. With no fused multiply-add, every CPU makes the same choice.
#if defined(__x86_64__) && !defined(__clang__)  // Clang cannot combine the two.
[[gnu::target_clones("avx2", "default"), gnu::flatten]]
#endif
static void evaluate(const Correction& network, std::span<const Traits> choices, float* results) {
  std::array<Together, kTraitCount> traits;
  for (std::size_t lane = 0; lane < kTogether; ++lane) {
    const Traits& own = choices[std::min(lane, choices.size() - 1)];
    for (int i = 0; i < kTraitCount; ++i) traits[i][lane] = own[i];
  }
  std::array<Together, Correction::kFirstWidth> first;
  std::array<Together, Correction::kSecondWidth> second;
  std::array<Together, 1> last;
  feed(network.first, traits, first);
  feed(network.second, first, second);
  feed(network.last, second, last, false);
  for (std::size_t lane = 0; lane < choices.size(); ++lane) results[lane] = last[0][lane];
}

std::vector<float> Correction::factors(std::span<const Traits> choices) const {
  std::vector<float> factors(choices.size());
  for (std::size_t done = 0; done < choices.size(); done += kTogether)
    evaluate(*this, choices.subspan(done, std::min(kTogether, choices.size() - done)),
             &factors[done]);
  for (float& factor : factors) factor = std::exp2(factor);
  return factors;
}

std::string_view default_card() { return kCards[0].name; }

const Correction& correction_for(const DeviceInfo& device) {
  for (const FittedCard& card : kCards) {
    if (card.name == device.name) return card.correction;
  }
  return kCards[0].correction;
}

}  // namespace tcbench::gemm_kernels
