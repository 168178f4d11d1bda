#pragma once

// The pipeline's epilogue for GEMM.

#include "kernels/gemm/cluster_sum.cuh"
#include "kernels/gemm/store_way.h"
#include "kernels/gemm/tile_fusion.cuh"
#include "kernels/gemm/warp_store.cuh"
#include "kernels/pipeline/packet_store.cuh"
#include "kernels/tensor_map.h"

namespace tcbench::gemm_kernels {

/// C is of type `Narrow` or fp32, as partial sums are. A kernel whose tiles are all transposed
/// says so, and is spared the other stores. It may narrow them further to `kWays`.
template <class Narrow, bool OnlyTransposed = false, StoreWay kWays = StoreWay::any>
class MatrixEpilogue {
 public:
  struct Place {
    Strip strip;
    StoreWay way;
    typename TileFusion<Narrow>::Bias bias;
  };

  MatrixEpilogue(const Output& c, const Tiling& tiling, const Schedule& schedule,
                 const SharedLayout& layout, bool streams)
      : c_(c),
        cols_(static_cast<int>(c.fusion == Fusion::swiglu ? 2 * c.m
                               : tiling.transposed        ? c.m
                                                          : c.n)),
        way_(store_way(c, tiling, schedule, layout)),
        first_way_(way_),
        streams_(streams),
        fusion_(c),
        cluster_sum_(tiling, schedule.splits) {
    // The stores of output.cuh and of lines apply the epilogue themselves, but lines have no ReLU.
    const bool store_fuses = c.beta != 0 || is_among(way_, StoreWay::in_cluster) ||
                             is_among(way_, StoreWay::gated_packets) ||
                             is_among(way_, StoreWay::gelu_lines) ||
                             (way_ == StoreWay::narrow_lines && !has_relu(c.fusion));
    if (c.fusion != Fusion::none && !store_fuses) {
      first_way_ = StoreWay::fuse_first;
      c_.alpha = 1, c_.bias = nullptr, c_.fusion = Fusion::none;
    }
    // These stores skip the rows before a strip's first. A bias would have to be waited for.
    rehearses_ = c.fusion == Fusion::none &&
                 (is_among(way_, StoreWay::by_tma) || way_ == StoreWay::float_sectors);
    if (!is_among(way_, StoreWay::by_tma)) return;
    map_ = make_tensor_map(c.data, c.element,
                           {{c.m, 1, kLineBytes / size_of(c.element)},
                            {c.n, c.ld, tiling.transposed ? kStoredLines : kPatchCols},
                            {int64_t{schedule.splits} * schedule.items, c.stride, 1}});
  }

  __device__ void prefetch() const {
    if (is_among(way_, StoreWay::by_tma)) prefetch_tensor_map(map_);
    fusion_.prefetch(c_);
  }

  /// The last consumer does it for all. The others meanwhile fetch the main loop's code.
  __device__ bool rehearses(const Consumer& consumer) const {
    return rehearses_ && consumer.group() == blockDim.x / kWarpgroupSize - 2;
  }

  __device__ Place place_of(const Consumer& consumer, const Tiling& tiling,
                            const Tile& tile) const {
    const bool transposed = OnlyTransposed || tiling.transposed,
               in_cluster = way_ == StoreWay::in_cluster;
    const int col = tile.col + (in_cluster ? 0 : consumer.warp * kWarpCols);
    const int first = tile.own_row - tile.row,
              end = min(tiling.rows, static_cast<int>(transposed ? c_.n : c_.m) - tile.row);
    // Transposed, a warpgroup's warps store together.
    const int together = transposed ? kConsumerCols : kWarpCols;
    const int first_col = transposed ? tile.col + consumer.group() * kConsumerCols : col;
    const bool has_sums = first_col + together > tile.own_col && first_col < cols_ &&
                          (first < end || tile.work.steps == 0);
    const StoreWay way = has_sums || in_cluster ? first_way_ : StoreWay::none;
    Place place{
        {computed_now(transposed ? col : tile.row), computed_now(transposed ? tile.row : col),
         computed_now(in_cluster ? tile.work.item : tile.work.layer), computed_now(first),
         computed_now(end)},
        static_cast<StoreWay>(computed_now(static_cast<int>(way)))};
    fusion_.load_bias(c_, place.strip, transposed, place.bias);
    return place;
  }

  template <int Count, class Held = NothingHeld>
  __device__ __forceinline__ void store(Consumer& consumer, const Tiling& tiling,
                                        const Place& place, float (&sums)[Count],
                                        Held&& held = {}) const {
    StoreWay way = place.way;
    if (is(way, StoreWay::fuse_first)) [[unlikely]] {
      fusion_.apply(c_, place.strip, OnlyTransposed || tiling.transposed, place.bias, sums);
      way = way_;
    }
    store_by(way, consumer, tiling, place, sums, held);
  }

