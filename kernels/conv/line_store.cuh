#pragma once

// Hopper's way to an nhwc output. A warpgroup has summed 64 filters, which are one 128-byte line of
// each pixel. It transposes its sums into such lines, and TMA stores them.

#include "kernels/gemm/swizzled_tile.cuh"
#include "kernels/gemm/wgmma_tile.cuh"

namespace tcbench::conv_kernels {

/// Stages the lines of `Pixels` pixels, a multiple of 16, at the 1024-byte boundary `lines`.
template <class T, int Pixels>
__device__ void stage_lines(uint32_t lines, const float* sums) {
  const int lane = threadIdx.x % kWarpSize, warp = threadIdx.x % kWarpgroupSize / kWarpSize;
  lines += gemm_kernels::swizzled_offset(lane / 16 * 8 + lane % 8, 2 * warp + lane / 8 % 2);
#pragma unroll
  for (int i = 0; i < Pixels / 16; ++i) {
    const auto pair = [&](int j) {
      return pack_pair<T>(sums[8 * i + 2 * j], sums[8 * i + 2 * j + 1]);
    };
    asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                     lines + i * 16 * gemm_kernels::kLineBytes),
                 "r"(pair(0)), "r"(pair(1)), "r"(pair(2)), "r"(pair(3))
                 : "memory");
  }
  fence_async_proxy();
}

}  // namespace tcbench::conv_kernels
