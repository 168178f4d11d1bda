#pragma once

// The pipeline's schedulers: which tiles a block takes. blockIdx.x is its rank among the blocks
// that share loads, y numbers such groups, and z is the split where a cluster holds all of them.

#include "kernels/pipeline/handover.cuh"
#include "kernels/pipeline/ring.cuh"
#include "kernels/pipeline/stream_k.h"

namespace tcbench::pipeline {

/// A block's tile. At an edge it may start before its own first row and column, and so overlap its
/// neighbour: TMA fills in zeros several times slower than it copies.
struct alignas(16) Tile {
  int row, col;
  int own_row, own_col;
  Stretch work;
};

/// For an epilogue that needs only the tile's start.
struct Corner {
  int row, col, layer;

  __device__ explicit Corner(const Tile& tile)
      : row(computed_now(tile.row)),
        col(computed_now(tile.col)),
        layer(computed_now(tile.work.layer)) {}
};

/// Every cluster takes the same number of whole tiles, give or take one.
struct EqualShares {
  Tiling tiling;
  Schedule schedule;
  int last_row = INT32_MAX, last_col = INT32_MAX;  ///< No tile starts later.

  /// By the producer's warps, at the start.
  __device__ void prepare(const Ring& /*ring*/, int /*warp*/) const {}

  template <class Visit>
  __device__ __forceinline__ void for_each_tile(const Ring& /*ring*/, Visit visit) const {
#pragma unroll 1
    for (int index = first_index(); index < schedule.count(); index += stride())
      visit(tile_of(schedule[index]));
  }

  /// Brings together sums that several clusters hold. False if another will store them.
  template <int Count>
  __device__ bool gather(const Stretch& /*work*/, int /*warp*/, float (& /*sums*/)[Count]) const {
    return true;
  }

  __device__ static int first_index() { return blockIdx.z * gridDim.y + blockIdx.y; }
  __device__ static int stride() { return gridDim.z * gridDim.y; }

  __device__ Tile tile_of(const Work& work) const {
    const int row = (work.tile_m * tiling.cluster_m + tiling.place_m(blockIdx.x)) * tiling.rows,
              col = (work.tile_n * tiling.cluster_n + tiling.place_n(blockIdx.x)) * tiling.cols;
    return {min(row, last_row), min(col, last_col), row, col, Stretch(work)};
  }
};

/// Equal shares, unless it is given one of two ways to end together: a queue, or stream-K.
struct BalancedShares : EqualShares {
  TileQueue queue;
  StreamK stream;
  Handover handover;

  __device__ void prepare(const Ring& /*ring*/, int warp) const {
    if (warp == 3 && has_queue()) queue.prepare();
  }

  /// For the consumers. If they `rehearse`, a tile with no steps and no rows of its own comes
  /// first.
  template <class Visit>
  __device__ __forceinline__ void for_each_tile(const Ring& ring, Visit visit,
                                                bool rehearse = false) const {
    int turn = rehearse ? -1 : 0;
#pragma unroll 1
    do {
      Tile tile{.own_row = 2 * kMostTileRows};
      if (turn >= 0) {
        tile = ring.mailbox().read<Tile>(turn);
        if (tile.work.steps <= 0) break;
      }
      visit(tile);
    } while (first_index() + static_cast<unsigned>(++turn) * stride() < end());
  }

  /// For the producers, one of whom `posts` each tile. With a queue they are one thread.
  template <bool MayQueue = true, class Visit>
  __device__ __forceinline__ void lead_each_tile(const Ring& ring, bool posts, Visit visit) const {
    int index = first_index(), turn = 0;
#pragma unroll 1
    do {
      const Tile tile = tile_at(index);
      if (posts) ring.mailbox().post(turn, tile);
      if (tile.work.steps <= 0) break;
      visit(tile);
      ++turn;
      if (!MayQueue || !has_queue()) {
        index += stride();
      } else {
        index = queue.take();
        queue.close_if_last(index, schedule.count());
      }
    } while (index < end());
  }

  template <int Count>
  __device__ bool gather(const Stretch& work, int warp, float (&sums)[Count]) const {
    if (stream.all_steps == 0 || work.steps == schedule.steps || work.steps == 0) [[likely]]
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
  /// No block looks for a tile from this number on. A queue's end comes as a tile with no steps.
  __device__ unsigned end() const {
    return has_queue() ? UINT32_MAX
                       : stream.first_tile + (stream.all_steps > 0 ? 2 * gridDim.y : 0);
  }

  /// It has no steps if there is no such tile.
  __device__ Tile tile_at(int index) const {
    const int late = index - stream.first_tile;
    StreamK::Part part{late, 0, 0};
    if (late >= 0 && !has_queue()) [[unlikely]]
      part = stream.part(blockIdx.y, late >= gridDim.y);
    Work work = schedule[stream.first_tile + part.tile];
    if (late >= 0) work.first_step = part.first_step, work.steps = part.steps;
    return tile_of(work);
  }
};

}  // namespace tcbench::pipeline
