#pragma once

// Stores the implicit GEMMs' sums to an output of any type and layout.

#include "kernels/conv/geometry.h"
#include "kernels/gemm/output.cuh"
#include "kernels/ptx/predicated.cuh"

namespace tcbench::conv_kernels {

/// Where the filters are contiguous and aligned, two lanes write a pixel's 16.
template <class T>
__device__ void store_by_pixel(const Geometry& shape, T* out, int first_pixel, int first_filter,
                               const float* patch) {
  struct alignas(16) Eight {
    T values[8];
  };
  const int filter = threadIdx.x % 2 * 8;
#pragma unroll
  for (int pixel = threadIdx.x % kWarpSize / 2, pass = 0; pass < 2; ++pass, pixel += 16) {
    Eight eight;
#pragma unroll
    for (int i = 0; i < 8; ++i)
      eight.values[i] = T(patch[gemm_kernels::patch_index(pixel, filter + i)]);
    if (first_pixel + pixel < shape.pixels && first_filter + filter < shape.k)
      *reinterpret_cast<Eight*>(out + int64_t{first_pixel + pixel} * shape.k + first_filter +
                                filter) = eight;
  }
}

/// Where they are contiguous but not aligned, a lane writes one filter of every other pixel.
template <class T>
__device__ void store_by_filter(const Geometry& shape, T* out, int first_pixel, int first_filter,
                                const float* patch) {
  const int lane = gemm_kernels::lane_here(), filter = lane % 16, odd = lane / 16;
  const int pixels = first_filter + filter < shape.k ? shape.pixels - first_pixel - odd : 0;
  out += int64_t{first_pixel + odd} * shape.k + first_filter + filter;
#pragma unroll
  for (int pixel = 0; pixel < gemm_kernels::kPatchRows; pixel += 2, out += 2 * int64_t{shape.k})
    store_if(pixel < pixels, out, T(patch[gemm_kernels::patch_index(pixel + odd, filter)]));
}

/// Stores a warp's sums: patches of 32 pixels by 16 filters, `PatchesAcross` along the pixels.
/// Only the first `patches` count.
template <int PatchesAcross, int Count>
__device__ void store_warp_tile(const Geometry& shape, const gemm_kernels::Output& out,
                                int first_pixel, int first_filter, int split,
                                const float (&sums)[Count], float* patch,
                                int patches = Count / 16) {
  const int lane = threadIdx.x % kWarpSize;
  // Not unrolled, to keep the code short; the inner loop turns `current` into a constant.
#pragma unroll 1
  for (int current = 0; current < patches; ++current) {
    const int pixel = first_pixel + current % PatchesAcross * gemm_kernels::kPatchRows;
    const int filter = first_filter + current / PatchesAcross * gemm_kernels::kPatchCols;
    if (pixel >= shape.pixels || filter >= shape.k) continue;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < Count / 16; ++i) {
      if (i == current) gemm_kernels::stage_patch(patch, sums + 16 * i);
    }
    __syncwarp();
    if (shape.out.c == 1) {
      gemm_kernels::with_output_type(out, [&]<class T>(T) {
        T* const start = static_cast<T*>(out.data) + split * out.ld;
        shape.k % 8 == 0 ? store_by_pixel(shape, start, pixel, filter, patch)
                         : store_by_filter(shape, start, pixel, filter, patch);
      });
      continue;
    }
    float across[gemm_kernels::kPatchCols];
#pragma unroll
    for (int i = 0; i < gemm_kernels::kPatchCols; ++i)
      across[i] = patch[gemm_kernels::patch_index(lane, i)];
    gemm_kernels::store_series(
        out, split * out.ld + shape.output_of(pixel + lane) + filter * shape.out.c, shape.out.c,
        pixel + lane < shape.pixels ? shape.k - filter : 0, across);
  }
}

}  // namespace tcbench::conv_kernels
