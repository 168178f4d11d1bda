#pragma once

#include "kernels/ptx/packet.cuh"

namespace tcbench {

/// The block copies `Lines` lines of `Length` elements to shared memory, `Pitch` elements apart.
/// `source` has `lines` lines of `length` elements left; the rest of the tile becomes zeros.
template <int Length, int Lines, int Pitch, int Threads, class T>
__device__ void stage_tile(T* tile, const T* source, int64_t ld, int64_t length, int64_t lines) {
  constexpr int kPerLine = Length / Packet<T>::kSize;
  constexpr int kPerThread = kPerLine * Lines / Threads;
  static_assert(kPerThread * Threads == kPerLine * Lines);
  const auto line_of = [](int i) { return (i * Threads + threadIdx.x) / kPerLine; };
  const auto start_of = [](int i) {
    return (i * Threads + threadIdx.x) % kPerLine * Packet<T>::kSize;
  };

  // All loads come before the first store, so that their latencies overlap.
  Packet<T> packets[kPerThread];
#pragma unroll
  for (int i = 0; i < kPerThread; ++i) {
    packets[i] = load_guarded(source + line_of(i) * ld + start_of(i),
                              line_of(i) < lines ? length - start_of(i) : 0);
  }
#pragma unroll
  for (int i = 0; i < kPerThread; ++i) {
    *reinterpret_cast<Packet<T>*>(tile + line_of(i) * Pitch + start_of(i)) = packets[i];
  }
}

}  // namespace tcbench
