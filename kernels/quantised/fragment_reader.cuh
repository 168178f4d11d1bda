#pragma once

#include "kernels/launch.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/ptx/packet.cuh"
#include "kernels/ptx/shared.cuh"
#include "kernels/quantised/decoders.cuh"
#include "kernels/quantised/share.h"

namespace tcbench::quantised_kernels {

/// A stage has each member's codes and then its scale words, and at the end a line for each token.
template <class Decoder>
class FragmentReader {
 public:
  using Output = typename Decoder::Factor;

  /// Where a lane's packets of the first chunk lie. Each strip has eight lanes for its scale words.
  template <int Strips>
  struct Sources {
    const std::byte *codes[Strips], *scales, *token;
    int64_t two_tokens;  ///< In bytes.
    int chunks;          ///< In which the lane's packet of a token is within K.
  };

  FragmentReader(const Matmul& problem, const Scales& /*scales*/) : layout_(problem) {}

  int stage_bytes(int strips, int tokens) const {
    return weight_bytes(strips) + tokens * kTokenBytes;
  }
  __host__ __device__ int weight_bytes(int strips) const {
    return strips * (kStripChunkBytes + layout_.chunk_scale_bytes());
  }

  template <int Strips>
  __device__ Sources<Strips> start(const gemm_kernels::Product& product, const Share& share) const {
    const int lane = threadIdx.x % kWarpSize;
    const auto* const packed = static_cast<const std::byte*>(product.a.data);
    const int64_t count = layout_.strips.count();
    const auto first_chunk = [&](int strip) {
      return (share.expert * count + min(share.first_strip + strip, count - 1)) * layout_.chunks;
    };
    Sources<Strips> sources;
#pragma unroll
    for (int i = 0; i < Strips; ++i)
      sources.codes[i] = packed + first_chunk(i) * kStripChunkBytes + lane * kPacketBytes;
    sources.scales = packed + layout_.code_bytes() +
                     first_chunk(lane / 8) * layout_.chunk_scale_bytes() + lane % 8 * kPacketBytes;
    sources.token = static_cast<const std::byte*>(product.b.data) +
                    (share.first_token + lane / 16) * product.b.ld * 2 + lane % 16 * kPacketBytes;
    sources.two_tokens = 4 * product.b.ld;
    sources.chunks = static_cast<int>(
        static_cast<uint64_t>(product.b.depth - lane % 16 * 8 + kChunkDepth - 1) / kChunkDepth);
    return sources;
  }

  template <int Strips, int Blocks>
  __device__ void fetch(const Sources<Strips>& sources, const Share& share, int chunk,
                        uint32_t stage) const {
    const int lane = threadIdx.x % kWarpSize, scale_bytes = layout_.chunk_scale_bytes();
#pragma unroll
    for (int i = 0; i < 2 * Strips; ++i) {
      copy_async_if(
          true, stage + i * kStripStepBytes + lane * kPacketBytes,
          sources.codes[i / 2] + int64_t{chunk} * kStripChunkBytes + i % 2 * kStripStepBytes);
    }
#pragma unroll
    for (int skipped = 0; skipped < kMostScaleBytes; skipped += 8 * kPacketBytes) {
      const int own = skipped + lane % 8 * kPacketBytes;
      copy_async_if(lane / 8 < Strips && own < scale_bytes,
                    stage + Strips * kStripChunkBytes + lane / 8 * scale_bytes + own,
                    sources.scales + int64_t{chunk} * scale_bytes + skipped);
    }
    stage += tokens_offset(Strips, share) + lane / 16 * kTokenBytes + lane % 16 * kPacketBytes;
    const std::byte* source = sources.token + int64_t{chunk} * 2 * kChunkDepth;
    const auto copy = [&](int token, const std::byte* from) {
      copy_async_if(token + lane / 16 < share.tokens, stage + token * kTokenBytes, from,
                    chunk < sources.chunks);
    };
    if (share.team > 1) {
#pragma unroll 1
      for (int pair = share.member; 2 * pair < share.tokens; pair += share.team)
        copy(2 * pair, source + pair * sources.two_tokens);
      return;
    }
#pragma unroll
    for (int token = 0; token < 8 * Blocks; token += 2, source += sources.two_tokens) {
      if (token % 8 == 2 && token >= share.tokens) break;
      copy(token, source);
    }
  }

