// Rung 6: the pipeline of pipeline/persistent.cuh, on fp16 and bf16.

#include "kernels/gemm/rungs.h"
#include "kernels/gemm/sixteen_bits.cuh"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

const Registration kRegistration(MatmulKernel{
    .op = Op::gemm,
    .name = "wgmma_persistent",
    .supports = needs_hopper,
    .plan = [](const Matmul& problem, const DeviceInfo& device) {
      return plan_persistent(problem, device, {.rows = 256, .cols = 128, .cluster_n = 2},
                             Start::in_order);
    }});

}  // namespace

Multiply multiply_f16(const PipelinePlan& plan) { return SixteenBits<half>::multiply(plan); }

}  // namespace tcbench::gemm_kernels
