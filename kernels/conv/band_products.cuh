#pragma once

// The two kinds of arithmetic in `mma_few_channels`. Each keeps the filters, stages inputs as quads
// of four 16-bit elements, and sums a band.

#include "kernels/conv/band_tile.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/ptx/pieces.cuh"

namespace tcbench::conv_kernels::band {

inline constexpr int kHighest = 7;
inline constexpr int kQuadsPerTile = kQuads * kThreads;

/// The two weights of each filter row that go into a lane's word number `word` of the MMAs' left
/// operands, four words a step. Along a step's run, lane t has elements 4t to 4t + 3.
template <class Stored>
__device__ void load_weights(const Arguments& args, int first_filter, int word,
                             Stored (&pairs)[kHighest][2]) {
  const Geometry& shape = args.shape;
  const int channel_shift = args.tiling.channel_shift, shifts = args.tiling.shifts;
  const int row = threadIdx.x % kWarpSize / 4 + word % 2 * 8,
            k = first_filter + (row >> (__ffs(shifts) - 1));
#pragma unroll
  for (int j = 0; j < 2; ++j) {
    const int element = word / 4 * 16 + threadIdx.x % 4 * 4 + (word & 2) + j;
    const int c = element & ((1 << channel_shift) - 1),
              s = (element >> channel_shift) - (row & (shifts - 1));
    const bool is_weight = k < shape.k && c < shape.c && s >= 0 && s < shape.s;
    const Stored* source =
        static_cast<const Stored*>(args.tensors.filters) + shape.filter.at(k, c, 0, s);
#pragma unroll
    for (int r = 0; r < kHighest; ++r, source += shape.filter.h)
      pairs[r][j] = load_if(is_weight && r < shape.r, source);
  }
}

/// One product for each, in the stored type, or in fp16 where that is fp32. The filters stay in
/// registers.
template <class StoredType, int Steps>
class PlainProducts {
 public:
  using Stored = StoredType;
  static constexpr int kBlocksPerSm = Steps == 4 ? 2 : 3;

  __device__ PlainProducts(const Arguments& args, int first_filter, uint2* /*quads*/) {
#pragma unroll
    for (int word = 0; word < 4 * Steps; ++word) {
      Stored pairs[kHighest][2];
      load_weights(args, first_filter, word, pairs);
#pragma unroll
      for (int r = 0; r < kHighest; ++r) weights_[r][word / 4][word % 4] = pack(pairs[r]);
    }
  }

  __device__ static void stage(const Stored (&values)[4], uint2* quad) {
    *quad = {pack(values), pack(values + 2)};
  }

  template <int Height>
  __device__ void sum(const BandTiling& tiling, const uint2* run,
                      float (&sums)[kBandRows][4]) const {
    using Factor = std::conditional_t<std::is_same_v<Stored, float>, half, Stored>;
#pragma unroll
    for (int y = 0; y < kBandRows + Height - 1; ++y, run += tiling.quads_per_row) {
#pragma unroll
      for (int step = 0; step < Steps; ++step) {
        const uint2 quad = run[4 * step];
#pragma unroll
        for (int r = 0; r < Height; ++r) {
          if (y - r >= 0 && y - r < kBandRows)
            mma_16x8x16<Factor>(sums[y - r], weights_[r][step], {quad.x, quad.y});
        }
      }
    }
  }

 private:
  __device__ static uint32_t pack(const Stored* pair) {
    if constexpr (std::is_same_v<Stored, float>) {
      return pack_pair<half>(pair[0], pair[1]);
    } else {
      const auto* bits = reinterpret_cast<const uint16_t*>(pair);
      return bits[0] | uint32_t{bits[1]} << 16;
    }
  }

  uint32_t weights_[kHighest][Steps][4];
};

/// fp32 accuracy, from the six largest products of three bf16 pieces. Each piece of the inputs has
/// a tile of its own, and the filters' pieces follow them in shared memory.
class SplitProducts {
 public:
  using Stored = float;
  static constexpr int kBlocksPerSm = 2;

  __device__ SplitProducts(const Arguments& args, int first_filter, uint2* quads)
      : weights_(reinterpret_cast<uint4*>(quads + kPieces * kQuadsPerTile) +
                 threadIdx.x % kWarpSize) {
    for (int step = 0; step < args.tiling.steps; ++step) {
      const int word = threadIdx.x / kWarpSize;
      float pairs[kHighest][2];
      load_weights(args, first_filter, 4 * step + word, pairs);
#pragma unroll
      for (int r = 0; r < kHighest; ++r) {
        const Pieces pieces = split_pair(pairs[r][0], pairs[r][1]);
#pragma unroll
        for (int i = 0; i < kPieces; ++i)
          reinterpret_cast<uint32_t*>(&fragment(step, r, i))[word] = pieces.words[i];
      }
    }
  }

  __device__ static void stage(const float (&values)[4], uint2* quad) {
    const Pieces first = split_pair(values[0], values[1]),
                 second = split_pair(values[2], values[3]);
#pragma unroll
    for (int i = 0; i < kPieces; ++i) quad[i * kQuadsPerTile] = {first.words[i], second.words[i]};
  }

  template <int Height>
  __device__ void sum(const BandTiling& tiling, const uint2* run,
                      float (&sums)[kBandRows][4]) const {
    float small[kBandRows][4] = {};  // Tensor cores truncate, so the small terms are summed apart.
#pragma unroll 1
    for (int step = 0; step < tiling.steps; ++step, run += 4) {
      uint2 inputs[kBandRows + Height - 1][kPieces];
#pragma unroll
      for (int i = 0; i < (kBandRows + Height - 1) * kPieces; ++i)
        inputs[i / kPieces][i % kPieces] =
            run[i / kPieces * tiling.quads_per_row + i % kPieces * kQuadsPerTile];
#pragma unroll
      for (int i = 0; i < Height * kPieces; ++i) {
        const int r = i / kPieces, piece = i % kPieces;
        const uint4 words = fragment(step, r, piece);
#pragma unroll
        for (int j = 0; j < (kPieces - piece) * kBandRows; ++j) {
          const int other = j / kBandRows, y = j % kBandRows;
          mma_16x8x16<bfloat16>(piece + other == 0 ? sums[y] : small[y],
                                {words.x, words.y, words.z, words.w},
                                {inputs[y + r][other].x, inputs[y + r][other].y});
        }
      }
    }
#pragma unroll
    for (int i = 0; i < 4 * kBandRows; ++i) sums[i / 4][i % 4] += small[i / 4][i % 4];
  }

 private:
  __device__ uint4& fragment(int step, int r, int piece) const {
    return weights_[((step * kHighest + r) * kPieces + piece) * kWarpSize];
  }

  uint4* weights_;
};

}  // namespace tcbench::conv_kernels::band
