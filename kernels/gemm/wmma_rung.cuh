#pragma once

// What the two WMMA rungs share.

#include "kernels/gemm/output.cuh"
#include "kernels/gemm/variants.cuh"
#include "kernels/wmma.cuh"

namespace tcbench::gemm_kernels {

/// A fragment's layout is opaque, so it takes the way through `staging`, the warp's own.
__device__ inline void store_fragment(const Output& c, int64_t first_row, int64_t first_col,
                                      const FragmentC<float>& sums, float* staging) {
  __syncwarp();
  wmma::store_matrix_sync(staging, sums, kFragment, wmma::mem_col_major);
  __syncwarp();
  const int row = threadIdx.x % kFragment, first = threadIdx.x % kWarpSize / kFragment * 8;
#pragma unroll 1
  for (int col = first; col < first + 8; ++col) {
    float sum[1] = {staging[col * kFragment + row]};
    const bool inside = first_row + row < c.m && first_col + col < c.n;
    store_series(c, c.index(first_row + row, first_col + col, 0), 1, inside, sum);
  }
}

}  // namespace tcbench::gemm_kernels
