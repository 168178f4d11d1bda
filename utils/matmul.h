#pragma once

#include "utils/workload.h"

namespace tcbench {

/// C(m x n) = alpha * op(A) * op(B) + beta * C, column-major as in BLAS.
/// A GEMV is the case n = 1, with x as B and y as C.
struct Matmul {
  Op op = Op::gemv;
  Types types = Types::f32;
  bool trans_a = false;
  bool trans_b = false;
  int64_t m = 1, n = 1, k = 1;
  int64_t lda = 1, ldb = 1, ldc = 1;
  float alpha = 1;
  float beta = 0;
  int64_t offset = 0;  ///< Elements by which every pointer lies past a 256-byte boundary.

  Element input() const { return info(types).input; }
  Element output() const { return info(types).output; }
  MatrixShape a() const { return {input(), trans_a ? k : m, trans_a ? m : k, lda}; }
  MatrixShape b() const { return {input(), trans_b ? n : k, trans_b ? k : n, ldb}; }
  MatrixShape c() const { return {output(), m, n, ldc}; }

  /// Where op(A)(row, depth) and op(B)(depth, col) are stored.
  TCBENCH_HOST_DEVICE int64_t a_index(int64_t row, int64_t depth) const {
    return trans_a ? row * lda + depth : depth * lda + row;
  }
  TCBENCH_HOST_DEVICE int64_t b_index(int64_t depth, int64_t col) const {
    return trans_b ? depth * ldb + col : col * ldb + depth;
  }

  /// The largest power of two, in bytes and up to 256, that divides the pointer to `operand`.
  int pointer_alignment(const MatrixShape& operand) const;
  /// The same for the start of every column of `operand`.
  int column_alignment(const MatrixShape& operand) const;

  /// This problem with no padding between columns.
  Matmul packed() const;
};

/// A GEMV with the default parameters. `layout` is 'n' or 't'.
Matmul gemv_problem(Types types, char layout, int64_t m, int64_t k);

/// A GEMM with the default parameters. `layout` is "nn", "nt", "tn" or "tt".
Matmul gemm_problem(Types types, std::string_view layout, int64_t m, int64_t n, int64_t k);

Workload describe(const Matmul& problem);

}  // namespace tcbench
