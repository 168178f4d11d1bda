#pragma once

// The pipeline's arithmetic for fp16 and bf16. Each type has a file, so that they compile side by
// side.

#include "kernels/gemm/on_pipeline.cuh"

namespace tcbench::gemm_kernels {

template <class T>
struct SixteenBits {
  template <int LeastRows, int MostRows, int MostCols>
  struct InTiles : AnyRows<LeastRows, MostRows, MostCols> {
    static constexpr int kDepth = kStepDepth, kRegisters = MostRows / 2;
    static constexpr bool kHoldsRows = MostRows == kMostTileRows;
    bool a_along_k, b_along_k;

    InTiles(const PipelinePlan& plan, const Product& product)
        : AnyRows<LeastRows, MostRows, MostCols>(plan, product),
          a_along_k(product.a.along_k),
          b_along_k(product.b.along_k) {}

    __device__ __forceinline__ void sum(Consumer& consumer, const Stretch& work,
                                        float (&sums)[MostRows / 2]) const {
      clear(sums);
      add(consumer, work, 0, work.steps, sums);
    }

    __device__ __forceinline__ void add(Consumer& consumer, const Stretch& work, int done,
                                        int steps, float (&sums)[MostRows / 2]) const {
      const Stagger stagger(consumer, work.steps, done);
      add_with_rows<LeastRows, MostRows, kTileRowsStep>(
          this->rows, sums, [&]<int Count>(float(&own)[Count]) TCBENCH_INLINE {
            with_layout<T, Count>(a_along_k, b_along_k, [&](auto multiply) TCBENCH_INLINE {
              sum_steps(consumer, steps, multiply, own, stagger);
            });
          });
    }
  };

  static Multiply multiply(const PipelinePlan& plan) {
    return plan.multiply_in_any_tile<Types::f16, InTiles, MatrixEpilogue<T>>();
  }
};

}  // namespace tcbench::gemm_kernels
