#pragma once

// Stream-K: where the last wave has fewer tiles than there are clusters, its steps are laid end to
// end and cut into equal shares.
//
//     tiles    | 0             | 1             | 2             |
//     shares   | 0         | 1         | 2         | 3         |
//
// Whoever has a tile's last step owns it, and adds the sums that earlier shares hand over. A share
// begins with the part that it hands over. So an owner seldom waits, and only ever for clusters
// that started before it: there is no deadlock, however few of them run at once.

#include <algorithm>

#include "kernels/pipeline/schedule.h"

namespace tcbench::pipeline {

struct StreamK {
  int first_tile;  ///< Those before it are taken whole.
  int tile_steps, share_steps, all_steps;
  Divisor by_tile_steps, by_share_steps;

  /// Shares have whole groups of `group` steps. With no `clusters`, every tile is taken whole.
  explicit StreamK(const Schedule& schedule, int clusters = 0, int group = 1)
      : first_tile(clusters == 0 ? schedule.count() : schedule.count() / clusters * clusters),
        tile_steps(schedule.steps),
        share_steps(static_cast<int>(
            round_up(share_of(schedule.count() - first_tile, schedule.steps, clusters), group))),
        all_steps((schedule.count() - first_tile) * schedule.steps),
        by_tile_steps(tile_steps),
        by_share_steps(share_steps) {}

  /// An owner adds the parts one after another, so a tile is not cut into many.
  static int64_t share_of(int64_t tiles, int64_t steps, int clusters) {
    constexpr int kMostSharesInATile = 4;
    return std::max(ceil_div(tiles * steps, std::max(clusters, 1)),
                    ceil_div(steps, kMostSharesInATile));
  }

  /// `tile` counts from `first_tile`. There is no such part if `steps` is not positive.
  struct Part {
    int tile, first_step, steps;
  };

  /// A share is no longer than a tile, so it has two parts at most: turns 0 and 1.
  TCBENCH_HOST_DEVICE Part part(int share, int turn) const {
    const int begin = share * share_steps;
    const int end = begin + share_steps < all_steps ? begin + share_steps : all_steps;
    const int tile = by_tile_steps.divide(end - 1) - turn, start = tile * tile_steps;
    const int first = begin > start ? begin : start;
    return {tile, first - start, (turn == 0 ? end : start + tile_steps) - first};
  }

  /// The first share that has steps of the tile which `share` owns from `first_step` on.
  TCBENCH_HOST_DEVICE int first_helper(int share, int first_step) const {
    return by_share_steps.divide(share * share_steps - first_step);
  }
};

}  // namespace tcbench::pipeline
