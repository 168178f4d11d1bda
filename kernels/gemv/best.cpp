// The dispatchers. Tensor cores bring a GEMV of 16 or 32 bits nothing (see docs/gemv.md), so `best`
// adds one idea to `simt_splitk`: a dependent launch hides the launch latency. `tuned` races other
// partitions against the rule's.

#include "kernels/best.h"

#include "kernels/gemv/tuned.h"
#include "kernels/registry.h"
#include "utils/text.h"

namespace tcbench {
namespace {

using namespace gemv_kernels;

Candidates plan_tuned(const Matmul& problem, const DeviceInfo& device) {
  if (problem.alpha == 0 || problem.input() == Element::e4m3)
    return plan_best_gemv(problem, device);
  Candidates plans;
  for (const Partition& partition : simt_rivals(problem, device)) {
    plans.push_back(plan_simt(problem, device, partition, Start::dependent));
    plans.back().algorithm = concat("threads:", partition.threads, " lanes:", partition.lanes,
                                    " splits:", partition.splits);
  }
  return plans;
}

const Registration kBest(MatmulKernel{.op = Op::gemv, .name = "best", .plan = plan_best_gemv});
const YieldingRegistration kTuned(MatmulKernel{
    .op = Op::gemv, .name = "tuned", .plan = plan_tuned});

}  // namespace

Plan plan_best_gemv(const Matmul& problem, const DeviceInfo& device) {
  if (problem.alpha == 0) return plan_without_products(problem, device);
  // Converting e4m3 would keep CUDA cores busier than memory.
  if (problem.input() == Element::e4m3) return plan_best_gemm(problem, device);
  return plan_simt(problem, device, simt_partition(problem, device), Start::dependent);
}

}  // namespace tcbench
