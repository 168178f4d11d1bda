#include "kernels/gemm/candidates.h"

#include <bit>

#include "kernels/best.h"
#include "kernels/gemm/rungs.h"
#include "kernels/gemm/shifted_tiles.h"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

constexpr int kMostClusterBlocks = 8;

/// `wanted`, or fewer so that no split is empty.
int filled_splits(int64_t steps, int64_t wanted) {
  return static_cast<int>(ceil_div(steps, ceil_div(steps, std::max<int64_t>(wanted, 1))));
}

/// `count` tiles leave the card, or its last wave, partly idle.
void add_shared_k(const Estimator& estimator, Tiling tile, int count, std::vector<Choice>& tiles) {
  const DeviceInfo& device = estimator.device;
  const int64_t groups = estimator.steps / steps_per_group(estimator.problem.types);
  const auto add = [&](int64_t splits, Summing summing) {
    tile.splits = filled_splits(groups, std::min(splits, std::max<int64_t>(groups / 2, 1)));
    tile.summing = summing;
    if ((tile.splits > 1 || summing == Summing::stream_k) &&
        (tiles.empty() || tiles.back().tiling != tile))
      tiles.push_back({Path::wgmma, tile});
  };
  const int room = device.sm_count / count;
  if (tile.rows * tile.cols >= 96 * 128 && room < 4 && count % device.sm_count != 0 &&
      groups >= 8 && groups < (1 << 20))
    add(1, Summing::stream_k);
  if (room < 2) {
    if (groups >= 8 && 2 * count <= 3 * device.sm_count)
      add(std::max(2 * device.sm_count / count, 2), Summing::second_kernel);
    return;
  }
  add(room, Summing::second_kernel);
  add(room / 2, Summing::second_kernel);
  if (loads_a_to_registers(estimator.problem, tile)) return;  // Its sums lie in another order.
  int offered = 0;
  for (const int splits : {8, 6, 4, 3, 2}) {
    if (splits <= groups / 2 && count <= device.resident_clusters(splits) && offered++ < 2)
      add(splits, Summing::in_cluster);
  }
}

/// How a number of tiles fills the card.
struct Filling {
  int64_t waves, waves_in_quads;
  int64_t room;  ///< How often all of them would fit.

  bool operator==(const Filling&) const = default;
};

Filling filling_of(int64_t count, const DeviceInfo& device) {
  return {ceil_div(count, device.sm_count),
          ceil_div(count, int64_t{4} * device.resident_clusters(4)),
          device.sm_count / std::max<int64_t>(count, 1)};
}

void add_tiles(const Estimator& estimator, Tiling tile, std::vector<Choice>& tiles) {
  const Matmul& problem = estimator.problem;
  RowRange range = row_range(problem, tile);
  // Smaller tiles keep the writes in order.
  if (!tile.transposed && tile.cols > kConsumerCols && is_bound_by_writes(problem))
    range.most = std::min(range.most, 160);
  const auto extent = static_cast<int>(tile.transposed ? problem.n : problem.m);
  const int64_t across = ceil_div(tile.transposed ? problem.m : problem.n, tile.cols);
  int narrower_down = 0;
  Filling narrower_filling{};
  for (tile.rows = range.least; tile.rows <= range.most && narrower_down != 1;
       tile.rows = range.after(tile.rows)) {
    const int down = (extent + tile.rows - 1) / tile.rows;
    const int64_t count = down * across * problem.batch;
    // A wider tile that covers no more is of use only where it makes whole 128-byte lines.
    if (std::exchange(narrower_down, down) == down && tile.rows % 64 != 0) continue;
    // Small tiles serve only to fill the card.
    const Filling filling = filling_of(count, estimator.device);
    const int64_t waves = filling.waves;
    if (down > 1 && tile.rows < std::min<int64_t>(24 * (waves - 1), range.most / 2)) continue;
    // Of the tiles that fill the card alike, the narrowest is nearly always the fastest.
    const bool is_round = tile.rows % 32 == 0;
    const bool leads = std::exchange(narrower_filling, filling) != filling || is_round || down == 1;
    // With one tile a block, the second consumer would idle.
    if (leads && (!tile.ping_pong || waves > 1)) tiles.push_back({Path::wgmma, tile});
    if (tile.ping_pong) continue;
    if (waves <= 32 && (filling.room >= 2 ? leads : is_round || down <= 8))
      add_shared_k(estimator, tile, static_cast<int>(count), tiles);
  }
}

