#pragma once

// Tells a block's warps their next tile. Working one out is a long chain of instructions, during
// which a consumer's tensor cores would idle. So a warp that is ahead does it for them.

#include "kernels/launch.cuh"
#include "kernels/pipeline/tiling.h"
#include "kernels/ptx/barrier.cuh"

namespace tcbench::pipeline {

/// A ring of slots in shared memory, each with a barrier. Nothing says that a slot has been read:
/// the pipeline's stages keep the writer less than a lap ahead.
class Mailbox {
 public:
  static constexpr int kSlots = SharedLayout::kMailSlots;

  __device__ explicit Mailbox(uint32_t base) : base_(base) {}

  /// By one thread of each of the first eight warps.
  __device__ void init_share(int warp) const {
    constexpr int kEach = SharedLayout::kMailBarriers / 8;
#pragma unroll
    for (int i = 0; i < kEach; ++i)
      Barrier{posted(0).address + (warp * kEach + i) * Barrier::kBytes}.init(1);
  }

  /// For a reader that wants the writer to go on.
  __device__ Barrier request() const { return {posted(0).address + kSlots * Barrier::kBytes}; }

  template <class Letter>
  __device__ void post(unsigned turn, const Letter& letter) const {
    *static_cast<Letter*>(__cvta_shared_to_generic(slot<Letter>(turn))) = letter;
    posted(turn).arrive();
  }

  /// By a whole warp. Only the lane that releases this block's stages touches the slot, since only
  /// its read is ordered before the slot's next letter.
  template <class Letter>
  __device__ Letter read(unsigned turn) const {
    posted(turn).wait(turn / kSlots % 2);
    Letter letter{};
    if (threadIdx.x % kWarpSize == blockIdx.x)
      letter = *static_cast<const Letter*>(__cvta_shared_to_generic(slot<Letter>(turn)));
    int words[sizeof(Letter) / sizeof(int)];
    memcpy(words, &letter, sizeof(Letter));
#pragma unroll
    for (int& word : words) word = __shfl_sync(kFullWarp, word, blockIdx.x);
    memcpy(&letter, words, sizeof(Letter));
    return letter;
  }

  /// The same pair for a writer in any block of the cluster.
  template <class Letter>
  __device__ void post_to_block(int rank, unsigned turn, const Letter& letter) const {
    *static_cast<Letter*>(
        __cluster_map_shared_rank(__cvta_shared_to_generic(slot<Letter>(turn)), rank)) = letter;
    posted(turn).publish_in_block(rank);
  }

  template <class Letter>
  __device__ Letter read_from_cluster(unsigned turn) const {
    posted(turn).wait_for_cluster(turn / kSlots % 2);
    return *static_cast<const Letter*>(__cvta_shared_to_generic(slot<Letter>(turn)));
  }

 private:
  template <class Letter>
  __device__ uint32_t slot(unsigned turn) const {
    static_assert(sizeof(Letter) <= SharedLayout::kLetterBytes);
    return base_ + turn % kSlots * SharedLayout::kLetterBytes;
  }
  __device__ Barrier posted(unsigned turn) const {
    return {base_ + kSlots * SharedLayout::kLetterBytes + turn % kSlots * Barrier::kBytes};
  }

  uint32_t base_;
};

}  // namespace tcbench::pipeline
