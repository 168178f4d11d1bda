#pragma once

// Hopper's warpgroup-level tensor-core product (sm_90a).

#include <type_traits>

#include "kernels/ptx/wgmma_operands.cuh"
#include "utils/problem/element.h"

namespace tcbench {

inline constexpr int kWarpgroupSize = 128;

/// Describes a tile in shared memory that is stored as 128-byte lines with the 128-byte swizzle,
/// in groups of eight lines. For an operand whose lines run along M or N rather than K,
/// `panel_bytes` is the distance to the next 64 elements in that direction.
__device__ inline uint64_t wgmma_descriptor(uint32_t shared_address, uint32_t panel_bytes = 16) {
  constexpr uint64_t kGroupBytes = 1024;
  constexpr uint64_t kSwizzle128 = 1;
  return (shared_address & 0x3FFFF) >> 4 | uint64_t{panel_bytes >> 4} << 16 |
         (kGroupBytes >> 4) << 32 | kSwizzle128 << 62;
}

/// The same for lines of 64 or 32 bytes that run along K, with the swizzle of their length.
template <int LineBytes>
__device__ uint64_t short_line_descriptor(uint32_t shared_address) {
  constexpr uint64_t kGroupBytes = 8 * LineBytes, kSwizzle = LineBytes == 64 ? 2 : 3;
  return (shared_address & 0x3FFFF) >> 4 | uint64_t{1} << 16 | (kGroupBytes >> 4) << 32 |
         kSwizzle << 62;
}

/// Orders earlier accesses to the accumulators before the products that follow.
__device__ inline void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ inline void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits until at most `Pending` committed groups are in flight.
template <int Pending>
__device__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// Keeps the compiler from moving uses of `sums` across a wait, which does not name them.
template <int Count>
__device__ void pin_registers(float (&sums)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) asm volatile("" : "+f"(sums[i])::"memory");
}

/// For sums whose first product does not read them. Before CUDA 13, the assembler otherwise defines
/// them among the products, and then waits for each product in turn (its notice C7515).
template <int Count>
__device__ void define_registers([[maybe_unused]] float (&sums)[Count]) {
#if __CUDACC_VER_MAJOR__ < 13
#pragma unroll
  for (float& sum : sums) sum = 0;
  pin_registers(sums);
#endif
}

/// Two fp16 sums.
using HalfPair = uint32_t;

template <int Count>
__device__ void pin_registers(HalfPair (&sums)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) asm volatile("" : "+r"(sums[i])::"memory");
}

/// Makes ordinary stores to shared memory visible to wgmma and to the copy engine.
__device__ inline void fence_async_proxy() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// clang-format off
#define TCBENCH_WGMMA_AS(SHAPE, TYPES, C, FLIPS, COUNT, A, B, KEEP)                          \
  asm volatile("{ .reg .pred keep; setp.ne.b32 keep, %" #KEEP ", 0;"                         \
               "wgmma.mma_async.sync.aligned.m64n" SHAPE TYPES " {" TCBENCH_TEXT_##COUNT "}" \
               ", %" #A ", %" #B ", keep, 1, 1" FLIPS "; }"                                  \
               : TCBENCH_SUMS_##COUNT(C)                                                     \
               : "l"(a), "l"(b), "r"(int{accumulate}), "n"(int{!AlongKA}), "n"(int{!AlongKB}))

