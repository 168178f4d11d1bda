// Rung 6's kernels for bf16.

#include "kernels/gemm/sixteen_bits.cuh"

namespace tcbench::gemm_kernels {

Multiply multiply_bf16(const PipelinePlan& plan) { return SixteenBits<bfloat16>::multiply(plan); }

}  // namespace tcbench::gemm_kernels
