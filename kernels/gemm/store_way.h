#pragma once

// The fastest store that a tiling and its output allow. The host picks it, so that the kernel's
// way from its last product to its first store is short.

#include "kernels/gemm/tiling.h"

namespace tcbench::gemm_kernels {

/// "Narrow" is a 16-bit type. Boxes, columns and elements are in warp_store.cuh, lines in
/// pipeline/line_store.cuh, packets in pipeline/packet_store.cuh, and sectors and patches in
/// plain_stores.cuh.
///
/// Each is a bit. Tests for equality would become a jump table, and reading that is a cache miss.
enum class StoreWay {
  none = 0,  ///< For a warp whose part of a tile is outside C, or another tile's.
  narrow_boxes = 1 << 0,
  narrow_lines = 1 << 1,
  float_boxes = 1 << 2,
  float_sectors = 1 << 3,
  narrow_columns = 1 << 4,
  float_elements = 1 << 5,
  in_cluster = 1 << 6,
  patches = 1 << 7,
  gated_packets = 1 << 8,
  gelu_lines = 1 << 9,
  narrow_elements = 1 << 10,
  fuse_first = 1 << 11,  ///< The sums take the epilogue in place, and then go their way.
  by_tma = narrow_boxes | narrow_lines | gelu_lines | float_boxes,
  /// Those of transposed tiles that need few registers beside the sums.
  lean = narrow_lines | gelu_lines | gated_packets | float_sectors,
  any = -1,
};

TCBENCH_HOST_DEVICE constexpr bool is_among(StoreWay way, StoreWay ways) {
  return (static_cast<int>(way) & static_cast<int>(ways)) != 0;
}

/// `c` is what the pipeline writes: C, or the partial sums.
inline StoreWay store_way(const Output& c, const Tiling& tiling, const Schedule& schedule,
                          const SharedLayout& layout) {
  if (c.fusion == Fusion::swiglu) return StoreWay::gated_packets;
  if (workspace_splits(tiling, schedule) < schedule.splits) return StoreWay::in_cluster;
  if (c.beta != 0) return StoreWay::patches;
  const int size = size_of(c.element);
  // TMA writes whole 16-byte pieces, which only partial sums have the padding for.
  const bool fits_tma =
      (reinterpret_cast<uintptr_t>(c.data) | (c.ld | c.stride) * size) % 16 == 0 &&
      (c.m * size % 16 == 0 || schedule.splits > 1);
  if (size == 4) {
    if (tiling.transposed) return StoreWay::float_sectors;
    return fits_tma ? StoreWay::float_boxes : StoreWay::float_elements;
  }
  if (tiling.transposed && fits_tma)
    return has_gelu(c.fusion) ? StoreWay::gelu_lines : StoreWay::narrow_lines;
  if (tiling.transposed) return StoreWay::patches;
  if (fits_tma) return StoreWay::narrow_boxes;
  if (tiling.rows <= kMostRowsByElement) return StoreWay::narrow_elements;
  return layout.store_buffers > 1 ? StoreWay::narrow_columns : StoreWay::patches;
}

}  // namespace tcbench::gemm_kernels
