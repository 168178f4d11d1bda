#pragma once

// How the GEMM kernels cut up a problem. Plain functions, tested with no GPU.

#include "kernels/gemm/product.h"
#include "kernels/pipeline/tiling.h"

namespace tcbench::gemm_kernels {

using namespace pipeline;

/// Up to this K the inputs are small, and writing C is what takes the time.
inline constexpr int kSmallDepth = 256;

/// Of a batch in one launch, so that the tiles' numbers keep to 32 bits.
inline constexpr int64_t kMostItems = 1 << 24;

struct TileShape {
  int rows, cols, depth;
};

inline constexpr TileShape kSmallTile{32, 32, 32};
inline constexpr TileShape kUnalignedTile{64, 64, kStepDepth};
inline constexpr int kUnalignedBlocksPerSm = 3;

inline constexpr int kSimtDepth = 8, kThinDepth = 16;
/// A block of `simt_direct` has so many outputs, or else one a thread, and a step then goes deeper.
inline constexpr int kDirectThreads = 128, kDirectOutputs = 512;
inline constexpr int kDirectStepDepth = 4, kLoneOutputDepth = 32;
inline constexpr int kDotsWarps = 8, kDotsWarpDepth = 128;

/// One step of `simt_dots`: the warps that its tile leaves over divide K.
inline int dots_depth(const Matmul& problem, const Tiling& tiling) {
  const int spare_warps = kDotsWarps * 16 / (tiling.rows * tiling.cols);
  return kDotsWarpDepth *
         static_cast<int>(std::min<int64_t>(spare_warps, ceil_div(problem.k, kDotsWarpDepth)));
}

/// The tile of `mma_pipelined`.
struct PipelinedTile {
  static constexpr int kCols = 128;
  int rows;

  /// Only the code for sm_90 and sm_100 can meet a card with room for 256 rows.
  TCBENCH_HOST_DEVICE static constexpr int most_rows(int arch) {
    return arch >= 90 && arch < 110 ? 256 : 128;
  }
  TCBENCH_HOST_DEVICE constexpr int stages() const { return rows == 256 ? 4 : 3; }
  constexpr int shared_bytes() const { return stages() * (rows + kCols) * kLineBytes; }
};

/// The largest that the build has and the card holds: PTX for one card may run on a smaller one.
PipelinedTile pipelined_tile(const DeviceInfo& device);

/// With experts, it has the spare tiles of expert_columns.cuh.
Schedule tile_schedule(const Matmul& problem, const TileShape& tile, int splits = 1);

/// Splits K where the tiles alone would leave most of `wanted_blocks` empty.
Schedule filling_schedule(const Matmul& problem, const TileShape& tile, int wanted_blocks);

/// Rung 1's square tile, and its schedule.
std::pair<int, Schedule> simt_schedule(const Matmul& problem, const DeviceInfo& device);

/// The rows that the pipeline's tiles may have with one kind of arithmetic.
struct TileRange {
  int step;        ///< They are multiples of this.
  int most_small;  ///< Up to here, two blocks fit an SM.
  int most_wide;   ///< With three consumers, which have fewer registers each; 0 for no such tile.
  int most = kMostTileRows;
};

inline constexpr int kLeastWideRows = 32;
/// Where the rows' input does not lie along K. It is loaded in panels of 64, so finer steps gain
/// little.
inline constexpr int kRowsStepAcrossK = 16;

/// There are no registers for a second set of a taller fp8 tile's sums, so it goes in equal halves.
inline constexpr int kMostWholeFp8Rows = 208;

TCBENCH_HOST_DEVICE constexpr TileRange tile_range(Types types) {
  if (types == Types::f32) return {64, 0, 0, 128};                 // It holds three sums an output.
  if (types == Types::e4m3_bf16) return {kTileRowsStep, 32, 112};  // It holds two.
  if (types == Types::f16_acc16) return {32, 32, 0};
  return {kTileRowsStep, 64, 200};
}

/// tf32 cannot be read across K from shared memory, but an input that gives the columns can come
/// through registers, with no transposing copy.
bool loads_a_to_registers(const Matmul& problem, const Tiling& tiling);
inline constexpr TileRange kRegisterTileRange{64, 0, 0};

/// Unaligned 16-bit columns leave in packets only from taller tiles, which repay their fixed cost.
inline constexpr int kMostRowsByElement = 128;

/// Whether the pipeline applies SwiGLU itself. The weights then give a tile's columns, and come as
/// eight gates, their eight factors, and so on.
inline bool gates(const Matmul& problem, const Tiling& tiling) {
  return problem.epilogue == Fusion::swiglu && tiling.transposed && tiling.splits == 1 &&
         problem.trans_a && problem.m % kWarpCols == 0 && problem.m >= kWideTileCols &&
         size_of(problem.output()) == 2 && !needs_repacking(problem, problem.c());
}

inline Fusing fusing_of(const Matmul& problem, const Tiling& tiling) {
  return gates(problem, tiling) ? Fusing::all : Fusing::within_rows;
}

/// Ping-pong has 16-bit inputs, and only the stores of `StoreWay::lean`.
Refusal ping_pong_refusal(const Matmul& problem);
inline constexpr Tiling kPingPongTile{
    .rows = kMostPingPongRows, .transposed = true, .ping_pong = true};

/// Whether writing a large, aligned fp32 C is all the work.
bool is_bound_by_writes(const Matmul& problem);
/// Transposed tiles cannot store such a C by TMA, so only a thin one may have them.
Refusal transposing_refusal(const Matmul& problem);

/// The rows that the pipeline has for the problem, with the tiling's columns and orientation.
struct RowRange {
  int least, step, most;
  int most_whole = most;  ///< Past this the steps are twice as large.

