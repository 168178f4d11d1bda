#pragma once

// The pipeline's epilogue for GEMM: it picks the fastest store that the tiling and C allow.

#include "kernels/gemm/cluster_sum.cuh"
#include "kernels/gemm/warp_store.cuh"
#include "kernels/pipeline/line_store.cuh"
#include "kernels/tensor_map.h"

namespace tcbench::gemm_kernels {

/// C is of type `Narrow` or fp32, as partial sums are.
template <class Narrow>
class MatrixEpilogue {
 public:
  MatrixEpilogue(const Output& c, const Tiling& tiling, const Schedule& schedule, bool streams)
      : c_(c), streams_(streams), cluster_sum_(tiling, schedule.splits) {
    const int size = size_of(c.element), splits = workspace_splits(tiling, schedule);
    const bool aligned = (reinterpret_cast<uintptr_t>(c.data) | c.ld * size) % 16 == 0;
    // TMA writes whole 16-byte pieces, and cannot add beta * C.
    has_map_ = aligned && (c.m * size % 16 == 0 || splits > 1) && c.beta == 0 &&
               splits == schedule.splits && !(tiling.transposed && size == 4);
    if (!has_map_) return;
    map_ = make_tensor_map(c.data, c.element,
                           {{c.m, 1, kLineBytes / size},
                            {c.n, c.ld, tiling.transposed ? kStoredLines : kPatchCols},
                            {splits, c.n * c.ld, 1}});
  }

  __device__ void prefetch() const {
    if (has_map_) prefetch_tensor_map(map_);
  }

  __device__ void attend() const {
    if (ClusterSum::is_used()) ClusterSum::attend();
  }

  template <int Count>
  __device__ __forceinline__ void store(Consumer& consumer, const Tiling& tiling, const Tile& tile,
                                        const float (&sums)[Count]) const {
    if (ClusterSum::is_used()) return cluster_sum_.store(c_, consumer, tiling, tile, sums);
    const bool transposed = tiling.transposed;
    const int col = tile.col + consumer.warp * kWarpCols;
    const Strip strip{transposed ? col : tile.row, transposed ? tile.row : col, tile.work.split,
                      tile.own_row - tile.row,
                      min(tiling.rows, static_cast<int>(transposed ? c_.n : c_.m) - tile.row)};
    // Transposed, a warpgroup's warps store together.
    const int together = transposed ? kConsumerCols : kWarpCols;
    const int first_col = transposed ? tile.col + consumer.group() * kConsumerCols : col;
    if (first_col + together <= tile.own_col || first_col >= (transposed ? c_.m : c_.n) ||
        strip.first >= strip.end)
      return;

    float whole_lines[round_up(Count, 32)] = {};
#pragma unroll
    for (int i = 0; i < Count; ++i) whole_lines[i] = sums[i];
    const bool is_f32 = kNarrow == Element::f32 || c_.element == Element::f32;
    if (!transposed && c_.beta == 0) {
      const WarpStore warp{strip, c_, consumer};
      const auto store_as = [&]<class T>(T) TCBENCH_INLINE {
        has_map_ ? warp.by_tma<T>(map_, streams_, whole_lines) : warp.by_element<T>(whole_lines);
      };
      is_f32 ? store_as(float{}) : store_as(Narrow{});
    } else if (is_f32 && c_.beta == 0) {
      store_transposed_floats(c_, strip, whole_lines);
    } else if (has_map_) {
      if constexpr (sizeof(Narrow) == 2)
        store_lines<Narrow>(consumer, map_, first_col, tile.row, strip.first, strip.end,
                            whole_lines, c_.alpha, streams_);
    } else {
      __builtin_assume(is_f32 || c_.element == kNarrow);
      store_by_patches<Count == 128 ? 16 : 8>(c_, strip, transposed, whole_lines,
                                              shared_floats(consumer.buffers(consumer.warp)));
    }
  }

 private:
  static constexpr Element kNarrow = std::is_same_v<Narrow, float>  ? Element::f32
                                     : std::is_same_v<Narrow, half> ? Element::f16
                                                                    : Element::bf16;

  Output c_;
  bool has_map_, streams_;
  ClusterSum cluster_sum_;
  CUtensorMap map_{};
};

}  // namespace tcbench::gemm_kernels
