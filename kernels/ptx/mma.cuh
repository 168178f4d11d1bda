#pragma once

// The warp-level tensor-core product.

#include <type_traits>

#include "utils/problem/element.h"

namespace tcbench {

/// Whether the code being compiled has tensor-core instructions for T: sm_75 has none for bf16.
template <class T>
inline constexpr bool kHasTensorCores =
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
    std::is_same_v<T, half>;
#else
    true;
#endif

#define TCBENCH_MMA_16X8X16(TYPE)                                                     \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." TYPE "." TYPE                 \
               ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])           \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

/// sums(16 x 8) += a(16 x 16) * b(16 x 8). With g = lane / 4 and t = lane % 4, a lane holds pairs:
///
///     a[0]: row g,     k 2t      a[2]: row g,     k 2t + 8      sums[0, 1]: row g,     column 2t
///     a[1]: row g + 8, k 2t      a[3]: row g + 8, k 2t + 8      sums[2, 3]: row g + 8, column 2t
///     b[0]: column g,  k 2t      b[1]: column g,  k 2t + 8
template <class T>
__device__ void mma_16x8x16(float (&sums)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<T, half>) {
    TCBENCH_MMA_16X8X16("f16");
  } else {
    TCBENCH_MMA_16X8X16("bf16");
  }
#else
  if (!kHasTensorCores<T>) __trap();
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[2 * i]), "r"(a[2 * i + 1]), "r"(b[i]));
  }
#endif
}

#undef TCBENCH_MMA_16X8X16

/// Loads four 8 x 8 matrices from shared memory; lanes 8i to 8i + 7 name the rows of matrix i.
template <bool Transposed>
__device__ void load_matrices(uint32_t (&words)[4], uint32_t address) {
  if constexpr (Transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
  }
}

/// Two matrices, named by the first 16 lanes.
template <bool Transposed>
__device__ void load_matrices(uint32_t (&words)[2], uint32_t address) {
  static_assert(!Transposed);
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
               : "=r"(words[0]), "=r"(words[1])
               : "r"(address)
               : "memory");
}

/// The reverse of four, from sm_90 on.
template <bool Transposed>
__device__ void store_matrices(uint32_t address, uint32_t first, uint32_t second, uint32_t third,
                               uint32_t fourth) {
  if constexpr (Transposed) {
    asm volatile(
        "stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address),
        "r"(first), "r"(second), "r"(third), "r"(fourth)
        : "memory");
  } else {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address),
                 "r"(first), "r"(second), "r"(third), "r"(fourth)
                 : "memory");
  }
}

}  // namespace tcbench