/// Adds the choice with the splits that fill the card's `blocks_per_sm`, and with fewer.
void add_splits(const Estimator& estimator, Choice choice, int blocks_per_sm,
                std::vector<Choice>& choices) {
  const Matmul& problem = estimator.problem;
  const int64_t count = ceil_div(problem.m, choice.tiling.rows) *
                        ceil_div(problem.n, choice.tiling.cols) * problem.batch;
  const int64_t steps = ceil_div(problem.k, step_depth(problem, choice));
  const int64_t most = std::min(int64_t{blocks_per_sm} * estimator.device.sm_count / count, steps);
  choices.push_back(choice);
  for (const int64_t wanted : {most / 4, most / 2, most}) {
    choice.tiling.splits = filled_splits(steps, wanted);
    if (choice != choices.back()) choices.push_back(choice);
  }
}

void add_thin_f32(const Estimator& estimator, std::vector<Choice>& choices) {
  const Matmul& problem = estimator.problem;
  const int64_t thinnest = std::min(problem.m, problem.n);
  if (thinnest > 128 || outputs_of(problem) > int64_t{1} << 32) return;
  const int thin = std::clamp(static_cast<int>(std::bit_ceil<uint64_t>(thinnest)), 4, 64);
  const auto tile = [&](int short_side, int long_side) {
    return problem.m < problem.n ? Tiling{short_side, long_side} : Tiling{long_side, short_side};
  };
  const int longest = std::min(4096 / thin, 256);
  for (const int side : {longest, longest / 2})
    add_splits(estimator, {Path::simt_thin, tile(thin, side)}, 4, choices);
  if (const int side = power_of_two_within(2 * std::max(problem.m, problem.n) - 1, 16, 256);
      problem.batch > 1 && side < longest / 2)
    choices.push_back({Path::simt_thin, tile(thin, side)});
  if (thin == 64) add_splits(estimator, {Path::simt_thin, tile(16, 128)}, 4, choices);
  if (!problem.trans_a || problem.trans_b || thinnest > 64 || problem.k < 64 || problem.k > 1 << 30)
    return;
  for (int side = std::min(thin, 4 * kDotsWarps); side >= std::max(thin / 4, 4); side /= 2)
    add_splits(estimator, {Path::simt_dots, tile(side, 4)}, 3, choices);
}

/// Reading by element limits it to a fraction of the tensor cores' rate, so the product must be
/// small or thin.
void add_shifted(const Estimator& estimator, std::vector<Choice>& choices) {
  const Matmul& problem = estimator.problem;
  const auto [thin, wide] = std::minmax(problem.m, problem.n);
  if (!fits_shifted_indices(problem) || (thin > 128 && thin * wide > (1 << 28) / problem.k)) return;
  const std::array<Input, 2> inputs = inputs_of(problem);
  const bool transposed = problem.m < problem.n;
  for (const ShiftedTile& tile : kShiftedTiles) {
    const bool is_too_large = tile.narrow - 32 >= thin || (tile.wide > 16 && tile.wide >= 2 * wide);
    // Small tiles serve only to fill the card.
    const int64_t count = ceil_div(wide, tile.wide) * ceil_div(thin, tile.narrow);
    const bool is_too_small = tile.wide < 64 && count > 4 * int64_t{estimator.device.sm_count};
    if (is_too_large || is_too_small ||
        tile.shared_bytes(inputs[transposed].along_k, inputs[!transposed].along_k) >
            estimator.device.shared_bytes_per_block)
      continue;
    const Tiling tiling =
        transposed ? Tiling{tile.narrow, tile.wide} : Tiling{tile.wide, tile.narrow};
    add_splits(estimator, {Path::mma_shifted, tiling}, tile.blocks_per_sm(), choices);
  }
}

}  // namespace

std::vector<Choice> candidate_tiles(const Estimator& estimator) {
  const Matmul& problem = estimator.problem;
  std::vector<Choice> tiles;
  if (persistent_refusal(problem, estimator.device)) return tiles;
  tiles.reserve(128);
  for (const bool transposed : {false, true}) {
    if (transposed && transposing_refusal(problem)) continue;
    for (const int cols : {64, 128, kWideTileCols}) {
      if ((transposed ? problem.m : problem.n) <= cols - kConsumerCols) continue;
      if (cols == kWideTileCols && problem.k <= kSmallDepth) continue;
      add_tiles(estimator, {.cols = cols, .transposed = transposed}, tiles);
    }
  }
  // Beside a longer K the stores are not worth hiding, and the other tiles draw less power.
  const bool has_short_tiles = problem.k <= (problem.output() == Element::f32 ? 3072 : 4096);
  if (problem.m > kConsumerCols && has_short_tiles && !ping_pong_refusal(problem))
    add_tiles(estimator, kPingPongTile, tiles);
  return tiles;
}

