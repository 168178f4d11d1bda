#pragma once

// What a way is likely to take, from its share of the instructions, of L2 and of memory.

#include "kernels/quantised/ways.h"

namespace tcbench::quantised_kernels {

/// Times are in microseconds.
struct Estimate {
  double total;
  double memory, multiplying, loading, waiting;  ///< These overlap.
  double summing;                                ///< Across the blocks that share K.
  double blocks;                                 ///< For each SM.
  double waves, warps;                           ///< `warps` work on an SM at once.
  double steps;                                  ///< Along K, of a warp or of a tile.
};

Estimate estimate(const Matmul& problem, const DeviceInfo& device, const Way& way);

}  // namespace tcbench::quantised_kernels
