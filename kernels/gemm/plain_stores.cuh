#pragma once

// A consumer warp's stores without TMA, for what warp_store.cuh and pipeline/line_store.cuh leave.

#include "kernels/gemm/output.cuh"
#include "kernels/pipeline/held_rows.cuh"
#include "kernels/ptx/predicated.cuh"

namespace tcbench::gemm_kernels {

using pipeline::Strip;

/// For a transposed tile of an fp32 output with beta = 0: a warp's sums are whole sectors of C.
template <int Count>
__device__ void store_transposed_floats(const Output& c, const Strip& strip,
                                        const float (&sums)[Count]) {
  const int lane = lane_here(), row = strip.row + lane / 4, col = lane % 4 * 2;
  const int upper = row < c.m && strip.first < strip.end ? strip.end - col : 0,
            lower = row + 8 < c.m ? upper : 0;
  float* target = static_cast<float*>(c.data) + c.index(row, strip.col + col, strip.layer);
#pragma unroll
  for (int at = 0; at < 2 * Count; at += 8, target += 8 * c.ld) {
    if (at % 32 == 0 && at >= strip.end) break;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      store_if(at + i % 2 < (i < 2 ? upper : lower), target + i % 2 * c.ld + i / 2 * 8,
               c.alpha * sums[at / 2 + i]);
    }
  }
}

/// For any tile and any output. The lanes lie along C's rows, of which a transposed patch has 16
/// only: each half of the warp then takes every other column. A lane has `Batch` loads in flight.
template <class Narrow, int Batch, int Count>
__device__ void store_by_patches(const Output& c, const Strip& strip, bool transposed,
                                 const float (&sums)[Count], float* patch) {
  // Not unrolled, to keep the code short; the inner loop turns `at` into a constant.
#pragma unroll 1
  for (int at = strip.first / kPatchRows * kPatchRows; at < strip.end; at += kPatchRows) {
    __syncwarp();
#pragma unroll
    for (int i = 0; i < Count / 16; ++i) {
      if (i * kPatchRows == at) stage_patch(patch, sums + 16 * i);
    }
    __syncwarp();
#pragma unroll 1
    for (int done = 0; done < kPatchCols; done += Batch) {
      const int lane = lane_here(), stride = transposed ? 2 : 1;
      const int row = transposed ? lane % kPatchCols : lane,
                col = transposed ? 2 * done + lane / kPatchCols : done;
      float across[Batch];
#pragma unroll
      for (int i = 0; i < Batch; ++i)
        across[i] = patch[transposed ? patch_index(col + 2 * i, row) : patch_index(row, col + i)];
      const int count = transposed
                            ? (strip.row + row < c.m ? (strip.end - at - col + 1) / 2 : 0)
                            : (at + row < strip.end ? static_cast<int>(c.n) - strip.col - col : 0);
      const int own_row = strip.row + row + (transposed ? 0 : at);
      int layer = strip.layer;
      asm volatile("" : "+r"(layer));  // As for `lane_here`.
      store_series<Narrow>(c, c.index(own_row, strip.col + col + (transposed ? at : 0), layer),
                           stride * c.ld, count, across, InRow{own_row});
    }
  }
}

}  // namespace tcbench::gemm_kernels
