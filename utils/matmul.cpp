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

Workload describe(const Matmul& problem) {
  std::string dimensions = concat("M:", problem.m, "/K:", problem.k);
  const Matmul packed = problem.packed();
  if (problem.lda != packed.lda) dimensions += concat("/lda:", problem.lda);
  if (problem.alpha != 1) dimensions += "/alpha:" + shortest(problem.alpha);
  if (problem.beta != 0) dimensions += "/beta:" + shortest(problem.beta);
  if (problem.offset != 0) dimensions += concat("/offset:", problem.offset);

  return {.op = problem.op,
          .types = problem.types,
          .family = concat("gemv/", info(problem.types).name, problem.trans_a ? "/t" : "/n"),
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
