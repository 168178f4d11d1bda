#pragma once

// A first estimate of a way's time, from an H100's rates.

#include "kernels/conv/way.h"

namespace tcbench::conv_kernels {

/// Times are in microseconds.
struct Estimate {
  double total = 0;
  double copying = 0;                   ///< In kernels before the one that convolves.
  double convolving = 0;                ///< If memory were no limit.
  double memory = 0;                    ///< If it were the only one.
  double adding = 0;                    ///< Of partial sums.
  double multiplying = 0, storing = 0;  ///< Parts of `convolving`.

  double blocks = 1;  ///< The pieces of work, over those that the card holds at once.
  double steps = 1;   ///< Of a block.
  int pixels = 0, filters = 0, splits = 1;  ///< A tile's, and the blocks that share one.
  double loaded = 1;                        ///< The input pixels that are loaded for each output.
  double readings = 1;  ///< The bytes of images that are fetched, over those that are used.
};

Estimate estimate(const Conv& problem, const DeviceInfo& device, const Way& way);

}  // namespace tcbench::conv_kernels
