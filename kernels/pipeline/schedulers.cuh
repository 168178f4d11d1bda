#pragma once

// The pipeline's schedulers: which tiles a block takes. blockIdx.x is its rank among the blocks
// that share loads, y numbers such groups, and z is the split where a cluster holds all of them.

#include "kernels/pipeline/handover.cuh"
#include "kernels/pipeline/ring.cuh"
#include "kernels/pipeline/stream_k.h"

namespace tcbench::pipeline {

/// A block's tile. At an edge it may start before its own first row and column, and so overlap its
/// neighbour: TMA fills in zeros several times slower than it copies.
struct Tile {
  int row, col;
  int own_row, own_col;
  Work work;
};

/// Has `value` worked out here, while the first load is on its way. The compiler would otherwise
/// leave its long chain of divisions until after the main loop, where everything waits for it.
__device__ inline int computed_now(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

/// For an epilogue that needs only the tile's start.
struct Corner {
  int row, col, split;

  __device__ explicit Corner(const Tile& tile)
      : row(computed_now(tile.row)),
        col(computed_now(tile.col)),
        split(computed_now(tile.work.split)) {}
};

/// Every cluster takes the same number of whole tiles, give or take one.
struct EqualShares {
  Tiling tiling;
  Schedule schedule;
  int last_row = INT32_MAX, last_col = INT32_MAX;  ///< No tile starts later.

  /// By the producer's warps, at the start.
  __device__ void prepare(int /*warp*/) const {}

  template <class Visit>
  __device__ __forceinline__ void for_each_tile(const Ring& /*ring*/, Visit visit) const {
#pragma unroll 1
    for (int index = first_index(); index < schedule.count(); index += stride())
      visit(tile_of(schedule[index]));
  }

  /// Brings together sums that several clusters hold. False if another will store them.
  template <int Count>
  __device__ bool gather(const Work& /*work*/, int /*warp*/, float (& /*sums*/)[Count]) const {
    return true;
  }

  __device__ static int first_index() { return blockIdx.z * gridDim.y + blockIdx.y; }
  __device__ static int stride() { return gridDim.z * gridDim.y; }

  __device__ Tile tile_of(const Work& work) const {
    const int row = (work.tile_m * tiling.cluster_m + tiling.place_m(blockIdx.x)) * tiling.rows,
              col = (work.tile_n * tiling.cluster_n + tiling.place_n(blockIdx.x)) * tiling.cols;
    return {min(row, last_row), min(col, last_col), row, col, work};
  }
};

/// Equal shares, unless it is given one of two ways to end together: a queue, or stream-K.
struct BalancedShares : EqualShares {
  TileQueue queue;
  StreamK stream;
  Handover handover;

  __device__ void prepare(int warp) const {
    if (warp == 3 && has_queue()) queue.prepare();
  }

  template <class Visit>
  __device__ __forceinline__ void for_each_tile(const Ring& ring, Visit visit) const {
    const int end = stream.first_tile + (stream.all_steps > 0 ? 2 * gridDim.y : 0);
    int turn = 0;
#pragma unroll 1
    for (int index = first_index(); index < end;
         index = has_queue() ? ring.next_tile(turn++) : index + stride()) {
      const int late = index - stream.first_tile;
      StreamK::Part part{late, 0, 0};
      if (late >= 0) [[unlikely]] {
        part = stream.part(blockIdx.y, late >= gridDim.y);
        if (part.steps <= 0) break;
      }
      Work work = schedule[stream.first_tile + part.tile];
      if (late >= 0) work.first_step = part.first_step, work.steps = part.steps;
      visit(tile_of(work));
    }
  }

  template <int Count>
  __device__ bool gather(const Work& work, int warp, float (&sums)[Count]) const {
    if (stream.all_steps == 0 || work.steps == schedule.steps) [[likely]]
      return true;
    if (work.first_step + work.steps < schedule.steps) {
      handover.give(warp, sums);
      return false;
    }
#pragma unroll 1
    for (int helper = stream.first_helper(blockIdx.y, work.first_step); helper < blockIdx.y;
         ++helper)
      handover.add(helper, warp, sums);
    return true;
  }

  __device__ bool has_queue() const { return queue.counter != nullptr; }
  /// By the producer, before it completes the last stage of its tile number `turn`.
  __device__ void take_from_queue(const Ring& ring, int turn) const {
    ring.next_tile(turn) = queue.take(gridDim.y, schedule.count());
  }
};

}  // namespace tcbench::pipeline
