// The dispatcher. Tensor cores bring a GEMV of 16 or 32 bits nothing (see
// docs/gemv.md), so it adds one idea to that rung: a dependent launch hides the launch latency.

#include "kernels/best.h"

#include "kernels/gemv/tuned.h"
#include "kernels/registry.h"

namespace tcbench {

Plan plan_best_gemv(const Matmul& problem, const DeviceInfo& device) {
  if (problem.alpha == 0) return plan_without_products(problem, device);
  // Converting e4m3 would keep CUDA cores busier than memory.
  if (problem.input() == Element::e4m3) return plan_best_gemm(problem, device);
  return gemv_kernels::plan_simt(problem, device, gemv_kernels::simt_partition(problem, device),
                                 Start::dependent);
}

const Registration kRegistration(MatmulKernel{
    .op = Op::gemv, .name = "best", .plan = plan_best_gemv});

}  // namespace tcbench
