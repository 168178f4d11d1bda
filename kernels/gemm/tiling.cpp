#include "kernels/gemm/tiling.h"

#include <algorithm>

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
  return {ceil_div(problem.m, tile.rows),
          ceil_div(problem.n, tile.cols) + problem.experts,
          band_tiles(problem, tile.rows),
          ceil_div(problem.k, tile.depth),
          splits,
          1,
          problem.batch};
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

std::pair<int, Schedule> simt_schedule(const Matmul& problem, const DeviceInfo& device) {
  const bool large =
      problem.experts == 0 && std::min(problem.m, problem.n) > 64 &&
      ceil_div(problem.m, 128) * ceil_div(problem.n, 128) * problem.batch >= device.sm_count;
  const int tile = large ? 128 : 64;
  return {tile,
          filling_schedule(problem, {tile, tile, kSimtDepth}, (large ? 1 : 4) * device.sm_count)};
}

bool loads_a_to_registers(const Matmul& problem, const Tiling& tiling) {
  return problem.types == Types::tf32 && tiling.transposed && !problem.trans_a &&
         !needs_repacking(problem, problem.a());
}

Refusal ping_pong_refusal(const Matmul& problem) {
  const auto unless = [](bool holds, const char* text) { return holds ? Refusal() : text; };
  if (size_of(problem.input()) != 2 || problem.types == Types::f16_acc16)
    return "takes 16-bit inputs with fp32 sums only";
  if (problem.beta != 0) return "takes beta = 0 only";
  // Threads store it, too slowly to hide behind a few steps.
  if (problem.output() == Element::f32) {
    return unless(problem.epilogue == Fusion::none && problem.k > kSmallDepth,
                  "takes an fp32 C only with K above 256 and no epilogue");
  }
  if (problem.epilogue == Fusion::swiglu) {
    return unless(
        gates(problem, kPingPongTile),
        "takes swiglu only with A transposed, C aligned, and an M from 192 that 16 divides");
  }
  if (has_relu(problem.epilogue)) return "takes no relu";
  return unless(has_aligned_output(problem), "takes a C of whole, aligned 16-byte packets only");
}

bool is_bound_by_writes(const Matmul& problem) {
  return problem.output() == Element::f32 && problem.m * problem.n >= 1 << 25 &&
         problem.beta == 0 && problem.ldc % 16 == 0 && has_aligned_output(problem) &&
         steps_of(problem) <= kSmallDepth / kStepDepth;
}

Refusal transposing_refusal(const Matmul& problem) {
  if (std::min(problem.m, problem.n) < 1024 || !is_bound_by_writes(problem)) return std::nullopt;
  return "takes no product whose work is to write a large fp32 C";
}

RowRange row_range(const Matmul& problem, const Tiling& tiling) {
  const TileRange range =
      loads_a_to_registers(problem, tiling) ? kRegisterTileRange : tile_range(problem.types);
  const bool along_k =
      size_of(problem.input()) != 2 || (tiling.transposed ? !problem.trans_b : problem.trans_a);
  const int step = std::max(range.step, along_k ? 0 : kRowsStepAcrossK);
  if (tiling.ping_pong) return {kLeastPingPongRows, step, kMostPingPongRows};
  if (tiling.cols == kWideTileCols) return {kLeastWideRows, step, range.most_wide};
  return {step, step, range.most,
          problem.types == Types::e4m3_bf16 ? kMostWholeFp8Rows : range.most};
}

std::array<Input, 2> tiled_inputs(const Matmul& problem, const Tiling& tiling) {
  auto [a, b] = inputs_of(problem);
  if (!loads_a_to_registers(problem, tiling)) a = as_read(problem, a);
  b = as_read(problem, b);
  return tiling.transposed ? std::array{b, a} : std::array{a, b};
}

