#pragma once

// Stores a tile whose rows are C's rows. Each consumer warp has a ring of small buffers. It fills
// one, hands it to TMA and goes on, so its last stores drain while it multiplies the next tile.

#include "kernels/gemm/plain_stores.cuh"
#include "kernels/pipeline/ring.cuh"
#include "kernels/ptx/mma.cuh"

namespace tcbench::gemm_kernels {

/// For beta = 0.
struct WarpStore : Strip {
  const Output& c;
  Consumer& consumer;

  /// As `store_by_patches`, but unrolled: with so few warps, every instruction's latency
  /// shows.
  template <class T, int Count>
  __device__ void by_element(const float (&sums)[Count]) const {
    const int lane = lane_here(), cols = c.n - col;
    T* const start = static_cast<T*>(c.data) + c.index(row + lane, col, layer);
    float* const staged = shared_floats(consumer.buffers(consumer.warp));
#pragma unroll
    for (int i = 0; i < Count / 16; ++i) {
      if (i * kPatchRows >= end) break;
      if ((i + 1) * kPatchRows <= first) continue;
      __syncwarp();
      stage_patch(staged, sums + 16 * i, c.alpha);
      __syncwarp();
      T values[kPatchCols];
#pragma unroll
      for (int j = 0; j < kPatchCols; ++j) values[j] = T(staged[patch_index(lane, j)]);
      if (i * kPatchRows + lane >= end) continue;
      T* target = start + i * kPatchRows;
#pragma unroll
      for (int j = 0; j < kPatchCols; ++j, target += c.ld) store_if(j < cols, target, values[j]);
    }
  }

  /// For a 16-bit type, and two buffers. Eight columns at a time are staged, each shifted as it is
  /// in C, so that all but its ends leave in aligned packets. A shifted column wraps round.
  template <class T, int Count>
  __device__ void by_column(const float (&sums)[Count]) const {
    constexpr int kColumnBytes = kMostTileRows * sizeof(T), kSize = Packet<T>::kSize;
    const int lane = lane_here(), cols = c.n - col;
    const auto address = [buffer = consumer.buffers(consumer.warp)](int column, int byte) {
      return __cvta_shared_to_generic((buffer + column * (kColumnBytes + kPacketBytes)) ^
                                      (byte & (kColumnBytes - 1)));
    };
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      if (8 * half >= cols) break;
      T* target = static_cast<T*>(c.data) + c.index(row, col + 8 * half, layer);
      const int own = lane / 4,
                start = misalignment(target + own * c.ld) + lane % 4 * 2 * sizeof(T);
      __syncwarp();
#pragma unroll
      for (int i = 0; i < Count / 2; ++i) {
        if (i % 16 == 0 && 4 * i >= end) break;
        *static_cast<T*>(address(own, start + (i / 2 * 8 + i % 2) * sizeof(T))) =
            T(c.alpha * sums[i / 2 * 4 + 2 * half + i % 2]);
      }
      __syncwarp();
#pragma unroll 4
      for (int column = 0; column < 8; ++column, target += c.ld) {
        const int shift = misalignment(target), count = 8 * half + column < cols ? end : 0;
        const int head = min((kPacketBytes - shift) % kPacketBytes / int{sizeof(T)}, count);
        const int at = head + lane * kSize, tail = count - (count - head) % kSize;
        const int loose = lane < kSize ? lane : tail + lane - kSize;
        const float4 packet = *static_cast<const float4*>(
            address(column, (shift + at * int{sizeof(T)}) & -kPacketBytes));
        const T element = *static_cast<const T*>(address(column, shift + loose * sizeof(T)));
        if (at < tail) *reinterpret_cast<float4*>(target + at) = packet;
        store_if(loose < (lane < kSize ? head : count), target + loose, element);
      }
    }
  }

  /// For a 16-bit type. `word` is as in line_store.cuh, and `streams` as for `tma_store_if`.
  template <int Words, class Word>
  __device__ void narrow_boxes(const CUtensorMap& map, bool streams, const Word& word) const {
    const int lane = lane_here();
    by_boxes<half, Words / 16>(
        map, streams, swizzled_offset(lane % 16, lane / 16), [&](uint32_t at, int quarter) {
          store_matrices<false>(at, word(4 * quarter), word(4 * quarter + 1), word(4 * quarter + 2),
                                word(4 * quarter + 3));
        });
  }

  template <int Count>
  __device__ void float_boxes(const CUtensorMap& map, bool streams,
                              const float (&sums)[Count]) const {
    const int lane = lane_here();
    const float scale = c.alpha;
    by_boxes<float, Count / 16>(
        map, streams, 4 * patch_index(lane % 4 * 2, lane / 4), [&](uint32_t at, int quarter) {
          const float* const block = sums + 4 * quarter;
          shared_at<float2>(at) = {scale * block[0], scale * block[1]};
          shared_at<float2>(at + 8 * kLineBytes) = {scale * block[2], scale * block[3]};
        });
  }

 private:
  /// A box is a line of each column. `stage(address, number)` fills a quarter of one, and this
  /// lane's part of a box's first quarter is at `own`.
  template <class T, int Boxes, class Stage>
  __device__ void by_boxes(const CUtensorMap& map, bool streams, uint32_t own, Stage stage) const {
    constexpr int kRows = kLineBytes / sizeof(T);
    const int buffers = consumer.layout.store_buffers;
    // TMA clips a box at C's edge, but not at the tile's.
    const int boxes_end = row + end < c.m ? end / kRows * kRows : end;
    const uint32_t first_buffer = consumer.buffers(consumer.warp);
    uint32_t buffer = 0;
#pragma unroll
    for (int i = 0; i < Boxes; ++i) {
      if (i > 0 && i * kRows >= end) break;
      buffer = first_buffer + (consumer.stores++ & (buffers - 1)) * kPatchBytes;
      wait_for_store_sources<0, 1, 3>(buffers - 1);
      __syncwarp();
#pragma unroll
      for (int j = 0; j < 4; ++j) stage(buffer + (own ^ j * kLineBytes / 4), 4 * i + j);
      fence_async_proxy();
      __syncwarp();
      tma_store_if(i * kRows < boxes_end && (i + 1) * kRows > first, map, row + i * kRows, col,
                   layer, buffer, streams);
    }
    if (boxes_end < end) copy_short_lines<T>(buffer, boxes_end);
  }

  /// The staged rows from `start` to the tile's end, in 16-byte packets.
  template <class T>
  __device__ void copy_short_lines(uint32_t buffer, int start) const {
    const int lane = lane_here(), packet = lane % 8, at = start + packet * Packet<T>::kSize;
#pragma unroll
    for (int i = 0; i < kPatchCols; i += 4) {
      const int line = i + lane / 8;
      const float4 bits =
          *reinterpret_cast<const float4*>(shared_floats(buffer + swizzled_offset(line, packet)));
      if (at < end && first < end && col + line < c.n) {
        *reinterpret_cast<float4*>(static_cast<T*>(c.data) + c.index(row + at, col + line, layer)) =
            bits;
      }
    }
  }
};

}  // namespace tcbench::gemm_kernels
