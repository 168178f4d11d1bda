#pragma once

// fp32 on tensor cores: three bf16 pieces hold all 24 bits of a number.

#include "kernels/ptx/mma.cuh"
#include "kernels/ptx/packet.cuh"

namespace tcbench {

/// Two numbers' pieces, largest first, each word a pair.
struct Pieces {
  uint32_t words[kPieces];
};

/// Truncating the first piece is the quicker. Rounding it leaves the others with a mean of 0, so
/// that the errors of their long sums cancel.
enum class FirstPiece { truncated, rounded };

/// No finite number gets an infinite piece. An infinity or a NaN gets a NaN.
template <FirstPiece kFirst = FirstPiece::truncated>
__device__ Pieces split_pair(float first, float second) {
  Pieces pieces{{__byte_perm(__float_as_uint(first), __float_as_uint(second), 0x7632)}};
#if __CUDA_ARCH__ >= 800
  if constexpr (kFirst == FirstPiece::rounded)
    asm("cvt.rn.satfinite.bf16x2.f32 %0, %1, %2;"
        : "=r"(pieces.words[0])
        : "f"(second), "f"(first));
#endif
#pragma unroll
  for (int i = 1; i < kPieces; ++i) {
    first -= __uint_as_float(pieces.words[i - 1] << 16);
    second -= __uint_as_float(pieces.words[i - 1] & 0xFFFF0000);
    pieces.words[i] = pack_pair<bfloat16>(first, second);
  }
  return pieces;
}

/// Adds one step of 32 rows by `Tiles` / 2 blocks of 8 columns to `sums`, in which the two halves
/// of the rows alternate. Tensor cores round towards zero. So the products go smallest first into
/// sums of their own, and CUDA cores add those up.
template <int Tiles, class Sums>
__device__ void add_products_of_pieces(const uint32_t (&a)[2][kPieces][4],
                                       const uint32_t (&b)[kPieces][Tiles], const Sums& sums) {
  float own[Tiles][4] = {};
#pragma unroll
  for (int order = kPieces - 1; order >= 0; --order) {
#pragma unroll
    for (int of_a = 0; of_a <= order; ++of_a) {
#pragma unroll
      for (int i = 0; i < Tiles; ++i) {
        mma_16x8x16<bfloat16>(own[i], a[i % 2][of_a],
                              {b[order - of_a][i & 2], b[order - of_a][i | 1]});
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 4 * Tiles; ++i) sums(i / 4)[i % 4] += own[i / 4][i % 4];
}

}  // namespace tcbench
