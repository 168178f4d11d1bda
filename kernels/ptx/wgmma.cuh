#pragma once

// Hopper's warpgroup-level tensor-core product (sm_90a). Both operands come from shared memory.

#include <type_traits>

#include "utils/element.h"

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

/// Makes ordinary stores to shared memory visible to wgmma and to the copy engine.
__device__ inline void fence_async_proxy() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Inline PTX needs every accumulator spelled out, once as text and once as an operand.
// clang-format off
#define TCBENCH_TEXT_16 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define TCBENCH_TEXT_32 TCBENCH_TEXT_16 \
  ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define TCBENCH_TEXT_48 TCBENCH_TEXT_32 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47"
#define TCBENCH_TEXT_64 TCBENCH_TEXT_48 \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define TCBENCH_TEXT_80 TCBENCH_TEXT_64 \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79"
#define TCBENCH_TEXT_96 TCBENCH_TEXT_80 \
  ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define TCBENCH_TEXT_112 TCBENCH_TEXT_96 \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111"
#define TCBENCH_TEXT_128 TCBENCH_TEXT_112 \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126," \
  " %127"
#define TCBENCH_FOUR(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define TCBENCH_SIXTEEN(i) TCBENCH_FOUR(i), TCBENCH_FOUR(i + 4), TCBENCH_FOUR(i + 8), TCBENCH_FOUR(i + 12)
#define TCBENCH_SUMS_16 TCBENCH_SIXTEEN(0)
#define TCBENCH_SUMS_32 TCBENCH_SUMS_16, TCBENCH_SIXTEEN(16)
#define TCBENCH_SUMS_48 TCBENCH_SUMS_32, TCBENCH_SIXTEEN(32)
#define TCBENCH_SUMS_64 TCBENCH_SUMS_48, TCBENCH_SIXTEEN(48)
#define TCBENCH_SUMS_80 TCBENCH_SUMS_64, TCBENCH_SIXTEEN(64)
#define TCBENCH_SUMS_96 TCBENCH_SUMS_80, TCBENCH_SIXTEEN(80)
#define TCBENCH_SUMS_112 TCBENCH_SUMS_96, TCBENCH_SIXTEEN(96)
#define TCBENCH_SUMS_128 TCBENCH_SUMS_112, TCBENCH_SIXTEEN(112)

#define TCBENCH_WGMMA_TYPED(TYPE, N, COUNT, A, B, KEEP, FLIP_A, FLIP_B)                     \
  asm volatile("{ .reg .pred keep; setp.ne.b32 keep, %" #KEEP ", 0;"                        \
               "wgmma.mma_async.sync.aligned.m64n" #N "k16.f32." TYPE "." TYPE              \
               " {" TCBENCH_TEXT_##COUNT "}, %" #A ", %" #B ", keep, 1, 1, %" #FLIP_A       \
               ", %" #FLIP_B "; }"                                                          \
               : TCBENCH_SUMS_##COUNT                                                       \
               : "l"(a), "l"(b), "r"(int{accumulate}), "n"(int{!AlongKA}), "n"(int{!AlongKB}))

#define TCBENCH_WGMMA(N, ...)                       \
  if constexpr (Count == N / 2) {                   \
    if constexpr (std::is_same_v<T, half>) {        \
      TCBENCH_WGMMA_TYPED("f16", N, __VA_ARGS__);   \
    } else {                                        \
      TCBENCH_WGMMA_TYPED("bf16", N, __VA_ARGS__);  \
    }                                               \
  }

/// Starts sums(64 x N) = a(64 x 16) * b(16 x N) [+ sums], with N = 2 * Count. `AlongK` says that
/// an operand's lines run along K. Warp w holds rows 16w to 16w + 15; every four sums are one
/// 16 x 8 block, laid out as in `mma_16x8x16`.
template <class T, bool AlongKA, bool AlongKB, int Count>
__device__ void wgmma(float (&sums)[Count], uint64_t a, uint64_t b, bool accumulate) {
  static_assert(Count % 16 == 0 && Count <= 128);
  TCBENCH_WGMMA(32, 16, 16, 17, 18, 19, 20)
  TCBENCH_WGMMA(64, 32, 32, 33, 34, 35, 36)
  TCBENCH_WGMMA(96, 48, 48, 49, 50, 51, 52)
  TCBENCH_WGMMA(128, 64, 64, 65, 66, 67, 68)
  TCBENCH_WGMMA(160, 80, 80, 81, 82, 83, 84)
  TCBENCH_WGMMA(192, 96, 96, 97, 98, 99, 100)
  TCBENCH_WGMMA(224, 112, 112, 113, 114, 115, 116)
  TCBENCH_WGMMA(256, 128, 128, 129, 130, 131, 132)
}
// clang-format on

}  // namespace tcbench
