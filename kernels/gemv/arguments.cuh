#pragma once

#include "kernels/epilogue.h"
#include "kernels/kernel.h"

namespace tcbench::gemv_kernels {

/// What every GEMV kernel is launched with.
template <class T>
struct Arguments {
  const T* a;
  const T* x;
  int64_t m, k, lda;
  Epilogue y;
  float* partials;  ///< Where K is split over blocks: m sums for each split.

  Arguments(const Matmul& problem, const Operands& operands)
      : a(static_cast<const T*>(operands.a)),
        x(static_cast<const T*>(operands.b)),
        m(problem.m),
        k(problem.k),
        lda(problem.lda),
        y(problem, operands.out),
        partials(static_cast<float*>(operands.workspace)) {}

  template <bool Transposed>
  __device__ const T* at(int64_t row, int64_t depth) const {
    return a + (Transposed ? row * lda + depth : depth * lda + row);
  }
};

}  // namespace tcbench::gemv_kernels
