#pragma once

// fp32 on tensor cores: three bf16 pieces hold all 24 bits of a number.

#include "kernels/ptx/packet.cuh"

namespace tcbench {

inline constexpr int kPieces = 3;

/// Two numbers' pieces, largest first, each word a pair.
struct Pieces {
  uint32_t words[kPieces];
};

/// The first piece is truncated, so that no finite number rounds to infinity.
__device__ inline Pieces split_pair(float first, float second) {
  Pieces pieces{{__byte_perm(__float_as_uint(first), __float_as_uint(second), 0x7632)}};
#pragma unroll
  for (int i = 1; i < kPieces; ++i) {
    first -= __uint_as_float(pieces.words[i - 1] << 16);
    second -= __uint_as_float(pieces.words[i - 1] & 0xFFFF0000);
    pieces.words[i] = pack_pair<bfloat16>(first, second);
  }
  return pieces;
}

}  // namespace tcbench
