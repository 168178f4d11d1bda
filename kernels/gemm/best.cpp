// The dispatcher. Like GEMV's, it starts every call as a dependent launch.

#include "kernels/best.h"

#include "kernels/gemm/choice.h"
#include "kernels/gemm/cost_model.h"
#include "kernels/gemm/product.h"
#include "kernels/gemm/rungs.h"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

using Path = Choice::Path;

/// For the types that have only the persistent kernel and rung 1.
Choice choose_wgmma_or_simt(const Matmul& problem, const DeviceInfo& device) {
  if (persistent_refusal(problem, device)) return {Path::simt};
  const Tiling tiling = *cheapest_tiling(problem, device);
  if (simt_microseconds(problem, device) < predicted_microseconds(problem, device, tiling))
    return {Path::simt};
  return {Path::wgmma, tiling};
}

Plan plan(const Matmul& asked, const DeviceInfo& device) {
  constexpr Start kStart = Start::dependent;
  if (asked.alpha == 0) return plan_without_products(asked, device);
  const auto [path, tiling] = choose(asked, device);
  if (path == Path::tf32_registers) return plan_tf32_registers(asked, device, kStart);
  // Only wgmma has kernels for tf32 and for fp16 sums. The others are more exact than they need be.
  const Matmul problem = path == Path::wgmma ? asked : widened(asked);
  if (path == Path::gemv) return plan_best_gemv(problem, device);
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
  if (problem.n == 1 && (!problem.trans_b || problem.ldb == 1) && problem.input() != Element::e4m3)
    return {Path::gemv};
  if (!tf32_registers_refusal(problem, device)) return {Path::tf32_registers};
  if (suits_mma_skinny(widened(problem), device)) return {Path::mma_skinny};
  if (needs_tensor_core_inputs(widened(problem), device))
    return choose_wgmma_or_simt(problem, device);

  const UnalignedChoice unaligned = cheapest_unaligned(problem, device);
  const Choice without_repacking{Path::mma_unaligned, {.splits = unaligned.splits}};
  if (!persistent_refusal(problem, device)) {
    const Tiling tiling = *cheapest_tiling(problem, device);
    const bool repacks =
        needs_repacking(problem, problem.a()) || needs_repacking(problem, problem.b());
    if (repacks && unaligned.microseconds < predicted_microseconds(problem, device, tiling))
      return without_repacking;
    return {Path::wgmma, tiling};
  }
  const bool fills_large_tiles = std::min(problem.m, problem.n) > kUnalignedTile.rows;
  if (fills_large_tiles && !mma_pipelined_refusal(widened(problem), device))
    return {Path::mma_pipelined};
  return without_repacking;
}

}  // namespace tcbench::gemm_kernels

tcbench::Plan tcbench::plan_best_gemm(const Matmul& problem, const DeviceInfo& device) {
  return gemm_kernels::plan(problem, device);
}
