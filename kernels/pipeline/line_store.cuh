#pragma once

// Stores a tile whose columns are neighbours in a 16-bit output. A warpgroup has summed 64 of them,
// which are one 128-byte line for each row. It transposes its sums into such lines, for TMA.

#include "kernels/fusion.cuh"
#include "kernels/pipeline/held_rows.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/ptx/tma_series.cuh"

namespace tcbench::pipeline {

/// Turns a sum into an output. A thread's sums lie in two columns of the tile.
template <bool Gelu = false>
struct LineFinish {
  float scale = 1;
  float bias[2] = {-0.F, -0.F};

  __device__ float operator()(float sum, int column) const {
    const float linear = fmaf(scale, sum, bias[column]);
    return Gelu ? rough_gelu(linear) : linear;
  }
};

/// Gives sums 2i and 2i + 1 as a word of outputs.
template <class T, class Finish = LineFinish<>>
__device__ auto words_of(const float* sums, const Finish& finish = {}) {
  return [=](int i) {
    return pack_pair<T>(finish(sums[2 * i], i % 2), finish(sums[2 * i + 1], i % 2));
  };
}

/// Stages the lines of `Rows` rows, a multiple of 16, at the 1024-byte boundary `lines`. They start
/// with word number `first`.
template <int Rows, class Word>
__device__ void stage_lines(uint32_t lines, const Word& word, int first = 0) {
  const int lane = threadIdx.x % kWarpSize, warp = threadIdx.x % kWarpgroupSize / kWarpSize;
  lines += swizzled_offset(lane / 16 * 8 + lane % 8, 2 * warp + lane / 8 % 2);
#pragma unroll
  for (int i = 0, at = first; i < Rows / 16; ++i, at += 4)
    store_matrices<true>(lines + i * 16 * kLineBytes, word(at), word(at + 1), word(at + 2),
                         word(at + 3));
}

/// The lines in a box of the output's tensor map. Each warp stores one box of every four.
inline constexpr int kStoredLines = kTileRowsStep;

/// Stores a strip's rows, in whole boxes. The strip's `row` runs along a line, and is the
/// warpgroup's first.
template <int Words, class Word>
__device__ void store_lines(Consumer& consumer, const CUtensorMap& map, const Strip& strip,
                            bool streams, const Word& word) {
  constexpr int kRows = 4 * kStoredLines;
  static_assert(4 * Words % kRows == 0);
  const int slots = 2 * consumer.layout.store_buffers, own = consumer.warp % 4 * kStoredLines;
  const uint32_t buffers = consumer.buffers(4 * consumer.group());
#pragma unroll
  for (int row = 0; row < 4 * Words; row += kRows) {
    if (row > 0 && row >= strip.end) break;
    const uint32_t lines = buffers + (consumer.stores++ & (slots - 1)) * kRows * kLineBytes;
    stage_lines<kRows>(lines, word, row / 4);
    fence_async_proxy();
    wait_for_store_sources<0, 2, 6>(slots - 2);  // So the barrier frees the next slot too.
    consumer.group_barrier().sync();
    tma_store_if(row + own < strip.end && row + kRows > strip.first, map, strip.row,
                 strip.col + row + own, strip.layer, lines + own * kLineBytes, streams);
  }
}

}  // namespace tcbench::pipeline
