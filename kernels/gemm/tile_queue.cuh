#pragma once

// Hands out tiles in order to whichever block is ready. SMs differ in how fast they can write, so
// with equal shares the stores drift apart and the slowest SM sets the time.

#include "utils/integers.h"

namespace tcbench::gemm_kernels {

/// A counter in the workspace, which starts as garbage. A kernel to reset it would cost 1 us, so
/// block 0 opens it with a tag, and whoever takes the last number removes the tag again.
struct TileQueue {
  static constexpr int kBytes = 256;
  unsigned long long* counter = nullptr;  ///< Null where the blocks take equal shares.

  /// Each block's first tile is its own number, and is not in the queue.
  __device__ void open(int blocks) const { atomicExch(counter, kTag << 32 | blocks); }

  /// A block asks once after each of its tiles, so `tiles` numbers are taken in all.
  __device__ int take(int blocks, int tiles) const {
    unsigned long long taken;
    do {
      taken = atomicAdd(counter, 1);
    } while (taken >> 32 != kTag);
    if (static_cast<int>(taken) == blocks + tiles - 1) atomicExch(counter, 0);
    return static_cast<int>(taken);
  }

 private:
  /// As a float or as two halves, this is a NaN that no instruction produces.
  static constexpr unsigned long long kTag = 0xFFA5'7C3B;
};

}  // namespace tcbench::gemm_kernels
