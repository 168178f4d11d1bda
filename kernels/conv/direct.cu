// Path 1: a thread for each output, and no reuse but the cache's. It takes any problem.

#include "kernels/conv/definition.h"
#include "kernels/conv/paths.h"
#include "kernels/each.cuh"
#include "kernels/registry.h"

namespace tcbench::conv_kernels {
namespace {

const Registration kRegistration(ConvKernel{.op = Op::conv, .name = "direct", .plan = plan_direct});

}  // namespace

Plan plan_direct(const Conv& problem, const DeviceInfo& /*device*/) {
  return {[=](const Operands& operands, cudaStream_t stream) {
    launch_each(problem.outputs().count(), stream, Definition{problem, operands});
  }};
}

}  // namespace tcbench::conv_kernels
