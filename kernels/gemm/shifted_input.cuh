#pragma once

// One input of `mma_shifted`. Each line of a tile is copied as the aligned packets that cover it,
// so in shared memory it starts as far into its first packet as it did in the matrix:
//
//     |. . . o o o o o|o o o o o o o o|o o o . . . . .|      o the tile's elements
//     |. . . . . . o o|o o o o o o o o|o o o o o o . .|      . their neighbours, never used
//
// A step moves every line by whole packets, so that shift never changes.

#include "kernels/gemm/product.h"
#include "kernels/gemm/shifted_tiles.h"
#include "kernels/launch.cuh"
#include "kernels/ptx/packet.cuh"
#include "kernels/ptx/shared.cuh"

namespace tcbench::gemm_kernels {

/// For `ShiftedInput::pair`, where so many elements are left along K. What lies past them in shared
/// memory may be NaN.
__device__ inline uint32_t selector_for(int left) {
  return left > 1 ? 0x5410 : left == 1 ? 0x3210 : 0x3232;
}

/// A tile has `Side` positions, of which a warp reads `WarpSide`.
template <bool AlongK, int Side, int WarpSide, int Depth>
class ShiftedInput {
 public:
  /// The position that lies in a place of shared memory. Lines that are eight apart are shifted
  /// alike, so a tall tile keeps them together, and a warp's read then meets every bank once.
  __device__ static int position_at(unsigned place) {
    return kIsReordered ? (place & 64) | place % 8 * 8 | place / 8 % 8 : place;
  }

  __device__ ShiftedInput(const Input& input, int64_t first, int first_k, int item,
                          int warp_place) {
    const int64_t start =
        item * input.stride + (AlongK ? first * input.ld + first_k : first_k * input.ld + first);
    const half* const corner = static_cast<const half*>(input.data) + start;
    const int ld = input.ld, shift = misalignment(corner) / 2;
    const int extent = min(input.extent - first, int64_t{Side}), depth = input.depth - first_k;
    packets_ = reinterpret_cast<const Packet<half>*>(corner - shift);
    left_ = input.span() - start + shift;
    stride_ = (AlongK ? 1 : ld) * (Depth / 8);
#pragma unroll
    for (int i = 0; i < kCopies; ++i) {
      const unsigned index = threadIdx.x + i * ShiftedTile::kThreads, place = index / kLinePackets;
      const int line = position_at(place), packet = index % kLinePackets;
      const int line_start = shift + line * ld, along = 8 * packet - (line_start & 7);
      const bool exists =
          AlongK ? place < Side && line < extent && along < Depth : place < Depth && along < extent;
      sources_[i] = computed_now((line_start >> 3) + packet);
      k_left_[i] = computed_now(exists ? depth - (AlongK ? along : line) : 0);
    }
    const int g = threadIdx.x % kWarpSize / 4, k = threadIdx.x % 4 * 2;
#pragma unroll
    for (int i = 0; i < kStarts; ++i) {
      const int line = AlongK ? warp_place + 8 * i + g : k + i;
      starts_[i] = computed_now(line * kPitch + 2 * ((shift + position_at(line) * ld) & 7) +
                                2 * (AlongK ? k : warp_place + g));
    }
  }

  /// Has L2 fetch the first step, which is harmless while the previous kernel still runs.
  __device__ void announce() const {
#pragma unroll
    for (int i = 0; i < kCopies; ++i) {
      asm volatile("{ .reg .pred p; setp.gt.s32 p, %1, 0; @p prefetch.global.L2 [%0]; }" ::"l"(
                       packets_ + sources_[i]),
                   "r"(k_left_[i]));
    }
  }

  /// Starts the copies of the step at `k`, but for a packet in which the buffer ends. Says whether
  /// this thread may have one.
  __device__ bool fetch(uint32_t tile, int k) const {
    bool meets_end = false;
#pragma unroll
    for (int i = 0; i < kCopies; ++i) {
      copy_async_if(k < k_left_[i] & sources_[i] != cut_packet(), target_of(tile, i),
                    packets_ + sources_[i]);
      meets_end |= sources_[i] == cut_packet();
    }
    return meets_end;
  }

  __device__ void fetch_buffer_end(uint32_t tile, int k) const {
    unsigned copies = 0;
#pragma unroll
    for (int i = 0; i < kCopies; ++i)
      copies |= unsigned{k < k_left_[i] && sources_[i] == cut_packet()} << i;
    const auto* const source = reinterpret_cast<const uint16_t*>(packets_ + cut_packet());
#pragma unroll 1
    for (; copies != 0; copies &= copies - 1) {
#pragma unroll 1
      for (int i = 0; i < (left_ & 7); ++i)
        shared_at<uint16_t>(target_of(tile, __ffs(copies) - 1) + 2 * i) = source[i];
    }
  }

  __device__ void advance() { packets_ += stride_, left_ -= int64_t{8} * stride_; }

  /// This lane's elements k + 2t and the next, of the warp's position 8 * `block` + g, as
  /// `mma_16x8x16` wants them. `selector` joins the two, or zeros in their place.
  __device__ uint32_t pair(uint32_t tile, int block, int k, uint32_t selector) const {
    const auto element = [&](int i) {
      const uint32_t line = kIsReordered ? starts_[block] : starts_[0] + 8 * block * kPitch;
      return shared_at<uint16_t>(
          tile + (AlongK ? line + 2 * (k + i) : starts_[i] + k * kPitch + 16 * block));
    };
    return __byte_perm(element(0), element(1), selector);
  }

 private:
  static constexpr bool kIsReordered = AlongK && Side == 128;
  static constexpr int kLinePackets = (AlongK ? Depth : Side) / 8 + 1;
  static constexpr int kPitch = kLinePackets * kPacketBytes;
  static constexpr int kCopies =
      ceil_div((AlongK ? Side : Depth) * kLinePackets, ShiftedTile::kThreads);
  static constexpr int kStarts = kIsReordered ? WarpSide / 8 : AlongK ? 1 : 2;

  __device__ static uint32_t target_of(uint32_t tile, int copy) {
    return tile + (threadIdx.x + copy * ShiftedTile::kThreads) * kPacketBytes;
  }
  __device__ int cut_packet() const { return min(left_ >> 3, int64_t{INT32_MAX}); }

  const Packet<half>* packets_;  ///< Where the next step starts.
  int64_t left_;                 ///< The buffer's elements from there on.
  int stride_;
  int sources_[kCopies];
  int k_left_[kCopies];  ///< A copy is due in the steps that start before this.
  uint32_t starts_[kStarts];
};

}  // namespace tcbench::gemm_kernels
