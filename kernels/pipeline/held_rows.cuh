#pragma once

// A consumer's store buffers hold half of a tall tile's 16-bit outputs, and all SMs store at once,
// so they take some 2000 cycles to drain. Rather than wait, the consumer keeps the other half in
// spare registers, starts on its next tile, and pauses there to store them.
//
//     steps | rows 0-127 | steps | rows 128-255 | steps ...
//      tile 1              tile 2, with a pause

#include "kernels/pipeline/ring.cuh"

namespace tcbench::pipeline {

/// A warp's 16 columns of a tile.
struct Strip {
  int row, col, layer;  ///< In the output, of its first sum.
  /// The tile's rows that it must store. Those before `first` belong to another tile too.
  int first, end;
};

struct HeldRows {
  static constexpr int kRows = 128, kWords = kRows / 4;
  uint32_t words[kWords];
  Strip strip;  ///< Of these rows alone. Nothing is held if it ends at 0.

  /// `word(i)` is sums 2i and 2i + 1 of `tile`, as outputs. Returns the rows that are not held.
  template <class Word>
  __device__ Strip take_from(Strip tile, bool transposed, Word word) {
    if (tile.end <= kRows) return tile;
#pragma unroll
    for (int i = 0; i < kWords; ++i) words[i] = word(kWords + i);
    strip = {tile.row + (transposed ? 0 : kRows), tile.col + (transposed ? kRows : 0), tile.layer,
             tile.first - kRows, tile.end - kRows};
    tile.end = kRows;
    return tile;
  }

  /// The steps before the pause, in a tile of so many. Each consumer multiplies during the other's.
  __device__ int pause_for(const Consumer& consumer, int steps) const {
    return strip.end > 0 && steps >= kLeastStepsToPause ? 3 + 3 * consumer.group() : 0;
  }
};

/// For a kernel with no registers to spare.
struct NothingHeld {};

/// Calls `store(strip, count, word)` for the part of a tile that is to go now, where `count` is a
/// constant number of words.
template <int Words, class Held, class Word, class Store>
__device__ __forceinline__ void store_or_hold(Held& held, const Strip& tile, bool transposed,
                                              Word word, Store store) {
  if constexpr (std::is_same_v<Held, HeldRows>) {
    store(held.take_from(tile, transposed, word), std::integral_constant<int, HeldRows::kWords>{},
          word);
  } else {
    store(tile, std::integral_constant<int, Words>{}, word);
  }
}

}  // namespace tcbench::pipeline
