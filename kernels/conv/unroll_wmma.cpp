// Path 3: unroll, convert to fp16, multiply with the GEMM ladder's WMMA rung, permute.

#include "kernels/conv/paths.h"
#include "kernels/conv/unroll.h"
#include "kernels/gemm/rungs.h"
#include "kernels/registry.h"

namespace tcbench::conv_kernels {
namespace {

Plan plan(const Conv& problem, const DeviceInfo& device) {
  return plan_unrolled(problem, info(problem.types).factor, [&](const Matmul& product) {
    return gemm_kernels::plan_wmma_shared(product, device);
  });
}

const Registration kRegistration(ConvKernel{
    .op = Op::conv, .name = "unroll_wmma", .supports = needs_tensor_core_types, .plan = plan});

}  // namespace
}  // namespace tcbench::conv_kernels
