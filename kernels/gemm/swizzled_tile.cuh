#pragma once

// The layout in shared memory that the mma.sync and wgmma kernels share. A tile is 64 deep in K and
// consists of 128-byte lines, as they lie in global memory:
//
//     lines along K:       one line for each position in M or N
//     lines along M or N:  panels of 64 lines, one for each k; a panel covers 64 positions

#include "kernels/gemm/product.h"
#include "kernels/gemm/tiling.h"
#include "kernels/launch.cuh"
#include "kernels/pipeline/swizzle.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/ptx/packet.cuh"
#include "kernels/ptx/shared.cuh"

namespace tcbench::gemm_kernels {

/// One thread's packets of an input's tile, step by step along K.
template <bool AlongK, int Extent, int Threads>
class TileCursor {
 public:
  static constexpr int kPackets = Extent * 8 / Threads;

  __device__ TileCursor(const Input& input, int64_t first, const Work& work) : ld_(input.ld) {
    const int line = threadIdx.x / 8, start = threadIdx.x % 8 * 8;
    const int64_t position = first + (AlongK ? line : start);
    const int64_t k = int64_t{work.first_step} * kStepDepth + (AlongK ? start : line);
    source_ = static_cast<const half*>(input.data) + work.item * input.stride +
              (AlongK ? position * ld_ + k : k * ld_ + position);
    extent_left_ = min(input.extent - position, int64_t{Extent});
    depth_left_ = min(input.depth - k, int64_t{work.steps} * kStepDepth - k % kStepDepth);
  }

  __device__ const half* source(int i) const {
    return source_ + lines_past(i) * ld_ + panel(i) * kPanelLines;
  }

  /// How many of the packet's elements belong to the input.
  __device__ int count(int i) const {
    const int lines = AlongK ? extent_left_ : depth_left_;
    const int length = AlongK ? depth_left_ : extent_left_ - panel(i) * kPanelLines;
    return lines_past(i) < lines ? max(min(length, 8), 0) : 0;
  }

  /// Whether the packet starts within M or N.
  __device__ bool is_inside(int i) const {
    return (AlongK ? lines_past(i) : panel(i) * kPanelLines) < extent_left_;
  }

  /// Whether, so many steps on, it starts within K.
  __device__ bool is_within_depth(int i, int steps_ahead) const {
    return (AlongK ? 0 : lines_past(i)) + steps_ahead * kStepDepth < depth_left_;
  }

  __device__ static int offset(int i) {
    return swizzled_offset(threadIdx.x / 8, threadIdx.x % 8) + i * kLinesPerPass * kLineBytes;
  }

  __device__ int64_t step_stride() const { return kStepDepth * (AlongK ? 1 : ld_); }

  __device__ void advance(int steps = 1) {
    source_ += steps * step_stride();
    depth_left_ -= steps * kStepDepth;
  }

 private:
  static constexpr int kLinesPerPass = Threads / 8;
  __device__ static int panel(int i) { return AlongK ? 0 : i * kLinesPerPass / kPanelLines; }
  __device__ static int lines_past(int i) { return i * kLinesPerPass - panel(i) * kPanelLines; }

  const half* source_;
  int64_t ld_;
  int depth_left_;  // Of this split, which is never as deep as 2^31.
  int extent_left_;
};

/// A warp's fragments of both inputs for 16 of K. It covers Side x Side of C, transposed.
template <class T, bool AlongKA, bool AlongKB, int Side>
struct WarpFragments {
  static constexpr int kBlocks = Side / 16;
  static constexpr int kSums = Side * Side / kWarpSize;
  uint32_t a[kBlocks][4], b[kBlocks][4];

  /// The offset in a tile of the line that this lane names for the warp's first fragment.
  /// `KFirst` orders a fragment's four 8 x 8 matrices along K first.
  template <bool AlongK, bool KFirst>
  __device__ static uint32_t lane_offset(int position) {
    const int line = threadIdx.x % 8, first = threadIdx.x & 8, second = (threadIdx.x & 16) / 2;
    position += KFirst ? second : first;
    const int k = KFirst ? first : second;
    return AlongK ? swizzled_offset(position + line, k / 8)
                  : swizzled_offset(position / kPanelLines * kPanelLines + k + line,
                                    position % kPanelLines / 8);
  }
  __device__ static uint32_t a_offset(int row) { return lane_offset<AlongKA, true>(row); }
  __device__ static uint32_t b_offset(int col) { return lane_offset<AlongKB, false>(col); }

  /// Moving along a line flips bits of the swizzled address, so all fragments share one register.
  template <bool AlongK>
  __device__ static uint32_t moved(uint32_t address, int position, int k) {
    return (address ^ 2 * (AlongK ? k : position)) + (AlongK ? position : k) * kLineBytes;
  }

  /// The addresses are the tiles', plus `a_offset` and `b_offset`.
  __device__ void load(int i, uint32_t a_address, uint32_t b_address, int k) {
    load_matrices<!AlongKA>(a[i], moved<AlongKA>(a_address, 16 * i, k));
    load_matrices<!AlongKB>(b[i], moved<AlongKB>(b_address, 16 * i, k));
  }

  __device__ void load(uint32_t a_address, uint32_t b_address, int k) {
#pragma unroll
    for (int i = 0; i < kBlocks; ++i) load(i, a_address, b_address, k);
  }

  /// `sums` is in the order that `store_warp_tile` takes. `between(i)` runs before each of the
  /// 2 * kBlocks equal shares of the products.
  template <class Between>
  __device__ void multiply(float (&sums)[kSums], Between between) const {
#pragma unroll
    for (int j = 0; j < kBlocks; ++j) {
#pragma unroll
      for (int step = 0; step < 2 * kBlocks; ++step) {
        if (step % kBlocks == 0) between(2 * j + step / kBlocks);
        const int i = j % 2 == 0 ? step : 2 * kBlocks - 1 - step;  // Reuses the last operand.
        mma_16x8x16<T>(reinterpret_cast<float(&)[4]>(sums[(j * 2 * kBlocks + i) * 4]), b[j],
                       {a[i / 2][i % 2 * 2], a[i / 2][i % 2 * 2 + 1]});
      }
    }
  }
};

}  // namespace tcbench::gemm_kernels