  template <int Strips, int Blocks>
  __device__ void multiply(const Share& share, uint32_t stage,
                           float (&sums)[Strips][Blocks][4]) const {
    const int lane = threadIdx.x % kWarpSize;
    uint32_t tokens[Blocks][4][4];  // Two fragments for each 32 along K.
#pragma unroll
    for (int j = 0; j < Blocks; ++j) {
      const uint32_t line = stage + tokens_offset(Strips, share) +
                            min(8 * j + lane % 8, share.tokens - 1) * kTokenBytes +
                            lane / 8 * kPacketBytes;
#pragma unroll
      for (int quarter = 0; quarter < 4; ++quarter)
        load_matrices<false>(tokens[j][quarter], line + quarter * 64);
    }
    const uint32_t codes = stage + lane * kPacketBytes,
                   words = stage + Strips * kStripChunkBytes + lane / 4 * 8;
    if constexpr (kHasZeroPoints) {
      if (Blocks <= kMostMendedBlocks && layout_.shift == 2)
        return mend_sums(codes, words, tokens, sums);
    } else {
      uint32_t exponents = 0;
#pragma unroll
      for (int i = 0; i < Strips; ++i) {
        const auto pair = shared_at<uint2>(words + i * kStripScaleBytes);
        exponents |= pair.x | pair.y;
      }
      if (__all_sync(kFullWarp, Decoder::are_small(exponents)))
        return scale_weights(codes, words, tokens, sums, true);
    }
    scale_weights(codes, words, tokens, sums);
  }

 private:
  static constexpr bool kHasZeroPoints = !std::is_same_v<Decoder, Mxfp4Decoder>;
  static constexpr int kMostScaleBytes = (kHasZeroPoints ? 4 : 1) * kStripScaleBytes;
  /// With a packet's gap, eight lines meet every bank once.
  static constexpr int kTokenBytes = 2 * kChunkDepth + kPacketBytes;
#if __CUDA_ARCH__ == 900
  static constexpr int kMostMendedBlocks = 4;
#else  // With more, `mend_sums` would spill.
  static constexpr int kMostMendedBlocks = 2;
#endif

  __device__ int tokens_offset(int strips, const Share& share) const {
    return weight_bytes(strips * (share.team - share.member));
  }

  template <int Blocks>
  __device__ static void add_fragment(const uint32_t (&weights)[4],
                                      const uint32_t (&tokens)[Blocks][4][4], int fragment,
                                      float (&sums)[Blocks][4]) {
#pragma unroll
    for (int j = 0; j < Blocks; ++j) {
      const uint32_t* const pair = tokens[j][fragment / 2] + fragment % 2 * 2;
      mma_16x8x16<Output>(sums[j], weights, {pair[0], pair[1]});
    }
  }

  /// Calls `visit(number, word)` for a strip's eight fragments.
  template <class Visit>
  __device__ static void for_each_fragment(uint32_t codes, Visit visit) {
    const Packet<half> steps[2] = {shared_at<Packet<half>>(codes),
                                   shared_at<Packet<half>>(codes + kStripStepBytes)};
#pragma unroll
    for (int i = 0; i < 8; ++i) visit(i, steps[i / 4].words[i % 4]);
  }

  template <int Strips, int Blocks, class... Mode>
  __device__ void scale_weights(uint32_t codes, uint32_t words,
                                const uint32_t (&tokens)[Blocks][4][4],
                                float (&sums)[Strips][Blocks][4], Mode... mode) const {
#pragma unroll
    for (int i = 0; i < Strips;
         ++i, words += kHasZeroPoints ? layout_.chunk_scale_bytes() : kStripScaleBytes) {
      for_each_fragment(codes + i * kStripChunkBytes, [&](int fragment, uint32_t word) {
        const int set = kHasZeroPoints ? fragment / 2 >> layout_.shift : 0;
        uint32_t weights[4];
        Decoder(shared_at<uint2>(words + set * kStripScaleBytes), fragment / 2, mode...)(word,
                                                                                         weights);
        add_fragment(weights, tokens, fragment, sums[i]);
      });
    }
  }

  /// For a chunk that is one group. Weights of 1 give the activations' sums, where the others' lie.
  template <int Strips, int Blocks>
  __device__ static void mend_sums(uint32_t codes, uint32_t words,
                                   const uint32_t (&tokens)[Blocks][4][4],
                                   float (&sums)[Strips][Blocks][4]) {
    const uint32_t ones = pack_pair<Output>(1, 1);
    float totals[Blocks][4] = {};
#pragma unroll
    for (int fragment = 0; fragment < 8; ++fragment)
      add_fragment({ones, ones, ones, ones}, tokens, fragment, totals);
#pragma unroll
    for (int i = 0; i < Strips; ++i) {
      float part[Blocks][4] = {};
      for_each_fragment(codes + i * kStripChunkBytes, [&](int fragment, uint32_t word) {
        uint32_t weights[4];
        Decoder::unscaled(word, weights);
        add_fragment(weights, tokens, fragment, part);
      });
      const auto pair = shared_at<uint2>(words + i * kStripScaleBytes);
      const typename Decoder::Mending rows[2] = {Decoder::mending(pair.x, 0),
                                                 Decoder::mending(pair.y, 1)};
#pragma unroll
      for (int at = 0; at < 4 * Blocks; ++at) {
        const auto [scale, offset] = rows[at % 4 / 2];
        sums[i][at / 4][at % 4] +=
            scale * fmaf(-offset, totals[at / 4][at % 4], part[at / 4][at % 4]);
      }
    }
  }

  FragmentLayout layout_;
};

}  // namespace tcbench::quantised_kernels
