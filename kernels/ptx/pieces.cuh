#pragma once

// fp32 on tensor cores: three bf16 pieces hold all 24 bits of a number.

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

}  // namespace tcbench
