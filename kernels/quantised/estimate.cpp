#include "kernels/quantised/estimate.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "kernels/pipeline/stream_k.h"
#include "kernels/quantised/fragments.h"

namespace tcbench::quantised_kernels {
namespace {

double real(int64_t count) { return static_cast<double>(count); }

/// Limits that are close to each other add up somewhat.
double together(std::initializer_list<double> limits) {
  double sum = 0;
  for (const double limit : limits) sum += limit * limit * limit * limit;
  return std::sqrt(std::sqrt(sum));
}

class Estimator {
 public:
  Estimator(const Matmul& problem, const DeviceInfo& device, const Costs& costs)
      : problem_(problem),
        device_(device),
        costs_(costs),
        kind_(std::min(static_cast<int>(problem.types) - static_cast<int>(Types::w4_f16), 3)),
        experts_(std::min(problem.a().items, problem.n)),
        tokens_(ceil_div(problem.n, experts_)),
        memory_(costs.memory_kilobyte * real(experts_) * real(problem.m) * real(problem.k) *
                (has_4_bits(problem.types) ? 0.53e-3 : 1e-3)) {}

  double operator()(const Slab& slab) const {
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
        costs_.strip[kind_] + (problem_.group_size < kChunkDepth ? costs_.small_groups : 0);
    const double chunk =
        slab.rows / real(kStripRows) * (strip + costs_.strip_by_block * slab.tokens / 8) +
        (costs_.token_block + costs_.token_copy * real(std::min<int64_t>(slab.tokens, tokens_)) /
                                  slab.tokens / slab.team) *
            slab.tokens / 8 +
        (slab.team > 1 ? costs_.meeting : 0);
    const double warps = real(on_sm * block_warps), waves = real(ceil_div(on_sm, resident));
    const double outputs = real(slab.rows * std::min<int64_t>(slab.tokens, tokens_));
    const double instructions =
        warps * (real(turns) * chunk + costs_.warp + costs_.slab_output * outputs / 32) *
        (1 + costs_.few_warps / real(resident * block_warps));
    return costs_.slab_start + costs_.wave * waves +
           (slab.splits > 1 ? costs_.slab_cluster + costs_.slab_split * slab.splits * waves : 0) +
           together(
               {memory_, instructions,
                costs_.slab_kilobyte * warps * real(turns) * team_bytes / slab.team / stages * 1e-3,
                costs_.round_trip * waves * std::max(real(turns) / stages, 1.)});
  }

  double operator()(const Tiling& tiling) const {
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
      summing = (costs_.handover + costs_.handover_row * rows) *
                std::sqrt(real(ceil_div(schedule.steps, share)));
    } else if (tiling.splits > 1) {
      summing = costs_.in_cluster + costs_.in_cluster_row * rows * tiling.cols / 128 +
                costs_.in_cluster_split * tiling.splits;
    }
    const bool is_lone = tiling.cols == kConsumerCols;
    const double lines =
        rows / tiling.cluster() + tiling.cols / (has_4_bits(problem_.types) ? 4. : 1.);
    const double step =
        together({costs_.step[kind_] * (is_lone ? costs_.lone_step : 1),
                  (tiling.transposed ? costs_.step_row[kind_] : costs_.plain_fp8_row) * rows *
                      (is_lone ? costs_.lone_consumer : 1),
                  costs_.step_kilobyte * lines * kLineBytes * 1e-3});
    const double stores =
        tiles * (costs_.tile + costs_.tile_row * rows + (has_experts ? costs_.expert_tile : 0));
    return costs_.tile_start + summing + (tiling.cluster() > 1 ? costs_.pair : 0) +
           together({memory_, steps * step + stores});
  }

 private:
  /// Experts seldom have equal shares, so half of a tile is left over for each.
  int64_t tiles_down(int tokens) const {
    if (experts_ == 1) return ceil_div(problem_.n, tokens);
    return std::max(experts_, problem_.n / tokens + experts_ / 2);
  }

  const Matmul& problem_;
  const DeviceInfo& device_;
  const Costs& costs_;
  int kind_;
  int64_t experts_, tokens_;  ///< Those that have tokens, and the mean share of each.
  double memory_;
};

}  // namespace

const Costs& fitted_costs() {
  // A file with too few or too many costs does not compile.
  static constexpr auto costs = std::bit_cast<Costs>(std::array{
#include "kernels/quantised/costs.inc"
  });
  return costs;
}

double estimate(const Matmul& problem, const DeviceInfo& device, const Way& way,
                const Costs& costs) {
  return std::visit(Estimator(problem, device, costs), way) * 1e-3;
}

}  // namespace tcbench::quantised_kernels
