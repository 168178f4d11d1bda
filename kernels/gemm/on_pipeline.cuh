#pragma once

// Puts a GEMM on pipeline/persistent.cuh. Each precision brings its arithmetic, in a file of its
// own.

#include "kernels/gemm/matrix_epilogue.cuh"
#include "kernels/gemm/matrix_loader.cuh"
#include "kernels/pipeline/persistent.cuh"
#include "kernels/pipeline/sum_steps.cuh"

namespace tcbench::gemm_kernels {

/// Everything about a launch that needs no pointer.
struct PipelinePlan {
  Matmul problem;
  Tiling tiling;
  Schedule schedule;
  SharedLayout layout;
  int clusters, producers;
  bool queued, prefetches;

  PipelinePlan(const Matmul& product, const DeviceInfo& device, const Tiling& chosen);

  int scratch_bytes() const;
  BalancedShares scheduler(const Product& product) const;
  MatrixLoader loader(const Product& product) const;
  /// Large bursts of evict-first stores push each other out, and so wait for DRAM.
  bool streams_output() const {
    return schedule.steps_per_split < 32 || problem.output() != Element::f32;
  }

  /// The arithmetic is made from the tiling and the product, whose `a` gives the tiles' rows.
  template <class Arithmetic, class Epilogue>
  Multiply multiply() const {
    return [*this](Product product, bool dependent, cudaStream_t stream) {
      if (tiling.transposed) std::swap(product.a, product.b);
      const Parts<BalancedShares, MatrixLoader, Arithmetic, Epilogue> parts{
          layout, scheduler(product), loader(product), Arithmetic(*this, product),
          Epilogue(product.c, tiling, schedule, layout, streams_output())};
      launch_persistent(parts, clusters, dependent, stream);
    };
  }

  /// Picks the smallest of the kernels `Arithmetic<Least rows, Most rows, Most columns>` that has
  /// the tile. Two blocks of the first fit an SM, so the next call's can get ready beside them. The
  /// second spares middling tiles the last one's long code, which costs each some 0.3 us.
  template <Types kTypes, template <int, int, int> class Arithmetic, class Epilogue>
  Multiply multiply_in_any_tile() const {
    constexpr TileRange kRange = tile_range(kTypes);
    constexpr int kMiddle = kMostTileRows / 2;
    if constexpr (kRange.most_wide > 0) {
      if (tiling.cols == kWideTileCols)
        return multiply<Arithmetic<kLeastWideRows, kRange.most_wide, kWideTileCols>, Epilogue>();
    }
    if (tiling.rows <= kRange.most_small)
      return multiply<Arithmetic<kRange.step, kRange.most_small, 128>, Epilogue>();
    if (tiling.rows <= kMiddle)
      return multiply<Arithmetic<kRange.most_small + kRange.step, kMiddle, 128>, Epilogue>();
    return multiply<Arithmetic<kMiddle + kRange.step, kMostTileRows, 128>, Epilogue>();
  }
};

/// What an arithmetic for a range of tiles has in common.
template <int LeastRows, int MostRows, int MostCols>
struct AnyRows {
  static constexpr int kMostRows = MostRows, kMostCols = MostCols;
  int rows;

  AnyRows(const PipelinePlan& plan, const Product& /*product*/) : rows(plan.tiling.rows) {}

  template <int Step, class MainLoop>
  __device__ __forceinline__ void with_own_sums(float (&sums)[MostRows / 2],
                                                MainLoop main_loop) const {
    with_rows<LeastRows, MostRows, Step>(rows, sums, main_loop);
  }
};

/// `with_step_product`, for the layouts that `row_range` offers with so many sums.
template <class T, int Count, class MainLoop>
__device__ __forceinline__ void with_layout(bool a_along_k, bool b_along_k, MainLoop main_loop) {
  if constexpr (2 * Count % kRowsStepAcrossK == 0) {
    with_step_product<T>(a_along_k, b_along_k, main_loop);
  } else {
    b_along_k ? main_loop(StepProduct<T, true, true>{}) : main_loop(StepProduct<T, true, false>{});
  }
}

Multiply multiply_in_turns(const PipelinePlan& plan);
Multiply multiply_bf16x3(const PipelinePlan& plan);
Multiply multiply_tf32(const PipelinePlan& plan);
Multiply multiply_tf32_from_registers(const PipelinePlan& plan);
Multiply multiply_fp8(const PipelinePlan& plan);
Multiply multiply_acc16(const PipelinePlan& plan);
Multiply multiply_f16(const PipelinePlan& plan);
Multiply multiply_bf16(const PipelinePlan& plan);

}  // namespace tcbench::gemm_kernels
