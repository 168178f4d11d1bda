// The CPU's baseline: the definition, one output at a time.

#include "kernels/epilogue.h"
#include "kernels/registry.h"

namespace tcbench::cpu {
namespace {

void multiply(const Matmul& problem, const Operands& operands) {
  const Element input = problem.input();
  const Epilogue epilogue(problem, operands.out);
  for (int64_t col = 0; col < problem.n; ++col) {
    for (int64_t row = 0; row < problem.m; ++row) {
      float sum = 0;
      for (int64_t k = 0; k < problem.k; ++k) {
        sum += load_element(input, operands.a, problem.a_index(row, k)) *
               load_element(input, operands.b, problem.b_index(k, col));
      }
      epilogue.store(col * problem.ldc + row, sum * operands.scales.product());
    }
  }
}

Plan plan(const Matmul& problem, const DeviceInfo& /*device*/) {
  return {.run = [=](const Operands& operands, cudaStream_t) { multiply(problem, operands); }};
}

const MatmulRegistration kRegistration(MatmulKernel{
    .name = "naive", .processor = Processor::cpu, .role = Role::baseline, .plan = plan});

}  // namespace
}  // namespace tcbench::cpu
