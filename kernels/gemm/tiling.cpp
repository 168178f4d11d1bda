#include "kernels/gemm/tiling.h"

#include <algorithm>

#include "kernels/gemm/product.h"

namespace tcbench::gemm_kernels {
namespace {

constexpr int kBandRows = 2048;  // About the side of the square that one wave covers.

/// One band makes the writes to C run in order.
int band_tiles(const Matmul& problem, int rows) {
  return problem.k <= kSmallDepth ? INT32_MAX : std::max(kBandRows / rows, 1);
}

}  // namespace

PipelinedTile pipelined_tile(const DeviceInfo& device) {
  const PipelinedTile largest{PipelinedTile::most_rows(device.arch)};
  return largest.shared_bytes() <= device.shared_bytes_per_block ? largest : PipelinedTile{128};
}

Schedule tile_schedule(const Matmul& problem, const TileShape& tile, int splits) {
  return {ceil_div(problem.m, tile.rows), ceil_div(problem.n, tile.cols),
          band_tiles(problem, tile.rows), ceil_div(problem.k, tile.depth), splits};
}

int64_t steps_of(const Matmul& problem) {
  return ceil_div(
      as_read(problem, inputs_of(problem)[0]).depth * size_of(element_as_read(problem.types)),
      kLineBytes);
}

Schedule filling_schedule(const Matmul& problem, const TileShape& tile, int wanted_blocks) {
  const int64_t splits = std::min<int64_t>(wanted_blocks / tile_schedule(problem, tile).count(),
                                           problem.k / (4 * int64_t{tile.depth}));
  return tile_schedule(problem, tile, static_cast<int>(std::max<int64_t>(splits, 1)));
}

SharedLayout shared_layout(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling) {
  SharedLayout layout{};
  // A thin input is not padded to the tile. wgmma reads on into whatever follows it, which only
  // spoils sums that are never stored.
  const auto lines = [](int tile, int64_t extent, bool along_k, int64_t sharers) {
    return static_cast<int>(
        round_up(std::min<int64_t>(tile, extent), along_k ? 8 * sharers : kPanelLines));
  };
  const auto [a, b] = inputs_of(problem);
  layout.a_lines = lines(tiling.rows, problem.m, as_read(problem, a).along_k, tiling.cluster_n);
  layout.b_lines = lines(tiling.cols, problem.n, as_read(problem, b).along_k, tiling.cluster_m);

  const Schedule schedule = cluster_schedule(problem, tiling);
  const int clusters = launched_clusters(schedule, device, tiling);
  const int64_t steps = ceil_div(schedule.count(), clusters) * schedule.steps_per_split;
  const auto fixed_bytes = [&](int buffers) {
    return SharedLayout::kBarrierBytes + tiling.cols / 16 * buffers * 2048;
  };
  // Around 100 KB of A in flight saturate memory; more only lets the blocks drift apart.
  const int64_t wanted = std::min<int64_t>(
      steps, layout.b_lines <= 16 && layout.a_lines >= 64 ? 10 : SharedLayout::kMostStages);
  const auto stages_with = [&](int buffers) {
    return static_cast<int>(std::min(
        (device.shared_bytes_per_block - fixed_bytes(buffers)) / layout.stage_bytes(), wanted));
  };
  const bool stores_come_first = schedule.steps_per_split <= kSmallDepth / kStepDepth ||
                                 (schedule.steps_per_split <= 32 && stages_with(4) >= 6);
  const bool stages_are_short = stages_with(2) < std::min<int64_t>(wanted, 4);
  layout.store_buffers = stores_come_first ? 4 : stages_are_short ? 1 : 2;
  layout.stages = stages_with(layout.store_buffers);
  layout.bytes = fixed_bytes(layout.store_buffers) + layout.stages * layout.stage_bytes();

  // Blocks that are set up early take whatever room there is. If two fit an SM, some SMs get two of
  // the same call and others none.
  if (2 * clusters * tiling.cluster() > device.sm_count) {
    layout.bytes =
        std::max(layout.bytes, static_cast<int>(round_up(device.shared_bytes_per_block / 2, 1024)));
  }
  return layout;
}

Schedule cluster_schedule(const Matmul& problem, const Tiling& tiling) {
  const int rows = tiling.rows * tiling.cluster_m, cols = tiling.cols * tiling.cluster_n;
  return {ceil_div(problem.m, rows),
          ceil_div(problem.n, cols),
          band_tiles(problem, rows),
          steps_of(problem),
          tiling.splits,
          steps_per_group(problem.types)};
}

bool queues_tiles(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling) {
  return steps_of(problem) <= kSmallDepth / kStepDepth && tiling.cluster() == 1 &&
         tiling.splits == 1 && tiling.rows * tiling.cols >= 128 * 128 &&
         cluster_schedule(problem, tiling).count() >= 6 * device.sm_count;
}

int launched_clusters(const Schedule& schedule, const DeviceInfo& device, const Tiling& tiling) {
  const int64_t waves = ceil_div(schedule.count(), device.resident_clusters(tiling.cluster()));
  return static_cast<int>(ceil_div(schedule.count(), waves));
}

}  // namespace tcbench::gemm_kernels