  int after(int rows) const { return rows + (rows < most_whole ? step : 2 * step); }
  bool has(int rows) const {
    return rows >= least && rows <= most && rows % (rows <= most_whole ? step : 2 * step) == 0;
  }
};
RowRange row_range(const Matmul& problem, const Tiling& tiling);

inline bool has_tile(const Matmul& problem, const Tiling& tiling) {
  return row_range(problem, tiling).has(tiling.rows);
}

/// The inputs that give the tiles' rows and columns, as the pipeline reads them.
std::array<Input, 2> tiled_inputs(const Matmul& problem, const Tiling& tiling);

/// The pipeline's steps along the whole of K. Each takes 128 bytes of every line.
int64_t steps_of(const Matmul& problem);
/// The steps that belong together: a group's three pieces.
constexpr int steps_per_group(Types types) { return types == Types::f32 ? kPieces : 1; }

/// The lines that a stage holds of an input. A thin input is not padded to the tile: wgmma reads on
/// into whatever follows it, which only spoils sums that are never stored.
inline int lines_in_stage(const Input& input, int tile, int sharers) {
  const int multiple = input.along_k ? 8 * sharers : kPanelLines;
  return (static_cast<int>(std::min<int64_t>(tile, input.extent)) + multiple - 1) & -multiple;
}

/// For `Summing::in_cluster`: the floats from one staged column of C to the next, such that a
/// warp's stores meet every bank once.
inline int staged_pitch(const Tiling& tiling) {
  return tiling.transposed ? tiling.cols + 4 : tiling.rows | 8;
}

SharedLayout shared_layout(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling);

/// One thread needs longer to start a step's loads than the consumers need to finish a small step.
/// So two warps take such steps in turn. A third would delay the start more than it helps.
int producer_warps(const Matmul& problem, const Tiling& tiling, const SharedLayout& layout);

/// In units of a cluster's tiles.
Schedule cluster_schedule(const Matmul& problem, const Tiling& tiling);

/// The matrices of partial sums that a second kernel adds; 1 for none.
inline int workspace_splits(const Tiling& tiling, const Schedule& schedule) {
  return tiling.summing == Summing::second_kernel ? schedule.splits : 1;
}

/// Whether the blocks take their tiles from a queue, which pays where writing C is the work.
/// `steps` and `tiles` are the problem's.
inline bool queues_tiles(int64_t steps, int64_t tiles, const DeviceInfo& device,
                         const Tiling& tiling) {
  return steps <= kSmallDepth / kStepDepth && tiling.cluster() == 1 && tiling.splits == 1 &&
         tiling.summing == Summing::second_kernel && !tiling.transposed &&
         tiling.rows * tiling.cols >= 128 * 128 && tiles >= int64_t{6} * device.sm_count;
}

inline bool queues_tiles(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling) {
  const Schedule schedule = cluster_schedule(problem, tiling);
  return queues_tiles(schedule.steps, schedule.count(), device, tiling);
}

}  // namespace tcbench::gemm_kernels
