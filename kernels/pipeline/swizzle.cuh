#pragma once

#include "kernels/pipeline/tiling.h"
#include "kernels/ptx/packet.cuh"

namespace tcbench::pipeline {

/// The swizzle is a function of the address, so tiles must start where its pattern does.
inline constexpr int kTileAlignment = 1024;

/// In line i, 16-byte packet p sits at place p ^ (i % 8). Eight lines' packets p thereby fall into
/// different banks, with no padding.
__device__ inline int swizzled_offset(int line, int packet) {
  return line * kLineBytes + (packet ^ line % 8) * kPacketBytes;
}

}  // namespace tcbench::pipeline
