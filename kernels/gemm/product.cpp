#include "kernels/gemm/product.h"

#include "kernels/gemm/repack.h"
#include "kernels/gemm/split_k.h"

namespace tcbench::gemm {
namespace {

int64_t repacked_bytes(const MatrixShape& operand) {
  return round_up(repacked_ld(operand.rows) * operand.cols * size_of(operand.element), 256);
}

}  // namespace

Plan plan_product(const Matmul& problem, const DeviceInfo& device, const Needs& needs,
                  Multiply multiply) {
  const auto bytes_to_repack = [&](const MatrixShape& operand) {
    return needs.aligned_inputs && needs_repacking(problem, operand) ? repacked_bytes(operand) : 0;
  };
  const int64_t a_bytes = bytes_to_repack(problem.a());
  const int64_t b_bytes = bytes_to_repack(problem.b());
  const int64_t partial_ld = round_up(problem.m, 4);
  const int64_t partial_bytes = needs.splits > 1 ? needs.splits * partial_ld * problem.n * 4 : 0;
  const bool can_overlap = device.arch >= 90;

  const auto run = [=, multiply = std::move(multiply)](const Operands& operands,
                                                       cudaStream_t stream) {
    auto* const workspace = static_cast<std::byte*>(operands.workspace) + needs.scratch_bytes;
    const Output c{operands.out, problem.output(), problem.alpha, problem.beta,
                   problem.m,    problem.n,        problem.ldc};
    Product product{problem.input(),
                    {operands.a, problem.m, problem.k, problem.lda, problem.trans_a},
                    {operands.b, problem.n, problem.k, problem.ldb, !problem.trans_b},
                    c,
                    operands.workspace};
    for (Input* input : {&product.a, &product.b}) {  // A lone line's stride may be anything.
      if (input->lines() == 1) input->ld = round_up(input->length(), 8);
    }
    bool dependent = can_overlap && needs.start == Start::dependent;

    if (a_bytes + b_bytes > 0) {
      const auto redirect = [](Input& input, void* target, int64_t bytes) -> Repacking {
        if (bytes == 0) return {};
        const Repacking job{input, target, repacked_ld(input.length())};
        input.data = target;
        input.ld = job.ld;
        input.padded = true;
        return job;
      };
      repack(redirect(product.a, workspace, a_bytes),
             redirect(product.b, workspace + a_bytes, b_bytes), dependent, stream);
      dependent = can_overlap;
    }
    if (needs.splits > 1) {
      product.c = {
          workspace + a_bytes + b_bytes, Element::f32, 1, 0, problem.m, problem.n, partial_ld};
    }
    multiply(product, dependent, stream);
    if (needs.splits > 1) add_partials(product.c, needs.splits, c, can_overlap, stream);
  };
  return {run, needs.scratch_bytes + a_bytes + b_bytes + partial_bytes};
}

}  // namespace tcbench::gemm
