#include "kernels/quantised/estimate.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/pipeline/stream_k.h"
#include "kernels/quantised/fragments.h"

namespace tcbench::quantised_kernels {
namespace {

/// An H100's, in nanoseconds. Those with four entries are for w4_f16, w4_bf16, MXFP4 and fp8.
struct Costs {
  double memory_kilobyte = 0.377;  ///< For the whole card.
  // The streaming kernel.
  double slab_start = 1330, wave = 976, slab_cluster = 533, slab_split = 118, round_trip = 908;
  double warp = 22.1, slab_output = 2.8, token_block = 14.1, strip_by_block = 2.1,
         slab_kilobyte = 9.35;
  std::array<double, 4> strip{9.63, 13.3, 17.4, 25.4};
  double small_groups = 5.21;
  double few_warps = 4.02;  ///< So many more would hide each other's latencies.
  // The pipeline.
  double tile_start = 1870, tile = 402, tile_row = 8.35, step_kilobyte = 7.97, pair = 207,
         expert_tile = 8;
  std::array<double, 4> step{215, 233, 261, 200}, step_row{2.24, 2.21, 2.16, 3.52};
  double plain_fp8_row = 2.91;                      ///< In a tile that is not transposed.
  double lone_consumer = 0.573, lone_step = 0.699;  ///< Their shares of `step_row` and `step`.
  double in_cluster = 1040, in_cluster_row = 10.2, in_cluster_split = 125, handover = 1760,
         handover_row = 8.85;
  double token_copy = 16.7, meeting = 6.62;  ///< In the streaming kernel.
};
constexpr Costs kCosts;

double real(int64_t count) { return static_cast<double>(count); }

/// Limits that are close to each other add up somewhat.
double together(std::initializer_list<double> limits) {
  double sum = 0;
  for (const double limit : limits) sum += limit * limit * limit * limit;
  return std::sqrt(std::sqrt(sum));
}

class Estimator {
 public:
  Estimator(const Matmul& problem, const DeviceInfo& device)
      : problem_(problem),
        device_(device),
        kind_(std::min(static_cast<int>(problem.types) - static_cast<int>(Types::w4_f16), 3)),
        experts_(std::min(problem.a().items, problem.n)),
        tokens_(ceil_div(problem.n, experts_)),
        memory_(kCosts.memory_kilobyte * real(experts_) * real(problem.m) * real(problem.k) *
                (has_4_bits(problem.types) ? 0.53e-3 : 1e-3)) {}

  Estimate operator()(const Slab& slab) const {
    const int64_t blocks = ceil_div(problem_.m, int64_t{slab.rows} * slab.team) *
                           tiles_down(slab.tokens) * slab.splits;
    // Large clusters leave some SMs out.
    const int64_t on_sm = ceil_div(blocks / slab.splits, device_.resident_clusters(slab.splits));
    const int stages = stages_for(slab.rows), team_bytes = streaming_shared_bytes(problem_, slab);
    const int block_warps = slab.warps * slab.team;
    const int by_registers = (slab.rows * slab.tokens == 128 ? 32
                              : slab.rows <= 32              ? 20
                                                             : 12) /
                             block_warps;
    const int64_t resident = std::clamp<int64_t>(
        std::min<int64_t>(device_.shared_bytes_per_block / (int64_t{team_bytes} * slab.warps),
                          by_registers),
        1, on_sm);
    const int64_t turns =
        ceil_div(ceil_div(problem_.k, kChunkDepth), int64_t{slab.warps} * slab.splits);

    const double strip =
        kCosts.strip[kind_] + (problem_.group_size < kChunkDepth ? kCosts.small_groups : 0);
    const double chunk =
        slab.rows / real(kStripRows) * (strip + kCosts.strip_by_block * slab.tokens / 8) +
        (kCosts.token_block + kCosts.token_copy * real(std::min<int64_t>(slab.tokens, tokens_)) /
                                  slab.tokens / slab.team) *
            slab.tokens / 8 +
        (slab.team > 1 ? kCosts.meeting : 0);
    const double warps = real(on_sm * block_warps), waves = real(ceil_div(on_sm, resident));
    const double outputs = real(slab.rows * std::min<int64_t>(slab.tokens, tokens_));
    const double instructions =
        warps * (real(turns) * chunk + kCosts.warp + kCosts.slab_output * outputs / 32) *
        (1 + kCosts.few_warps / real(resident * block_warps));
    const double summing =
        slab.splits > 1 ? kCosts.slab_cluster + kCosts.slab_split * slab.splits * waves : 0;
    const double loading =
        kCosts.slab_kilobyte * warps * real(turns) * team_bytes / slab.team / stages * 1e-3;
    const double waiting = kCosts.round_trip * waves * std::max(real(turns) / stages, 1.);
    return {kCosts.slab_start + kCosts.wave * waves + summing +
                together({memory_, instructions, loading, waiting}),
            memory_,
            instructions,
            loading,
            waiting,
            summing,
            real(blocks) / device_.sm_count,
            waves,
            real(resident * block_warps),
            real(turns)};
  }

