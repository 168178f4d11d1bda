#pragma once

// The scheduler for experts. Each expert's tokens are cut into the fewest tiles of equal height, so
// only the device knows the tiles. A spare warp of each cluster takes a number from the queue,
// reads the experts' ends up to that tile, and posts it. With equal shares, blocks would drift
// apart, and those that need the same weights would no longer meet in L2.

#include "kernels/gemm/tiling.h"
#include "kernels/pipeline/ring.cuh"
#include "kernels/pipeline/tile_queue.cuh"

namespace tcbench::gemm_kernels {

/// Its rows are tokens, and its columns the output's features.
struct alignas(16) ExpertTile {
  struct Height {
    int rows;  ///< 0 for no tile.
  } work;
  int row, col;
  int16_t expert;
  bool has_all_tokens;  ///< Then no other tile reads its weights.
};

/// Finds tiles by their numbers, which must rise. A lane holds one of 32 experts.
class ExpertWalk {
 public:
  struct Found {
    int expert, first_token, tokens;
    int index;  ///< Among the expert's tiles; negative if there is no such tile.
  };

  __device__ Found find(const Experts& experts, int most_rows, int tiles_across, int index) {
    while (index >= tiles_) {
      if ((first_ += kWarpSize) >= experts.count) return {0, 0, 0, -1};
      read(experts, most_rows, tiles_across);
    }
    const int owner = 31 - __clz(__ballot_sync(kFullWarp, first_tile_ <= index));
    return {first_ + owner, from(owner, start_), from(owner, end_ - start_),
            index - from(owner, first_tile_)};
  }

  /// Of the experts read so far.
  __device__ int tiles() const { return tiles_; }

 private:
  __device__ static int from(int lane, int value) { return __shfl_sync(kFullWarp, value, lane); }

  /// An end that lies before an earlier one counts as that one.
  __device__ void read(const Experts& experts, int most_rows, int tiles_across) {
    const int lane = threadIdx.x % kWarpSize, before = from(kWarpSize - 1, end_);
    end_ = max(experts.end_of(min(first_ + lane, experts.count - 1)), before);
#pragma unroll
    for (int apart = 1; apart < kWarpSize; apart *= 2)
      end_ = max(end_, __shfl_up_sync(kFullWarp, end_, apart));
    start_ = __shfl_up_sync(kFullWarp, end_, 1);
    if (lane == 0) start_ = before;

    const int own = ((end_ - start_ + most_rows - 1) >> (__ffs(most_rows) - 1)) * tiles_across;
    int through = own;
#pragma unroll
    for (int apart = 1; apart < kWarpSize; apart *= 2) {
      const int earlier = __shfl_up_sync(kFullWarp, through, apart);
      through += lane >= apart ? earlier : 0;
    }
    first_tile_ = tiles_ + through - own;
    tiles_ += from(kWarpSize - 1, through);
  }

  int first_ = -kWarpSize, tiles_ = 0;
  int start_ = 0, end_ = 0, first_tile_ = 0;
};

struct ExpertTiles {
  Tiling tiling;  ///< Its rows are the most that a tile has: a power of two.
  Experts experts;
  TileQueue queue;
  int tiles_across;  ///< In units of a cluster's.
  int last_col;      ///< No tile starts later.
  int rows_step;

  __device__ void prepare(const Ring& ring, int warp) const {
    if (warp == 3 && blockIdx.x == 0) post_tiles(ring.mailbox());
  }

  template <class Visit>
  __device__ __forceinline__ void for_each_tile(const Ring& ring, Visit visit) const {
#pragma unroll 1
    for (unsigned turn = 0;; ++turn) {
      const auto tile = ring.mailbox().read_from_cluster<ExpertTile>(turn);
      if (tile.work.rows == 0) break;
      visit(tile);
    }
  }

  /// By the producer of each step. It asks shortly before the next tile is needed.
  __device__ void ask_for_next(const Ring& ring, int step, int steps) const {
    constexpr int kStepsToFindNext = 8;
    if (step == max(steps - kStepsToFindNext, 0) && blockIdx.x == 0)
      ring.mailbox().request().arrive();
  }

  template <int Count>
  __device__ bool gather(const ExpertTile::Height& /*work*/, int /*warp*/,
                         float (& /*sums*/)[Count]) const {
    return true;
  }

  /// By the consumers. No block exits before the warp that writes to its mailbox is done.
  __device__ void finish() const {
    if (gridDim.x > 1) cluster_barrier();
  }

 private:
  __device__ void post_tiles(const Mailbox& mailbox) const {
    const int lane = threadIdx.x % kWarpSize;
    wait_for_previous_kernel();
    // One miss for all the ends, in place of one for every 32.
    asm volatile("" ::"r"(experts.end_of(min(lane * kWarpSize, experts.count - 1))));
    ExpertWalk walk;
    int index = blockIdx.y;
#pragma unroll 1
    for (unsigned turn = 0;; ++turn) {
      const ExpertWalk::Found found = walk.find(experts, tiling.rows, tiles_across, index);
      if (lane < gridDim.x)
        mailbox.post_to_block(lane, turn, found.index < 0 ? ExpertTile{} : tile_of(found, lane));
      if (found.index < 0) break;
      if (lane == 0 && index == 0) queue.open();
      mailbox.request().wait(turn % 2);
      if (lane == 0) index = queue.take();
      index = __shfl_sync(kFullWarp, index, 0);
    }
    if (lane == 0) queue.close_if_last(index, walk.tiles());
    __syncwarp();
    if (gridDim.x > 1) ordering_cluster_barrier();
  }

  /// An expert's tiles go in bands of tokens, so that those in flight form a square.
  __device__ ExpertTile tile_of(const ExpertWalk::Found& found, int rank) const {
    constexpr unsigned kBand = 8;
    const unsigned down = (found.tokens + tiling.rows - 1) >> (__ffs(tiling.rows) - 1);
    const unsigned skipped = found.index / (kBand * tiles_across) * kBand,
                   within = found.index - skipped * tiles_across;
    const unsigned band = min(down - skipped, kBand), across = within / band;
    const int height = ((found.tokens + down - 1) / down + rows_step - 1) & -rows_step;
    const int first = (skipped + within - across * band) * height;
    return {{min(height, found.tokens - first)},
            found.first_token + first,
            min(static_cast<int>(across * gridDim.x + rank) * tiling.cols, last_col),
            static_cast<int16_t>(found.expert),
            down == 1};
  }
};

}  // namespace tcbench::gemm_kernels
