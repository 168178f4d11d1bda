#include "benchmarks/validation/misreading.h"

#include "benchmarks/validation/compare.h"

namespace tcbench {
namespace {

/// Judges a corner of the output as that of `reading`, in the same memory.
bool fits(const Testbed& testbed, const Probe& probe, const Matmul& reading,
          const Operands& operands) {
  constexpr int64_t kCorner = 64;
  const Workload workload = describe(reading.packed());
  Panel panel = testbed.reference_memory().panels().front();
  panel.rows = std::min(reading.m, kCorner);
  panel.cols = std::min(reading.n, kCorner);
  panel.scratch_depth = 0;
  compute_reference(testbed.device(), reading.packed(), operands, panel);
  Arena out = testbed.out().first(1);
  out.shape = workload.out;
  return compare(testbed.device(), workload, probe, out, panel).wrong.count == 0;
}

}  // namespace

std::string explain_misreading(const Testbed& testbed, const Probe& probe) {
  constexpr int64_t kFewestOutputs = 16;  // Fewer may fit by chance.
  const auto* const problem = std::get_if<Matmul>(&testbed.problem());
  if (problem == nullptr || *problem != problem->packed() || problem->beta != 0 ||
      problem->m * problem->n < kFewestOutputs) {
    return "";
  }
  const Operands operands = testbed.operands(0);
  if (fits(testbed, probe, *problem, operands)) return "";

  Matmul row_major = *problem, other_a = *problem, other_b = *problem;
  std::swap(row_major.m, row_major.n);
  std::swap(row_major.trans_a, row_major.trans_b);
  other_a.trans_a = !problem->trans_a;
  other_b.trans_b = !problem->trans_b;
  const bool is_gemm = problem->op == Op::gemm;
  if (is_gemm ? fits(testbed, probe, row_major, {operands.b, operands.a})
              : fits(testbed, probe, other_a, operands)) {
    return "they fit row-major for column-major, or the reverse: see .row_major";
  }
  if (fits(testbed, probe, other_a, operands)) return "they fit a transposed A: see .layouts";
  if (fits(testbed, probe, other_b, operands)) return "they fit a transposed B: see .layouts";
  return "";
}

}  // namespace tcbench