  Estimate operator()(const Tiling& tiling) const {
    const bool has_experts = problem_.experts > 0;
    const Schedule schedule = schedule_of(problem_, tiling);
    const int64_t down = has_experts ? tiles_down(tiling.rows) : schedule.tiles_m;
    const double rows =
        has_experts ? real(problem_.n) / real(down) + kTokensStep / 2. : tiling.rows;
    const int64_t count = down * schedule.tiles_n;
    const int resident = device_.resident_clusters(tiling.cluster());

    double tiles =
        has_experts ? std::max(real(count) / resident + 0.5, 1.) : real(ceil_div(count, resident));
    double steps = tiles * schedule.steps_per_split, summing = 0;
    if (tiling.summing == Summing::stream_k) {
      const int64_t share = StreamK::share_of(count % resident, schedule.steps, resident);
      steps = real(count / resident * schedule.steps + share);
      summing = (kCosts.handover + kCosts.handover_row * rows) *
                std::sqrt(real(ceil_div(schedule.steps, share)));
    } else if (tiling.splits > 1) {
      summing = kCosts.in_cluster + kCosts.in_cluster_row * rows * tiling.cols / 128 +
                kCosts.in_cluster_split * tiling.splits;
    }
    const bool is_lone = tiling.cols == kConsumerCols;
    const double lines =
        rows / tiling.cluster() + tiling.cols / (has_4_bits(problem_.types) ? 4. : 1.);
    const double waiting = steps * kCosts.step[kind_] * (is_lone ? kCosts.lone_step : 1);
    const double multiplying = steps * rows * (is_lone ? kCosts.lone_consumer : 1) *
                               (tiling.transposed ? kCosts.step_row[kind_] : kCosts.plain_fp8_row);
    const double loading = steps * kCosts.step_kilobyte * lines * kLineBytes * 1e-3;
    const double stores =
        tiles * (kCosts.tile + kCosts.tile_row * rows + (has_experts ? kCosts.expert_tile : 0));
    return {kCosts.tile_start + summing + (tiling.cluster() > 1 ? kCosts.pair : 0) +
                together({memory_, together({waiting, multiplying, loading}) + stores}),
            memory_,
            multiplying,
            loading,
            waiting,
            summing,
            real(count * tiling.cluster() * tiling.splits) / device_.sm_count,
            tiles,
            real(tiling.cols / kWarpCols),
            steps / tiles};
  }

 private:
  /// Experts seldom have equal shares, so half of a tile is left over for each.
  int64_t tiles_down(int tokens) const {
    if (experts_ == 1) return ceil_div(problem_.n, tokens);
    return std::max(experts_, problem_.n / tokens + experts_ / 2);
  }

  const Matmul& problem_;
  const DeviceInfo& device_;
  int kind_;
  int64_t experts_, tokens_;  ///< Those that have tokens, and the mean share of each.
  double memory_;
};

}  // namespace

Estimate estimate(const Matmul& problem, const DeviceInfo& device, const Way& way) {
  Estimate guess = std::visit(Estimator(problem, device), way);
  for (double* const nanoseconds : {&guess.total, &guess.memory, &guess.multiplying, &guess.loading,
                                    &guess.waiting, &guess.summing})
    *nanoseconds *= 1e-3;
  return guess;
}

}  // namespace tcbench::quantised_kernels
