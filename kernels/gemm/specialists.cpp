// Rung 7: the persistent kernel, reshaped for problems that its 256 x 128 tile suits badly. Each
// specialist is one idea; the cost model settles the rest.

#include "kernels/gemm/cost_model.h"
#include "kernels/gemm/rungs.h"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

MatmulKernel specialist(const char* name, const char* niche, bool (*in_niche)(const Matmul&),
                        bool (*allowed)(const Tiling&)) {
  const auto supports = [=](const Matmul& problem, const DeviceInfo& device) -> Refusal {
    if (Refusal refusal = needs_hopper(problem, device)) return refusal;
    if (in_niche(problem) && cheapest_tiling(problem, device, allowed)) return std::nullopt;
    return std::string("takes ") + niche + " only";
  };
  const auto plan = [=](const Matmul& problem, const DeviceInfo& device) {
    return plan_persistent(problem, device, *cheapest_tiling(problem, device, allowed),
                           Start::in_order);
  };
  return {.op = Op::gemm, .name = name, .supports = supports, .plan = plan};
}

// Reading A is all the work. Narrow tiles put every SM on it, and since B takes little room, the
// ring is up to 16 stages deep.
const Registration kSkinny(specialist(
    "wgmma_skinny", "N from 2 to 64",
    [](const Matmul& problem) { return problem.n >= 2 && problem.n <= 64; },
    [](const Tiling& tiling) { return tiling.cols == 64; }));

// Writing C is all the work. Shared memory goes to store buffers instead of stages, a queue hands
// out tiles in C's order, and the stores leave L2 first so that the inputs stay.
const Registration kSmallK(specialist(
    "wgmma_small_k", "K up to 256", [](const Matmul& problem) { return problem.k <= kSmallDepth; },
    [](const Tiling& tiling) { return tiling.splits == 1; }));

// Too few tiles to fill the card: blocks share a tile's K, and a second kernel adds their sums.
const Registration kSplitK(specialist(
    "wgmma_split_k", "K of 1024 or more, with at most 2^20 outputs,",
    [](const Matmul& problem) { return problem.k >= 1024 && problem.m * problem.n <= 1 << 20; },
    [](const Tiling& tiling) { return tiling.splits > 1; }));

}  // namespace
}  // namespace tcbench::gemm_kernels