  __device__ __forceinline__ void store_held(Consumer& consumer, const HeldRows& held) const {
    const auto word = [&](int i) { return held.words[i]; };
    is_among(way_, StoreWay::narrow_boxes)
        ? WarpStore{held.strip, c_, consumer}.narrow_boxes<HeldRows::kWords>(map_, streams_, word)
        : store_lines<HeldRows::kWords>(consumer, map_, held.strip, streams_, word);
  }

 private:
  static constexpr bool kHasNarrow = sizeof(Narrow) == 2;

  __device__ __forceinline__ static bool is(StoreWay way, StoreWay kind) {
    return is_among(kWays, kind) && is_among(way, kind);
  }

  template <int Count, class Held>
  __device__ __forceinline__ void store_by(StoreWay way, Consumer& consumer, const Tiling& tiling,
                                           const Place& place, const float (&sums)[Count],
                                           Held& held) const {
    constexpr int kWords = round_up(Count, 32) / 2;
    const Strip& strip = place.strip;
    float whole_lines[round_up(Count, 32)] = {};
#pragma unroll
    for (int i = 0; i < Count; ++i) whole_lines[i] = sums[i];
    const WarpStore warp{strip, c_, consumer};
    const int group_row = strip.row - consumer.warp % 4 * kWarpCols;  // In a transposed tile.
    const auto by_lines = [&](const auto& finish) TCBENCH_INLINE {
      if constexpr (kHasNarrow) {
        store_or_hold<kWords>(held, {group_row, strip.col, strip.layer, strip.first, strip.end},
                              true, words_of<Narrow>(whole_lines, finish),
                              [&](const Strip& part, auto words, const auto& word) TCBENCH_INLINE {
                                store_lines<words>(consumer, map_, part, streams_, word);
                              });
      }
    };
    if (kHasNarrow && !OnlyTransposed && is(way, StoreWay::narrow_boxes)) {
      if constexpr (kHasNarrow) {
        store_or_hold<kWords>(
            held, strip, false, words_of<Narrow>(whole_lines, LineFinish<>{c_.alpha}),
            [&](const Strip& part, auto words, const auto& word) TCBENCH_INLINE {
              WarpStore{part, c_, consumer}.narrow_boxes<words>(map_, streams_, word);
            });
      }
    } else if (kHasNarrow && is(way, StoreWay::narrow_lines)) {
      by_lines(first_way_ == way_ ? fusion_.template line_finish<false>(place.bias)
                                  : LineFinish<>{});
    } else if (!OnlyTransposed && is(way, StoreWay::float_boxes)) {
      warp.float_boxes(map_, streams_, whole_lines);
    } else if (is(way, StoreWay::float_sectors)) {
      store_transposed_floats(c_, strip, whole_lines);
    } else if (kHasNarrow && !OnlyTransposed && is(way, StoreWay::narrow_elements)) {
      constexpr int kSums =
          2 * Count < kMostRowsByElement ? round_up(Count, 16) : kMostRowsByElement / 2;
      warp.by_element<Narrow>(reinterpret_cast<const float(&)[kSums]>(whole_lines));
    } else if (kHasNarrow && !OnlyTransposed && is(way, StoreWay::narrow_columns)) {
      if constexpr (kHasNarrow && 2 * Count > kMostRowsByElement) warp.by_column<Narrow>(sums);
    } else if (!OnlyTransposed && is(way, StoreWay::float_elements)) {
      warp.by_element<float>(whole_lines);
    } else if (is(way, StoreWay::in_cluster)) {
      cluster_sum_.template store<Narrow>(c_, consumer, tiling, strip.row, strip.col, strip.layer,
                                          sums);
    } else if (kHasNarrow && is(way, StoreWay::gelu_lines)) {
      by_lines(fusion_.template line_finish<true>(place.bias));
    } else if (kHasNarrow && is(way, StoreWay::gated_packets)) {
      if constexpr (kHasNarrow) {
        const Lines<Narrow> lines{
            static_cast<Narrow*>(c_.data) + c_.index(group_row / 2, strip.col, strip.layer), c_.ld,
            static_cast<int>(c_.m) - group_row / 2, strip.first, strip.end};
        store_packets<true>(consumer, lines, whole_lines, c_.alpha);
      }
    } else if (is(way, StoreWay::patches)) {
      store_by_patches<Narrow, Count == 128 ? 16 : 8>(
          c_, strip, OnlyTransposed || tiling.transposed, whole_lines,
          shared_floats(consumer.buffers(consumer.warp)));
    }
  }

  Output c_;
  int cols_;  ///< Of all tiles.
  StoreWay way_, first_way_;
  bool streams_;
  bool rehearses_;
  TileFusion<Narrow> fusion_;
  ClusterSum cluster_sum_;
  CUtensorMap map_{};
};

}  // namespace tcbench::gemm_kernels