#define TCBENCH_WGMMA(N, TWICE, COUNT, B, KEEP, FLIP_A, FLIP_B, UNUSED)                       \
  if constexpr (Count == COUNT) {                                                             \
    if constexpr (std::is_same_v<Sum, HalfPair>) {                                            \
      TCBENCH_WGMMA_AS(#TWICE "k16", ".f16.f16.f16", "+r", ", %" #FLIP_A ", %" #FLIP_B,       \
                       COUNT, COUNT, B, KEEP);                                                \
    } else if constexpr (std::is_same_v<T, half>) {                                           \
      TCBENCH_WGMMA_AS(#N "k16", ".f32.f16.f16", "+f", ", %" #FLIP_A ", %" #FLIP_B,           \
                       COUNT, COUNT, B, KEEP);                                                \
    } else if constexpr (std::is_same_v<T, bfloat16>) {                                       \
      TCBENCH_WGMMA_AS(#N "k16", ".f32.bf16.bf16", "+f", ", %" #FLIP_A ", %" #FLIP_B,         \
                       COUNT, COUNT, B, KEEP);                                                \
    } else if constexpr (std::is_same_v<T, float>) {                                          \
      TCBENCH_WGMMA_AS(#N "k8", ".f32.tf32.tf32", "+f", "", COUNT, COUNT, B, KEEP);           \
    } else {                                                                                  \
      TCBENCH_WGMMA_AS(#N "k32", ".f32.e4m3.e4m3", "+f", "", COUNT, COUNT, B, KEEP);          \
    }                                                                                         \
  }

/// Starts sums(64 x N) = a(64 x K) * b(K x N) [+ sums], where K is 32 bytes of T, and a float is
/// taken as tf32. N is 2 * Count, or twice that for HalfPair sums. `AlongK` says that an operand's
/// lines run along K. Warp w holds rows 16w to 16w + 15; every four sums are one 16 x 8 block, laid
/// out as in `mma_16x8x16`.
template <class T, bool AlongKA, bool AlongKB, class Sum, int Count>
__device__ void wgmma(Sum (&sums)[Count], uint64_t a, uint64_t b, bool accumulate) {
  static_assert(Count % 4 == 0 && Count <= 128);
  static_assert(sizeof(T) == 2 || (AlongKA && AlongKB), "only 16-bit operands can be transposed");
  TCBENCH_FOR_EACH_WIDTH(TCBENCH_WGMMA)
}

#define TCBENCH_WGMMA_FROM_REGISTERS_AS(SHAPE, FLIP, COUNT, A1, A2, A3, B, KEEP)                \
  asm volatile("{ .reg .pred keep; setp.ne.b32 keep, %" #KEEP ", 0;"                            \
               "wgmma.mma_async.sync.aligned.m64n" SHAPE                                        \
               " {" TCBENCH_TEXT_##COUNT "}, {%" #COUNT ", %" #A1 ", %" #A2 ", %" #A3 "},"      \
               " %" #B ", keep, 1, 1" FLIP "; }"                                                \
               : TCBENCH_SUMS_##COUNT("+f")                                                     \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(int{accumulate}))

#define TCBENCH_WGMMA_FROM_REGISTERS(N, TWICE, COUNT, A1, A2, A3, B, KEEP)                        \
  if constexpr (Count == COUNT) {                                                                 \
    if constexpr (std::is_same_v<T, half>) {                                                      \
      TCBENCH_WGMMA_FROM_REGISTERS_AS(#N "k16.f32.f16.f16", ", 0", COUNT, A1, A2, A3, B, KEEP);   \
    } else if constexpr (std::is_same_v<T, bfloat16>) {                                           \
      TCBENCH_WGMMA_FROM_REGISTERS_AS(#N "k16.f32.bf16.bf16", ", 0", COUNT, A1, A2, A3, B, KEEP); \
    } else {                                                                                      \
      TCBENCH_WGMMA_FROM_REGISTERS_AS(#N "k8.f32.tf32.tf32", "", COUNT, A1, A2, A3, B, KEEP);     \
    }                                                                                             \
  }

/// The same with `a` in registers, which must not change until the product is done, and `b` along K.
/// A 16-bit `a` is as in `mma_16x8x16`. For tf32, with g = lane / 4 and t = lane % 4, it holds
/// (row g, k t), (g + 8, t), (g, t + 4) and (g + 8, t + 4).
template <class T, int Count>
__device__ void wgmma_from_registers(float (&sums)[Count], const uint32_t (&a)[4], uint64_t b, bool accumulate) {
  static_assert(Count % 4 == 0 && Count <= 128 && sizeof(T) > 1);
  TCBENCH_FOR_EACH_WIDTH(TCBENCH_WGMMA_FROM_REGISTERS)
}

template <int Count>
__device__ void wgmma_tf32(float (&sums)[Count], const uint32_t (&a)[4], uint64_t b, bool accumulate) {
  wgmma_from_registers<float>(sums, a, b, accumulate);
}
// clang-format on

}  // namespace tcbench