SharedLayout shared_layout(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling) {
  SharedLayout layout{};
  const auto [a, b] = tiled_inputs(problem, tiling);
  layout.a_lines = lines_in_stage(a, tiling.rows, tiling.cluster_n);
  layout.b_lines = lines_in_stage(b, tiling.cols, tiling.cluster_m);

  const Schedule schedule = cluster_schedule(problem, tiling);
  const int clusters = launched_clusters(schedule.count(), device, tiling);
  const int64_t steps = ceil_div(schedule.count(), clusters) * schedule.steps_per_split;
  const auto fixed_bytes = [&](int buffers) { return SharedLayout::fixed_bytes(tiling, buffers); };
  // Around 100 KB of A in flight saturate memory; more only lets the blocks drift apart.
  const int64_t wanted =
      std::min<int64_t>(steps, layout.b_lines <= 16 && layout.a_lines >= 64
                                   ? 10
                                   : SharedLayout::most_stages(schedule.steps_per_split));
  const auto stages_with = [&](int buffers) {
    return static_cast<int>(std::min(
        (device.shared_bytes_per_block - fixed_bytes(buffers)) / layout.stage_bytes(), wanted));
  };
  const bool stores_come_first = schedule.steps_per_split <= kSmallDepth / kStepDepth ||
                                 (schedule.steps_per_split <= 32 && stages_with(4) >= 6);
  const bool stages_are_short = stages_with(2) < std::min(stages_with(1), 6);
  const bool sums_in_cluster = workspace_splits(tiling, schedule) < schedule.splits;
  const bool stores_columns = !tiling.transposed && tiling.rows > kMostRowsByElement &&
                              size_of(problem.output()) == 2 && !has_aligned_output(problem);
  layout.store_buffers = sums_in_cluster                       ? 1
                         : stores_come_first                   ? 4
                         : stages_are_short && !stores_columns ? 1
                                                               : 2;
  // Buffers that a block's only tile would not fill are better spent on stages.
  if (schedule.count() <= clusters && !stores_columns) {
    const int size = tiling.splits > 1 ? sizeof(float) : size_of(problem.output());
    while (layout.store_buffers / 2 * kLineBytes >= tiling.rows * size) layout.store_buffers /= 2;
  }
  layout.stages = stages_with(layout.store_buffers);
  layout.bytes = fixed_bytes(layout.store_buffers) + layout.stages * layout.stage_bytes();
  if (sums_in_cluster) {
    const int staged = 4 * staged_pitch(tiling) * (tiling.transposed ? tiling.rows : tiling.cols);
    layout.bytes = std::max(layout.bytes, staged + SharedLayout::kBarrierBytes);
  }

  // Blocks that are set up early take whatever room there is. If two fit an SM, some SMs get two of
  // the same call and others none.
  if (2 * clusters * tiling.cluster() > device.sm_count) {
    layout.bytes =
        std::max(layout.bytes, static_cast<int>(round_up(device.shared_bytes_per_block / 2, 1024)));
  }
  return layout;
}

int producer_warps(const Matmul& problem, const Tiling& tiling, const SharedLayout& layout) {
  const auto [a, b] = tiled_inputs(problem, tiling);
  const int panel_lines = kLineBytes / size_of(element_as_read(problem.types));
  const int boxes = (a.along_k ? 1 : layout.a_lines / panel_lines) +
                    (b.along_k ? 1 : layout.b_lines / panel_lines);
  // Both times are in lines that an SM could receive meanwhile.
  const int starting = 216 + 20 * boxes,
            finishing = std::min(layout.a_lines + layout.b_lines, tiling.rows + tiling.cols);
  return finishing < starting && layout.stages > 1 ? 2 : 1;
}

Schedule cluster_schedule(const Matmul& problem, const Tiling& tiling) {
  const int rows = tiling.rows * tiling.cluster_m, cols = tiling.cols * tiling.cluster_n;
  return {ceil_div(tiling.transposed ? problem.n : problem.m, rows),
          ceil_div(tiling.transposed ? problem.m : problem.n, cols),
          tiling.transposed ? kBandRows / rows : band_tiles(problem, rows),
          steps_of(problem),
          tiling.splits,
          steps_per_group(problem.types),
          problem.batch};
}

}  // namespace tcbench::gemm_kernels
