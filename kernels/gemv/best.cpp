// The dispatcher. CUDA cores serve every type, and tensor cores bring a GEMV nothing (see
// docs/gemv.md), so it adds one idea to that rung: a dependent launch hides the launch latency.

#include "kernels/gemv/tuned.h"
#include "kernels/registry.h"

namespace tcbench::gemv {
namespace {

Plan plan(const Matmul& problem, const DeviceInfo& device) {
  return plan_simt(problem, device, simt_partition(problem, device), Start::dependent);
}

const Registration kRegistration(MatmulKernel{.op = Op::gemv, .name = "best", .plan = plan});

}  // namespace
}  // namespace tcbench::gemv
