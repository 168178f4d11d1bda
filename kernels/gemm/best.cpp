// The dispatcher. Like GEMV's, it starts every call as a dependent launch.

#include "kernels/gemm/choice.h"
#include "kernels/gemm/cost_model.h"
#include "kernels/gemm/product.h"
#include "kernels/gemm/rungs.h"
#include "kernels/gemv/tuned.h"
#include "kernels/registry.h"

namespace tcbench::gemm {
namespace {

using Path = Choice::Path;

Plan plan(const Matmul& problem, const DeviceInfo& device) {
  constexpr Start kStart = Start::dependent;
  const auto [path, tiling] = choose(problem, device);
  if (path == Path::gemv)
    return gemv::plan_simt(problem, device, gemv::simt_partition(problem, device), kStart);
  if (path == Path::simt) return plan_simt(problem, device, kStart);
  if (path == Path::mma_pipelined) return plan_mma_pipelined(problem, device, kStart);
  if (path == Path::mma_unaligned)
    return plan_mma_unaligned(problem, device, tiling.splits, kStart);
  if (path == Path::mma_skinny) return plan_mma_skinny(problem, device, kStart);
  return plan_persistent(problem, device, tiling, kStart);
}

const Registration kRegistration(MatmulKernel{.op = Op::gemm, .name = "best", .plan = plan});

}  // namespace

Choice choose(const Matmul& problem, const DeviceInfo& device) {
  if (problem.n == 1 && (!problem.trans_b || problem.ldb == 1)) return {Path::gemv};
  if (needs_tensor_core_inputs(problem, device)) return {Path::simt};
  if (suits_mma_skinny(problem, device)) return {Path::mma_skinny};

  const UnalignedChoice unaligned = cheapest_unaligned(problem, device);
  const Choice without_repacking{Path::mma_unaligned, {.splits = unaligned.splits}};
  if (!needs_hopper(problem, device)) {
    const Tiling tiling = *cheapest_tiling(problem, device);
    const bool repacks =
        needs_repacking(problem, problem.a()) || needs_repacking(problem, problem.b());
    if (repacks && unaligned.microseconds < predicted_microseconds(problem, device, tiling))
      return without_repacking;
    return {Path::wgmma, tiling};
  }
  const bool fills_large_tiles = std::min(problem.m, problem.n) > kUnalignedTile.rows;
  if (fills_large_tiles && !mma_pipelined_refusal(problem, device)) return {Path::mma_pipelined};
  return without_repacking;
}

}  // namespace tcbench::gemm