void add_clusters(const Estimator& estimator, const Tiling& tile, std::vector<Choice>& choices) {
  constexpr std::array<std::pair<int, int>, 6> kShapes{
      {{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {1, 4}}};
  const Matmul& problem = estimator.problem;
  const int64_t down = ceil_div(tile.transposed ? problem.n : problem.m, tile.rows),
                across = ceil_div(tile.transposed ? problem.m : problem.n, tile.cols);
  Tiling tiling = tile;
  for (const auto& shape : kShapes) {
    std::tie(tiling.cluster_m, tiling.cluster_n) = shape;
    // More than half of its blocks must have work.
    if (down <= tiling.cluster_m / 2 || across <= tiling.cluster_n / 2) continue;
    // Four blocks leave SMs idle, which pays only where L2 sets the pace, and not DRAM.
    if (tiling.cluster() > 2 && std::min(problem.m, problem.n) <= 64) continue;
    if (tiling.summing == Summing::in_cluster) {
      const int blocks = tiling.cluster() * tiling.splits;
      if (blocks > kMostClusterBlocks ||
          ceil_div(down, tiling.cluster_m) * ceil_div(across, tiling.cluster_n) * problem.batch >
              estimator.device.resident_clusters(blocks))
        continue;
    }
    choices.push_back({Path::wgmma, tiling});
  }
}

void add_unaligned(const Estimator& estimator, std::vector<Choice>& choices) {
  add_splits(estimator, {Path::mma_unaligned, {kUnalignedTile.rows, kUnalignedTile.cols}},
             kUnalignedBlocksPerSm, choices);
}

std::vector<Choice> other_candidates(const Estimator& estimator) {
  const Matmul problem = widened(estimator.problem);
  const DeviceInfo& device = estimator.device;
  const bool has_pipeline = !persistent_refusal(problem, device);
  const bool is_e4m3 = problem.input() == Element::e4m3;
  const bool has_tiny_items = problem.batch > 1 && problem.m * problem.n <= 256 && problem.k <= 256;
  std::vector<Choice> choices;
  choices.reserve(64);  // The pipeline's join them.
  if (!is_e4m3 && (problem.k <= 16 || has_tiny_items) && outputs_of(problem) < (1 << 30))
    choices.push_back({Path::simt_direct, {kDirectOutputs, 1}});
  if (!is_e4m3 && problem.k <= 128 && outputs_of(problem) <= (1 << 16))
    choices.push_back({Path::simt_direct, {kDirectThreads, 1}});
  if (problem.input() == Element::f32) add_thin_f32(estimator, choices);
  // Its second eight columns slow the stream of A, which only a short call makes up for.
  const bool may_stream = problem.n <= 8 || !has_pipeline || problem.a().bytes() < 16 << 20;
  if (may_stream && takes_mma_skinny(problem, device))
    choices.push_back({Path::mma_skinny, {8, problem.n <= 8 ? 8 : 16}});

  const bool is_small = problem.batch > 1 && problem.m * problem.n <= 1 << 14 && problem.k <= 4096;
  // Its warps share no loads, so the pipeline wins once an item has several tiles both ways.
  const bool rereads = problem.m > kSmallTile.rows && problem.n > kSmallTile.cols;
  if (is_small && !(has_pipeline && rereads) && !needs_tensor_core_inputs(problem, device))
    choices.push_back({Path::mma_small, {kSmallTile.rows, kSmallTile.cols}});

  if (size_of(problem.input()) != 2 || needs_tensor_core_inputs(problem, device)) {
    const auto [tile, schedule] = simt_schedule(problem, device);
    choices.push_back({Path::simt, {.rows = tile, .cols = tile, .splits = schedule.splits}});
  } else if (!has_pipeline && std::min(problem.m, problem.n) > kUnalignedTile.rows &&
             !mma_pipelined_refusal(problem, device)) {
    choices.push_back({Path::mma_pipelined, {pipelined_tile(device).rows, PipelinedTile::kCols}});
  } else if (!has_pipeline || problem.batch > 1 || needs_repacking(problem, problem.a()) ||
             needs_repacking(problem, problem.b())) {
    add_unaligned(estimator, choices);
    // A tile of twice the side reads a thin product's large input only once.
    constexpr int kLarge = 2 * kUnalignedTile.rows;
    if (std::min(problem.m, problem.n) > kUnalignedTile.rows && device.arch >= 80)
      add_splits(estimator, {Path::mma_unaligned, {kLarge, kLarge}}, 1, choices);
    if (device.arch >= 80 && !has_tiny_items) add_shifted(estimator, choices);
  }
  return choices;
}

}  // namespace tcbench::gemm_kernels
