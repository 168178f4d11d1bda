// alpha = 0. As in BLAS, the inputs are not read, so a NaN in them does not reach C.

#include "kernels/best.h"
#include "kernels/each.cuh"
#include "kernels/epilogue.h"

namespace tcbench {
namespace {

struct ScaleOutput {
  Epilogue c;
  int64_t rows, ld;

  __device__ void operator()(int64_t index) const { c.store(index / rows * ld + index % rows, 0); }
};

}  // namespace

Plan plan_without_products(const Matmul& problem, const DeviceInfo& device) {
  return {[=, dependent = device.arch >= 90](const Operands& operands, cudaStream_t stream) {
    launch_each(problem.m * problem.n, stream,
                ScaleOutput{Epilogue(problem, operands.out), problem.m, problem.ldc}, dependent);
  }};
}

}  // namespace tcbench
