#include "kernels/gemm/cost_model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "kernels/gemm/product.h"

// The constants are in microseconds. They were fitted on an H100 to pick well among the measured
// configurations of some 2700 16-bit problems: those of `headline`, `sweep` and `llm`, and random
// ones other than the `random` suite's. They serve to rank; as predictions of time they are rough.

namespace tcbench::gemm_kernels {
namespace {

constexpr std::array kSplitCounts{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256};

constexpr std::array<std::pair<int, int>, 6> kClusterShapes{
    {{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {1, 4}}};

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
  for (const Input& input : inputs_of(problem)) {
    if (as_read(problem, input).padded)
      bytes += real(input.extent * input.depth * size_of(problem.input()));
  }
  return bytes == 0 ? 0 : 0.868 + 5.39e-7 * bytes * (problem.types == Types::f32 ? 1.75 : 1);
}

/// An input's lines as TMA reads them, in bytes.
struct Lines {
  int64_t pitch, length;

  Lines(const Matmul& problem, const Input& stored) {
    const Input input = as_read(problem, stored);
    const int size = size_of(element_as_read(problem.types));
    pitch = input.ld * size;
    length = input.padded ? pitch : input.length() * size;
  }

  bool are_whole() const { return (pitch | length) % kLineBytes == 0; }
  /// What TMA pays for one line of a tile that straddles sectors or the input's edge.
  double penalty() const {
    return (pitch % 32 != 0 ? 6.47e-4 : 0) +
           (length % kLineBytes != 0 ? 2.3e-3 / real(ceil_div(length, kLineBytes)) : 0);
  }
};

/// One short wave of middling blocks reads whole lines so much in step that a cluster saves it
/// nothing. With more steps, the blocks drift apart.
bool reads_in_step(const Matmul& problem, const Tiling& tiling, const SharedLayout& layout,
                   int64_t waves) {
  const auto [a, b] = inputs_of(problem);
  return waves == 1 && tiling.splits == 1 && steps_of(problem) <= 16 && problem.n > 64 &&
         layout.has_middling_steps() && repacking_time(problem) == 0 &&
         Lines(problem, a).are_whole() && Lines(problem, b).are_whole();
}

/// Whether reading a large B from DRAM sets the pace of a product that is not thin.
bool streams_b(const Matmul& problem) {
  return problem.m > 64 && problem.n >= 4 * problem.m && problem.b().bytes() >= (4 << 20);
}

/// One step's products.
double product_time(const Matmul& problem, const Tiling& tiling) {
  // A lone consumer cannot keep the tensor cores busy on a tall tile.
  const double tall = tiling.rows > 128 ? 1.142 : tiling.rows == 128 && problem.trans_a ? 1.206 : 1;
  const double lone = tiling.cols == 64 && problem.n > 64 ? tall : 1;
  return 1.6e-5 * tiling.rows * tiling.cols * (tiling.cols == kWideTileCols ? 1.06 : lone) *
         (problem.types == Types::f32 ? kPieceProducts / kPieces : 1);
}

/// One step's loads.
double load_time(const Matmul& problem, const Tiling& tiling, const Schedule& schedule,
                 const SharedLayout& layout, int blocks, int64_t waves) {
  const auto load = [&](const Input& input, int tile, int count, int sharers) {
    const Lines lines(problem, input);
    // Requests for one line queue up, and a line that straddles two of L2's takes two requests.
    const double readers =
        real(blocks) / sharers / schedule.splits / real(ceil_div(input.extent, tile));
    const double from_l2 = (3.98e-6 * blocks + 7.95e-5 * std::log2(std::max(readers, 1.0))) *
                           real(std::min<int64_t>(count, input.extent)) *
                           (lines.pitch % kLineBytes != 0 ? 1.595 : 1);
    return 1.76e-4 * count + (from_l2 + count * lines.penalty()) / sharers;
  };
  // A cluster's blocks wait least for each other where they share A, or else a B that streams.
  const int waiters = streams_b(problem) ? tiling.cluster_n : tiling.cluster_m;
  const double waiting =
      (waiters > 1 && problem.n > 64 ? 0.0195 : 0) +
      (tiling.cluster() > 1 && reads_in_step(problem, tiling, layout, waves) ? 0.0829 : 0);
  const double latency =
      layout.stages < schedule.steps_per_split * waves ? 0.131 / layout.stages : 0;
  const auto [a, b] = inputs_of(problem);
  return 0.0356 + waiting + latency + load(a, tiling.rows, layout.a_lines, tiling.cluster_n) +
         load(b, tiling.cols, layout.b_lines, tiling.cluster_m);
}

double store_time(const Matmul& problem, const Tiling& tiling, int splits) {
  const int size = splits > 1 ? 4 : size_of(problem.output());
  const bool aligned = problem.column_alignment(problem.c()) >= 16 && problem.m * size % 16 == 0;
  const bool by_tma =
      tiling.rows * size % kLineBytes == 0 && (splits > 1 || (aligned && problem.beta == 0));
  const double elements =
      real(std::min<int64_t>(tiling.rows, problem.m) * std::min<int64_t>(tiling.cols, problem.n));
  return 0.422 + elements * (by_tma ? 1.25e-5 * size : 9.21e-5);
}

double memory_time(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                   const Schedule& schedule, int blocks, int64_t waves) {
  // Clusters that read the same data at about the same time fetch much of it from DRAM again.
  const auto read_time = [](const MatrixShape& input, int readers) {
    return 2.67e-7 * input.bytes() * (2.75 - 1.75 * std::pow(readers, -0.327));
  };
  // Stores by element fill sectors in parts, which merge less often the more columns are open.
  const bool scatters = problem.column_alignment(problem.c()) < 16 && tiling.cols > 64;
  const double traffic = read_time(problem.a(), schedule.tiles_n) +
                         read_time(problem.b(), schedule.tiles_m) +
                         write_time(problem) * (scatters ? 1.34 : 0.93);
  // The blocks of a few long waves end unevenly.
  const double uneven = waves < 4 ? 0.148 : problem.n <= 64 ? 0.397 / real(waves) : 0;
  // Half the SMs can stream a thin problem while the next call's blocks get ready on the other
  // half.
  const bool takes_half = 2 * blocks <= device.sm_count && 20 * blocks >= 9 * device.sm_count;
  const bool hides_start = takes_half && waves == 1 && problem.n <= 64 &&
                           input_bytes(problem) > (8 << 20) && input_bytes(problem) < (64 << 20);
  return traffic * (1 + uneven) - (hides_start ? 1.21 : 0);
}

bool suits_cluster(const Matmul& problem, const Tiling& tiling) {
  // More than half of its blocks must have work.
  if (ceil_div(problem.m, tiling.rows) <= tiling.cluster_m / 2 ||
      ceil_div(problem.n, tiling.cols) <= tiling.cluster_n / 2)
    return false;
  // Four blocks leave SMs idle, which pays only where L2 sets the pace, and not DRAM.
  return tiling.cluster() <= 2 ||
         (std::min(problem.m, problem.n) > 64 && size_of(problem.input()) == 2);
}

}  // namespace

std::vector<Tiling> candidate_tilings(const Matmul& problem, const DeviceInfo& device) {
  std::vector<Tiling> tilings;
  for (int rows = kTileRowsStep, smaller = 0; rows <= kMostTileRows; rows += kTileRowsStep) {
    if (!has_tile_rows(problem.types, rows)) continue;
    if (std::exchange(smaller, rows) >= problem.m) break;
    for (const int cols : {64, 128, kWideTileCols}) {
      if (!has_tile(problem.types, rows, cols) || problem.n <= cols - 64) continue;
      if (cols == kWideTileCols && problem.k <= kSmallDepth) continue;
      for (const auto& [cluster_m, cluster_n] : kClusterShapes) {
        if (!suits_cluster(problem, {rows, cols, cluster_m, cluster_n})) continue;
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
  const double step =
      std::max(std::hypot(product_time(problem, tiling),
                          load_time(problem, tiling, schedule, layout, blocks, waves)),
               0.0622);
  const double tile =
      schedule.steps_per_split * step + store_time(problem, tiling, schedule.splits);
  const double start = 0.451 + 3.28e-5 * layout.stage_bytes() + (tiling.cluster() > 2 ? 0.2 : 0);
  const double partial_sums =
      schedule.splits > 1 ? 1.17e-6 * schedule.splits * real(problem.m * problem.n) - 0.1 : 0;
  // From a queue, the smaller the tiles, the closer their stores keep to C's order.
  const bool streams = problem.output() == Element::f32 && problem.k <= 128 && tiling.rows == 128;
  const double balance = !queues_tiles(problem, device, tiling) ? 1 : streams ? 0.85 : 0.95;
  return start + repacking_time(problem) +
         balance * overlapped(real(waves) * tile,
                              memory_time(problem, device, tiling, schedule, blocks, waves)) +
         partial_sums + reduction_time(problem, schedule.splits);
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

double simt_microseconds(const Matmul& problem, const DeviceInfo& device) {
  const Schedule schedule = filling_schedule(problem, {64, 64, 8}, 4 * device.sm_count);
  const double per_sm = real(ceil_div(schedule.count(), device.sm_count)),
               steps = schedule.steps_per_split;
  const double blocks =
      std::max(std::ceil(per_sm / 4) * steps * 0.8, per_sm * (steps * 0.27 + 0.6));
  return 3.5 + overlapped(blocks, input_bytes(problem) * 4.77e-7 + write_time(problem)) +
         reduction_time(problem, schedule.splits);
}

}  // namespace tcbench::gemm_kernels
