#include "kernels/conv/implicit_tiling.h"

#include <algorithm>
#include <cmath>

namespace tcbench::conv_kernels {
using pipeline::Schedule;
using pipeline::Tiling;

Schedule filling_schedule(const Conv& problem, const gemm_kernels::TileShape& tile,
                          int wanted_blocks) {
  const int64_t down = ceil_div(problem.pixels(), tile.rows),
                across = ceil_div(problem.k, tile.cols);
  const int64_t steps = ceil_div(problem.depth(), tile.depth);
  const int64_t splits = std::min(wanted_blocks / (down * across), steps / 4);
  // With a band of 1, all filters meet a pixel while its window is in L2.
  return {down, across, 1, steps, static_cast<int>(std::max<int64_t>(splits, 1))};
}

Schedule mma_schedule(const Conv& read, const DeviceInfo& device) {
  return filling_schedule(read, kMmaTile, kMmaBlocksPerSm * device.sm_count);
}

bool tma_can_store(const Conv& problem) {
  return problem.layout == Layout::nhwc && problem.k % 8 == 0 &&
         size_of(info(problem.types).output) == 2;
}

bool tma_can_gather(const Conv& read) {
  return std::max({read.r, read.s, read.pad_h, read.pad_w}) <= 127 &&
         std::max(read.stride_h, read.stride_w) <= 8;
}

ChannelSteps::ChannelSteps(const Packing& packing) : by_width(packing.read.s) {
  const Conv& read = packing.read;
  const int all = static_cast<int>(ceil_div(read.c, pipeline::kStepDepth));
  if (packing.problem.types == Types::f32) {
    tails = all % kPieces;
    tail_depth = tails > 0 ? pipeline::kStepDepth : 0;
  } else {
    const int64_t left_over = read.c % pipeline::kStepDepth;
    tail_depth = left_over <= 32 ? static_cast<int>(round_up(left_over, 16)) : 0;
    tails = tail_depth > 0 ? 1 : 0;
  }
  blocks = all - tails;
  whole = static_cast<int>(blocks * read.r * read.s);
}

Schedule cluster_schedule(const Packing& packing, const Tiling& tiling) {
  const Conv &problem = packing.problem, &read = packing.read;
  return {ceil_div(problem.pixels(), tiling.rows),
          ceil_div(problem.k, int64_t{tiling.cols} * tiling.cluster_n),
          1,
          ceil_div(read.c, pipeline::kStepDepth) * read.r * read.s,
          tiling.splits,
          gemm_kernels::steps_per_group(problem.types)};
}

int steps_per_turn(const Packing& packing, const DeviceInfo& device, const Tiling& tiling) {
  const Conv& read = packing.read;
  const int64_t pixels = std::min(
      read.pixels(), ceil_div(device.sm_count, ceil_div(read.k, tiling.cols)) * tiling.rows);
  const bool stays = 2 * pixels * read.stride_h * read.stride_w * read.c <= device.l2_bytes / 3;
  const int all = std::max(ChannelSteps(packing).blocks, 1);
  const bool rereads = read.r > read.stride_h || read.s > read.stride_w;
  return stays || !rereads ? all
                           : std::min(all, gemm_kernels::steps_per_group(packing.problem.types));
}

pipeline::SharedLayout shared_layout(const DeviceInfo& device, const Tiling& tiling) {
  pipeline::SharedLayout layout{};
  layout.a_lines = tiling.rows;
  layout.b_lines = tiling.cols;
  layout.store_buffers = 2;
  const int fixed = layout.fixed_bytes(tiling, layout.store_buffers);
  layout.stages = static_cast<int>(device.shared_bytes_per_block - fixed) / layout.stage_bytes();
  layout.bytes = fixed + layout.stages * layout.stage_bytes();
  return layout;
}

std::vector<Tiling> candidate_tilings(const Packing& packing, const DeviceInfo& device) {
  const Conv& problem = packing.problem;
  std::vector<Tiling> tilings;
  for (const int rows : {64, 128, 192, 256}) {
    for (const int cols : {64, 128, pipeline::kWideTileCols}) {
      if (cols == pipeline::kWideTileCols &&
          (problem.types == Types::f32 || rows > kMostWideRows || rows < 128))
        continue;
      if (problem.types == Types::f32 && rows > gemm_kernels::tile_range(Types::f32).most) continue;
      if (rows - 64 >= problem.pixels() || cols - 64 >= problem.k) continue;
      // Blocks may share their windows. Sharing the filters only made them wait for each other.
      for (int cluster = 1; cluster <= (problem.k > cols ? 2 : 1); ++cluster) {
        for (const int splits : {1, 2, 3, 4, 6, 9, 18, 36}) {
          const Tiling tiling{rows, cols, 1, cluster, splits};
          const Schedule schedule = cluster_schedule(packing, tiling);
          if (splits > 1 &&
              (schedule.steps_per_split < 2 ||
               int64_t{schedule.tiles_m} * schedule.tiles_n * tiling.cluster() * splits >
                   device.sm_count))
            break;
          tilings.push_back(tiling);
        }
      }
    }
  }
  return tilings;
}

/// The terms are those of GEMM's cost model.
TileTimes tile_times(const Packing& packing, const DeviceInfo& device, const Tiling& tiling) {
  const Conv& problem = packing.problem;
  const Schedule schedule = cluster_schedule(packing, tiling);
  const int blocks = launched_clusters(schedule.count(), device, tiling) * tiling.cluster(),
            tile = tiling.rows * tiling.cols;
  const double from_l2 = 1.0 * tiling.rows / tiling.cluster_n + tiling.cols;
  const double loads = 0.03 + 3.3e-4 * (tiling.rows + tiling.cols) + 8e-6 * blocks * from_l2;
  const double products =
      1.32e-5 * tile * (problem.types == Types::f32 ? kPieceProducts / kPieces : 1);
  const Conv& read = packing.read;
  const ChannelSteps steps(packing);
  const double taps =
      static_cast<double>(read.r * read.s) / schedule.steps * schedule.steps_per_split;
  const double depth = steps.tail_depth / 64.;
  // A slice has six products of 16 terms, where a third of a group has eight.
  const double tail_products = (problem.types == Types::f32 ? 0.75 : depth) * products;
  const double filling =
      read.c % (depth > 0 ? 16 : 64) == 0 ? 0 : (depth > 0 ? 5e-4 : 1.3e-3) * tiling.rows;
  return {taps * (steps.blocks * std::hypot(products, loads) + filling +
                  steps.tails * std::hypot(tail_products, (0.4 + 0.6 * depth) * loads)),
          taps * (steps.blocks * products + steps.tails * tail_products),
          0.3 + tile * (tma_can_store(problem) && schedule.splits == 1 ? 4e-5 : 1e-4)};
}

Tiling cheapest_tiling(const Packing& packing, const DeviceInfo& device) {
  const auto outputs = static_cast<double>(packing.problem.outputs().count());
  return std::ranges::min(candidate_tilings(packing, device), {}, [&](const Tiling& tiling) {
    const Schedule schedule = cluster_schedule(packing, tiling);
    const TileTimes tile = tile_times(packing, device, tiling);
    const auto waves =
        static_cast<double>(ceil_div(schedule.count(), device.resident_clusters(tiling.cluster())));
    return waves * (tile.summing + tile.storing) +
           (schedule.splits == 1 ? 0 : 1.8 + 1.6e-6 * schedule.splits * outputs);
  });
}

}  // namespace tcbench::conv_kernels
