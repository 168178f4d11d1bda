// Path 2: unroll, cublasGemmEx, permute. In a build without cuDNN it is the baseline.

#include "kernels/conv/unroll.h"
#include "kernels/registry.h"
#include "kernels/vendor/blas.h"
#include "kernels/vendor/cudnn.h"

namespace tcbench::conv_kernels {
namespace {

Refusal supports(const Conv& problem, const DeviceInfo& device) {
  return problem.types == Types::bf16 ? needs_arch(80, device) : std::nullopt;
}

Plan plan(const Conv& problem, const DeviceInfo& /*device*/) {
  return plan_unrolled(problem, info(problem.types).factor, vendor::plan_cublas);
}

const Registration kRegistration(ConvKernel{
    .op = Op::conv,
    .name = "unroll_cublas",
    .role = vendor::has_cudnn() ? Role::contender : Role::baseline,
    .supports = supports,
    .plan = plan});

}  // namespace
}  // namespace tcbench::conv_kernels
