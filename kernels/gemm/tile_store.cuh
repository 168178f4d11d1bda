#pragma once

// The overlapped epilogue. Each consumer warp has a ring of small buffers. It fills one, hands it
// to TMA and goes on, so its last stores drain while it multiplies the next tile.

#include "kernels/gemm/output.cuh"
#include "kernels/gemm/swizzled_tile.cuh"
#include "kernels/gemm/wgmma_tile.cuh"
#include "kernels/ptx/predicated.cuh"

namespace tcbench::gemm_kernels {

/// TMA writes whole 16-byte pieces, and cannot add beta * C.
inline bool tma_can_store(const Output& c, int tile_rows, int splits) {
  const int size = size_of(c.element);
  const bool aligned = (reinterpret_cast<uintptr_t>(c.data) | c.ld * size) % 16 == 0;
  const bool padding_is_safe = c.m * size % 16 == 0 || splits > 1;
  return aligned && padding_is_safe && c.beta == 0 && tile_rows * size % kLineBytes == 0;
}

inline CUtensorMap output_map(const Output& c, int splits) {
  const int size = size_of(c.element);
  return make_tensor_map(
      c.data, c.element,
      {{c.m, 1, kLineBytes / size}, {c.n, c.ld, kPatchCols}, {splits, c.n * c.ld, 1}});
}

/// As `stage_patch`, for 64 rows of a 16-bit type: eight 16 x 8 blocks.
template <class T>
__device__ void stage_narrow_patch(uint32_t patch, const float* sums, float scale) {
  const int line = threadIdx.x % 16, packet = threadIdx.x % kWarpSize / 16;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const auto pair = [&](int j) {
      return pack_pair<T>(scale * sums[8 * i + 2 * j], scale * sums[8 * i + 2 * j + 1]);
    };
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                     patch + swizzled_offset(line, 2 * i + packet)),
                 "r"(pair(0)), "r"(pair(1)), "r"(pair(2)), "r"(pair(3))
                 : "memory");
  }
}

class WarpStore {
 public:
  /// `map` is null where TMA cannot store to `c`. `streams` is as for `tma_store`.
  __device__ WarpStore(const Output& c, const CUtensorMap* map, uint32_t ring, int buffers,
                       bool streams)
      : c_(c), map_(map), ring_(ring), buffers_(buffers), streams_(streams) {}

  /// The first `overlap` rows belong to another tile too, and need not be stored.
  template <int Count>
  __device__ void store(const float (&sums)[Count], int row, int overlap, int col, int split) {
    if (col >= c_.n) return;
    if (c_.beta != 0) {
      store_warp_tile<Count / 16>(c_, row, col, split, sums, pointer_to(ring_));
      return;
    }
    with_output_type(c_, [&]<class T>(T) {
      map_ != nullptr ? store_by_tma<T>(sums, row, overlap, col, split)
                      : store_by_element<T>(sums, row, overlap, col, split);
    });
  }

  /// Before the block exits and its shared memory goes.
  __device__ void drain() const { wait_for_store_sources<0>(); }

 private:
  __device__ static float* pointer_to(uint32_t address) {
    return static_cast<float*>(__cvta_shared_to_generic(address));
  }

  __device__ void wait_for_free_buffer() const {
    if (buffers_ == 1) wait_for_store_sources<0>();
    buffers_ == 2 ? wait_for_store_sources<1>() : wait_for_store_sources<3>();
  }

  /// As `store_warp_tile`, but unrolled: with so few warps, every instruction's latency shows.
  template <class T, int Count>
  __device__ void store_by_element(const float (&sums)[Count], int row, int overlap, int col,
                                   int split) const {
    const int lane = threadIdx.x % kWarpSize;
    const int rows = c_.m - row - lane, cols = c_.n - col;
    T* const first = static_cast<T*>(c_.data) + c_.index(row + lane, col, split);
    float* const patch = pointer_to(ring_);
#pragma unroll
    for (int i = 0; i < Count / 16; ++i) {
      if ((i + 1) * kPatchRows <= overlap || row + i * kPatchRows >= c_.m) continue;
      __syncwarp();
      stage_patch(patch, sums + 16 * i, c_.alpha);
      __syncwarp();
      T values[kPatchCols];
#pragma unroll
      for (int j = 0; j < kPatchCols; ++j) values[j] = T(patch[patch_index(lane, j)]);
      if (i * kPatchRows >= rows) continue;
      T* target = first + i * kPatchRows;
#pragma unroll
      for (int j = 0; j < kPatchCols; ++j, target += c_.ld) store_if(j < cols, target, values[j]);
    }
  }

  template <class T, int Count>
  __device__ void store_by_tma(const float (&sums)[Count], int row, int overlap, int col,
                               int split) {
    constexpr int kRows = kLineBytes / sizeof(T), kSums = kRows / 2;
#pragma unroll
    for (int i = 0; i < Count / kSums; ++i) {
      if ((i + 1) * kRows <= overlap || row + i * kRows >= c_.m) continue;
      const uint32_t patch = ring_ + (next_++ & (buffers_ - 1)) * kPatchBytes;
      wait_for_free_buffer();
      __syncwarp();
      if constexpr (std::is_same_v<T, float>) {
        stage_patch(pointer_to(patch), sums + i * kSums, c_.alpha);
      } else {
        stage_narrow_patch<T>(patch, sums + i * kSums, c_.alpha);
      }
      fence_async_proxy();
      __syncwarp();
      if (elect_one()) tma_store(*map_, row + i * kRows, col, split, patch, streams_);
    }
  }

  const Output& c_;
  const CUtensorMap* map_;
  uint32_t ring_;
  int buffers_;
  bool streams_;
  int next_ = 0;
};

}  // namespace tcbench::gemm_kernels
