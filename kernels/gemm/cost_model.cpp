#include "kernels/gemm/cost_model.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/gemm/product.h"

// The constants are in microseconds. They were fitted on an H100 to pick well among the measured
// configurations of some 500 problems, nearly all random and none of those from the `random` suite.
// They rank configurations; as predictions of time they are good to about 15%.

namespace tcbench::gemm {
namespace {

constexpr std::array kSplitCounts{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256};

double real(int64_t value) { return static_cast<double>(value); }

/// The longer of two times that overlap, and somewhat more where they are close.
double overlapped(double a, double b) { return std::sqrt(std::hypot(a * a, b * b)); }

double write_time(const Matmul& problem) {
  const bool whole_sectors = problem.column_alignment(problem.c()) >= 32;
  return problem.c().bytes() * 2.99e-7 * (whole_sectors ? 1 : 1.536);
}

double input_bytes(const Matmul& problem) { return problem.a().bytes() + problem.b().bytes(); }

double reduction_time(const Matmul& problem, int splits) {
  return splits == 1 ? 0 : 1.48 + 1.59e-6 * splits * real(problem.m * problem.n);
}

double repacking_time(const Matmul& problem) {
  double bytes = 0;
  for (const MatrixShape& input : {problem.a(), problem.b()}) {
    if (needs_repacking(problem, input)) bytes += input.bytes();
  }
  return bytes == 0 ? 0 : 0.734 + 5.59e-7 * bytes;
}

/// What TMA pays for one line of a tile that straddles sectors or the input's edge.
double line_penalty(const Matmul& problem, const MatrixShape& input) {
  const int64_t ld = needs_repacking(problem, input) ? repacked_ld(input.rows) : input.ld;
  return (ld % 64 != 0 ? 8.17e-5 : 0) + (ld % 16 != 0 ? 9.72e-4 : 0) +
         (input.rows % 64 != 0 ? 2.15e-3 / real(ceil_div(input.rows, 64)) : 0);
}

double step_time(const Matmul& problem, const Tiling& tiling, const SharedLayout& layout,
                 int blocks, bool ring_wraps) {
  // A narrow wgmma waits for shared memory.
  const double products = 1.81e-5 * std::max(tiling.rows, tiling.rows / 2 + 32) * tiling.cols;
  const auto load = [&](const MatrixShape& input, int lines, int64_t extent, int sharers) {
    const double from_l2 = 1.4e-5 * blocks * real(std::min<int64_t>(lines, extent));
    return (from_l2 + lines * line_penalty(problem, input)) / sharers;
  };
  const double loads = 0.025 + load(problem.a(), layout.a_lines, problem.m, tiling.cluster_n) +
                       load(problem.b(), layout.b_lines, problem.n, tiling.cluster_m) +
                       (ring_wraps ? 0.0581 / layout.stages : 0);
  return std::hypot(products, loads);
}

double store_time(const Matmul& problem, const Tiling& tiling, int splits) {
  const int size = splits > 1 ? 4 : size_of(problem.output());
  const bool aligned = problem.column_alignment(problem.c()) >= 16 && problem.m * size % 16 == 0;
  const bool by_tma =
      tiling.rows * size % kLineBytes == 0 && (splits > 1 || (aligned && problem.beta == 0));
  const double elements =
      real(std::min<int64_t>(tiling.rows, problem.m) * std::min<int64_t>(tiling.cols, problem.n));
  // Stores that share sectors slow down with the number of columns written at once.
  return 0.316 + elements * (by_tma ? 1.62e-5 * size : tiling.cols > 64 ? 1e-4 : 8.08e-5);
}

}  // namespace

std::vector<Tiling> candidate_tilings(const Matmul& problem, const DeviceInfo& device) {
  std::vector<Tiling> tilings;
  for (const int rows : {32, 64, 128, 192, 256}) {
    for (const int cols : {64, 128}) {
      if ((rows > 32 && rows >= 2 * problem.m) || (cols > 64 && problem.n <= 64)) continue;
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
  const int clusters = launched_clusters(schedule, device, tiling);
  const int64_t waves = ceil_div(schedule.count(), clusters);
  const double step = step_time(problem, tiling, layout, clusters * tiling.cluster(),
                                waves * schedule.steps_per_split > layout.stages);
  const double tile =
      schedule.steps_per_split * step + store_time(problem, tiling, schedule.splits);
  const double memory = input_bytes(problem) * 2.99e-7 + write_time(problem);
  const double start = 0.673 + 2.81e-5 * layout.stage_bytes();
  return start + repacking_time(problem) + overlapped(real(waves) * tile, memory) +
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
    const double blocks = real(ceil_div(per_sm, kUnalignedBlocksPerSm)) * steps * 1.11 +
                          real(per_sm) * (steps * 0.193 + 0.341);
    const double memory = input_bytes(problem) * 3.92e-7 + write_time(problem);
    const double time =
        2.08 + overlapped(blocks, memory) + reduction_time(problem, schedule.splits);
    if (time < cheapest.microseconds) cheapest = {splits, time};
  }
  return cheapest;
}

}  // namespace tcbench::gemm
