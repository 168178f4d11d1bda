#include "utils/matmul.h"

#include <numeric>

#include "utils/text.h"

namespace tcbench {

int Matmul::pointer_alignment(const MatrixShape& operand) const {
  return static_cast<int>(std::gcd<int64_t>(256, offset * size_of(operand.element)));
}

int Matmul::column_alignment(const MatrixShape& operand) const {
  const int64_t stride = operand.cols > 1 ? operand.ld * size_of(operand.element) : 0;
  return static_cast<int>(std::gcd<int64_t>(pointer_alignment(operand), stride));
}

Matmul Matmul::packed() const {
  Matmul result = *this;
  result.lda = a().rows;
  result.ldb = b().rows;
  result.ldc = m;
  return result;
}

Matmul gemv_problem(Types types, char layout, int64_t m, int64_t k) {
  return Matmul{.op = Op::gemv, .types = types, .trans_a = layout == 't', .m = m, .k = k}.packed();
}

Matmul gemm_problem(Types types, std::string_view layout, int64_t m, int64_t n, int64_t k) {
  return Matmul{Op::gemm, types, layout[0] == 't', layout[1] == 't', m, n, k}.packed();
}

Workload describe(const Matmul& problem) {
  const bool is_gemm = problem.op == Op::gemm;
  std::string family =
      concat(is_gemm ? "gemm/" : "gemv/", info(problem.types).name, problem.trans_a ? "/t" : "/n");
  if (is_gemm) family += problem.trans_b ? 't' : 'n';

  std::string dimensions =
      concat("M:", problem.m, is_gemm ? concat("/N:", problem.n) : "", "/K:", problem.k);
  const Matmul packed = problem.packed();
  if (problem.lda != packed.lda) dimensions += concat("/lda:", problem.lda);
  if (problem.ldb != packed.ldb) dimensions += concat("/ldb:", problem.ldb);
  if (problem.ldc != packed.ldc) dimensions += concat("/ldc:", problem.ldc);
  if (problem.alpha != 1) dimensions += "/alpha:" + shortest(problem.alpha);
  if (problem.beta != 0) dimensions += "/beta:" + shortest(problem.beta);
  if (problem.offset != 0) dimensions += concat("/offset:", problem.offset);

  return {.op = problem.op,
          .types = problem.types,
          .family = family,
          .dimensions = dimensions,
          .a = problem.a(),
          .b = problem.b(),
          .out = problem.c(),
          .a_axis = problem.trans_a ? SumAxis::rows : SumAxis::cols,
          .b_axis = problem.trans_b ? SumAxis::cols : SumAxis::rows,
          .depth = problem.k,
          .offset = problem.offset,
          .alpha = problem.alpha,
          .beta = problem.beta};
}

}  // namespace tcbench
