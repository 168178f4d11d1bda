#include "kernels/gemm/cost_model.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/gemm/product.h"

// The constants are in microseconds. They were fitted on an H100 to pick well among the measured
// configurations of some 500 problems: the headline ones, and random ones other than the `random`
// suite's. They serve to rank; as predictions of time they are rough.

namespace tcbench::gemm {
namespace {

constexpr std::array kSplitCounts{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256};

double real(int64_t value) { return static_cast<double>(value); }

/// The longer of two times that overlap, and somewhat more where they are close.
double overlapped(double a, double b) { return std::sqrt(std::hypot(a * a, b * b)); }

constexpr double kPerDramByte = 3.15e-7;

double write_time(const Matmul& problem) {
  const bool whole_sectors = problem.column_alignment(problem.c()) >= 32;
  return problem.c().bytes() * kPerDramByte * (whole_sectors ? 1 : 1.479);
}

double input_bytes(const Matmul& problem) { return problem.a().bytes() + problem.b().bytes(); }

double reduction_time(const Matmul& problem, int splits) {
  return splits == 1 ? 0 : 1.82 + 1.63e-6 * splits * real(problem.m * problem.n);
}

double repacking_time(const Matmul& problem) {
  double bytes = 0;
  for (const MatrixShape& input : {problem.a(), problem.b()}) {
    if (needs_repacking(problem, input)) bytes += input.bytes();
  }
  return bytes == 0 ? 0 : 0.868 + 5.39e-7 * bytes;
}

/// What TMA pays for one line of a tile that straddles sectors or the input's edge.
double line_penalty(const Matmul& problem, const MatrixShape& input) {
  const bool repacked = needs_repacking(problem, input);
  const int64_t ld = repacked ? repacked_ld(input.rows) : input.ld,
                length = repacked ? ld : input.rows;
  return (ld % 64 != 0 ? 4.46e-5 : 0) + (ld % 16 != 0 ? 9.98e-4 : 0) +
         (length % 64 != 0 ? 2.54e-3 / real(ceil_div(length, 64)) : 0);
}

double step_time(const Matmul& problem, const Tiling& tiling, const SharedLayout& layout,
                 int blocks) {
  const double products = 1.32e-5 * (tiling.rows + 0.25) * tiling.cols;
  const auto load = [&](const MatrixShape& input, int lines, int64_t extent, int sharers) {
    const double from_l2 = 8.03e-6 * blocks * real(std::min<int64_t>(lines, extent));
    return 3.28e-4 * lines + (from_l2 + lines * line_penalty(problem, input)) / sharers;
  };
  const double loads = 0.0292 + load(problem.a(), layout.a_lines, problem.m, tiling.cluster_n) +
                       load(problem.b(), layout.b_lines, problem.n, tiling.cluster_m);
  return std::hypot(products, loads);
}

double store_time(const Matmul& problem, const Tiling& tiling, int splits) {
  const int size = splits > 1 ? 4 : size_of(problem.output());
  const bool aligned = problem.column_alignment(problem.c()) >= 16 && problem.m * size % 16 == 0;
  const bool by_tma =
      tiling.rows * size % kLineBytes == 0 && (splits > 1 || (aligned && problem.beta == 0));
  const double elements =
      real(std::min<int64_t>(tiling.rows, problem.m) * std::min<int64_t>(tiling.cols, problem.n));
  return 0.31 + elements * (by_tma ? 1.91e-5 * size : 9.97e-5);
}

double memory_time(const Matmul& problem, const DeviceInfo& device, int blocks, int64_t waves) {
  // The blocks of a few long waves end unevenly.
  const double bytes =
      (input_bytes(problem) * kPerDramByte + write_time(problem)) * (waves < 4 ? 1.065 : 1);
  // Half the SMs can stream a thin problem while the next call's blocks get ready on the other
  // half.
  const bool takes_half = 2 * blocks <= device.sm_count && 20 * blocks >= 9 * device.sm_count;
  const bool hides_start = takes_half && waves == 1 && problem.n <= 64 &&
                           input_bytes(problem) > (8 << 20) && input_bytes(problem) < (64 << 20);
  return bytes + (2 * blocks > device.sm_count ? 0.105 : 0) - (hides_start ? 1.5 : 0);
}

}  // namespace

std::vector<Tiling> candidate_tilings(const Matmul& problem, const DeviceInfo& device) {
  std::vector<Tiling> tilings;
  for (int rows = kTileRowsStep; rows <= kMostTileRows; rows += kTileRowsStep) {
    for (const int cols : {64, 128}) {
      if (rows - kTileRowsStep >= problem.m || (cols > 64 && problem.n <= 64)) continue;
      for (const auto& [cluster_m, cluster_n] : {std::pair{1, 1}, {2, 1}, {1, 2}}) {
        if ((cluster_m > 1 && problem.m <= rows) || (cluster_n > 1 && problem.n <= cols)) continue;
        for (const int splits : kSplitCounts) {
          const Tiling tiling{rows, cols, cluster_m, cluster_n, splits};
          const Schedule schedule = cluster_schedule(problem, tiling);
          const int64_t blocks =
              int64_t{schedule.tiles_m} * schedule.tiles_n * tiling.cluster() * splits;
          if (splits > 1 && (schedule.steps_per_split < 2 || blocks > 3 * int64_t{device.sm_count}))
            break;
          tilings.push_back(tiling);
        }
      }
    }
  }
  return tilings;
}

double predicted_microseconds(const Matmul& problem, const DeviceInfo& device,
                              const Tiling& tiling) {
  const Schedule schedule = cluster_schedule(problem, tiling);
  const SharedLayout layout = shared_layout(problem, device, tiling);
  const int clusters = launched_clusters(schedule, device, tiling),
            blocks = clusters * tiling.cluster();
  const int64_t waves = ceil_div(schedule.count(), clusters);
  const double tile = schedule.steps_per_split * step_time(problem, tiling, layout, blocks) +
                      store_time(problem, tiling, schedule.splits);
  const double start = 0.628 + 2.35e-5 * layout.stage_bytes();
  // From a queue, the smaller the tiles, the closer their stores keep to C's order.
  const bool streams = problem.output() == Element::f32 && problem.k <= 128 && tiling.rows == 128;
  const double balance = !queues_tiles(problem, device, tiling) ? 1 : streams ? 0.85 : 0.95;
  return start + repacking_time(problem) +
         balance * overlapped(real(waves) * tile, memory_time(problem, device, blocks, waves)) +
         reduction_time(problem, schedule.splits);
}

std::optional<Tiling> cheapest_tiling(const Matmul& problem, const DeviceInfo& device,
                                      const std::function<bool(const Tiling&)>& allowed) {
  std::optional<Tiling> cheapest;
  double least = INFINITY;
  for (const Tiling& tiling : candidate_tilings(problem, device)) {
    if (allowed && !allowed(tiling)) continue;
    const double time = predicted_microseconds(problem, device, tiling);
    if (time < least) std::tie(cheapest, least) = std::pair(tiling, time);
  }
  return cheapest;
}

UnalignedChoice cheapest_unaligned(const Matmul& problem, const DeviceInfo& device) {
  UnalignedChoice cheapest{1, INFINITY};
  for (const int splits : kSplitCounts) {
    const Schedule schedule = tile_schedule(problem, kUnalignedTile, splits);
    const int64_t per_sm = ceil_div(schedule.count(), device.sm_count);
    if (splits > 1 && per_sm > 4 * int64_t{kUnalignedBlocksPerSm}) break;
    // A step's latency is paid once a wave, its instructions once a block.
    const double steps = schedule.steps_per_split;
    const double blocks = real(ceil_div(per_sm, kUnalignedBlocksPerSm)) * steps * 1.12 +
                          real(per_sm) * (steps * 0.24 + 0.397);
    const double memory = input_bytes(problem) * 4.77e-7 + write_time(problem);
    const double time =
        1.97 + overlapped(blocks, memory) + reduction_time(problem, schedule.splits);
    if (time < cheapest.microseconds) cheapest = {splits, time};
  }
  return cheapest;
}

}  // namespace tcbench::gemm
