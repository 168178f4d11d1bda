#pragma once

// Copies fp32 inputs into lines along K, which is the only way that wgmma reads tf32, and splits
// them into bf16 pieces on the way if asked. A line of pieces goes in groups of 64 numbers:
//
//     | 64 large pieces | their middle ones | their small ones | the next 64 large ones | ...
//
// A line that has no room for its last group ends in slices of 16 numbers, a step of wgmma each:
//
//     ... | 16 large pieces | their middle ones | their small ones | 16 zeros | ...

#include "kernels/gemm/repack.h"

namespace tcbench::gemm_kernels {

inline constexpr int kGroupDepth = 64, kSliceDepth = 16;

constexpr int64_t pieces_length(int64_t depth) { return kPieces * round_up(depth, kGroupDepth); }

/// The same, but in slices where that is shorter.
constexpr int64_t sliced_pieces_length(int64_t depth) {
  const int64_t slices = ceil_div(depth % kGroupDepth, kSliceDepth);
  return slices < kPieces ? (kPieces * (depth / kGroupDepth) + slices) * kGroupDepth
                          : pieces_length(depth);
}

/// `extent` lines of `depth` numbers. By default, nothing.
struct Restaging {
  const float* source = nullptr;
  int64_t extent = 0, depth = 0;
  int64_t depth_stride = 0;
  /// The lines come in runs of `run`, as a tensor's pixels do in its images.
  int64_t run = INT64_MAX, stride = 0, run_stride = 0;
  void* target = nullptr;
  int64_t ld = 0;  ///< Of the target, whose lines are filled up with zeros.
  /// A run may have rows in its turn, so that pixels can be passed over.
  int64_t row = INT64_MAX, row_stride = 0;
};

inline Restaging restaging_of(const Repacking& job) {
  const Input& input = job.source;
  return {.source = static_cast<const float*>(input.data),
          .extent = input.extent * input.items,
          .depth = input.depth,
          .depth_stride = input.index(0, 1),
          .run = input.extent,
          .stride = input.index(1, 0),
          .run_stride = input.stride,
          .target = job.target,
          .ld = job.ld};
}

/// Does both in one launch. `element` is the targets': tf32, or bf16 for pieces.
void restage(Element element, const Restaging& first, const Restaging& second, bool dependent,
             cudaStream_t stream);

}  // namespace tcbench::gemm_kernels
