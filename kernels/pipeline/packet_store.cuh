#pragma once

// As line_store.cuh, but threads store the lines, 16 bytes each. So a tile may end at any row,
// which an expert's does, and a line may be half as long, which SwiGLU's are.

#include "kernels/pipeline/line_store.cuh"
#include "kernels/ptx/predicated.cuh"

namespace tcbench::pipeline {

/// Where a warpgroup's lines go.
template <class T>
struct Lines {
  T* start;  ///< Of the tile's first row.
  int64_t ld;
  int length;      ///< What the output has left of a line.
  int first, end;  ///< The rows to store.
};

/// Packet number `packet` of a staged line of 64 bytes.
__device__ inline uint32_t short_line_offset(int line, int packet) {
  return line * (kLineBytes / 2) + (packet ^ line / 2 % 4) * kPacketBytes;
}

/// A warp's 16 columns are eight gates and then their eight factors, so one thread holds both. This
/// stages the results for 64 rows.
template <class T>
__device__ void stage_gated_lines(uint32_t lines, const float* sums, float scale) {
  lines += short_line_offset(threadIdx.x % kWarpSize, threadIdx.x % kWarpgroupSize / kWarpSize);
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const auto pair = [&](int j) {
      const float* const block = sums + 16 * i + 4 * j;
      return pack_pair<T>(fast_swiglu(scale * block[0], scale * block[2]),
                          fast_swiglu(scale * block[1], scale * block[3]));
    };
    store_matrices<true>(lines + i * kWarpSize * (kLineBytes / 2), pair(0), pair(1), pair(2),
                         pair(3));
  }
}

template <bool Gated, class T, int Count>
__device__ void store_packets(Consumer& consumer, const Lines<T>& target,
                              const float (&sums)[Count], float scale) {
  constexpr int kPackets = Gated ? 4 : 8, kPassRows = kWarpgroupSize / kPackets,
                kRows = 2 * kPassRows;
  static_assert(2 * Count % kRows == 0);
  const int slots = 2 * consumer.layout.store_buffers;
  int thread = threadIdx.x % kWarpgroupSize;
  asm volatile("" : "+r"(thread));  // Or its addresses would hold registers during the main loop.
  const int line = thread / kPackets, packet = thread % kPackets;
  const int end = packet * Packet<T>::kSize < target.length ? target.end - line : 0;
  const bool is_whole =
      ((reinterpret_cast<uintptr_t>(target.start) | (target.ld | target.length) * sizeof(T)) %
       kPacketBytes) == 0;
  T* const start = target.start + line * target.ld + packet * Packet<T>::kSize;
#pragma unroll
  for (int row = 0; row < 2 * Count; row += kRows) {
    if (row >= target.end) break;
    if (row + kRows <= target.first) continue;
    // All have read this slot: they have met at the barrier of the one after it.
    const uint32_t lines = consumer.buffers(4 * consumer.group()) +
                           (consumer.stores++ & (slots - 1)) * 2 * SharedLayout::kBufferBytes;
    Gated ? stage_gated_lines<T>(lines, sums + row / 2, scale)
          : stage_lines<kRows>(lines, words_of<T>(sums, LineFinish<>{scale}), row / 4);
    consumer.group_barrier().sync();
    const uint32_t own =
        lines + (Gated ? short_line_offset(line, packet) : swizzled_offset(line, packet));
    if (!is_whole) [[unlikely]] {
#pragma unroll 1
      for (int i = 0; i < 2 * Packet<T>::kSize; ++i) {
        const int pass = i % 2, at = row + pass * kPassRows, element = i / 2;
        store_if(at < end && packet * Packet<T>::kSize + element < target.length,
                 start + at * target.ld + element,
                 reinterpret_cast<const T*>(
                     shared_floats(own + pass * SharedLayout::kBufferBytes))[element]);
      }
      continue;
    }
#pragma unroll
    for (int pass = 0; pass < 2; ++pass) {
      const float4 bits =
          *reinterpret_cast<const float4*>(shared_floats(own + pass * SharedLayout::kBufferBytes));
      const int at = row + pass * kPassRows;
      store_streaming_if(at < end, start + at * target.ld, bits);
    }
  }
}

}  // namespace tcbench::pipeline
