// The rungs that have a choice to make, and what `best` and `tuned` do with quantised types.

#include "kernels/best.h"

#include "kernels/gemm/rungs.h"
#include "kernels/quantised/cost_model.h"
#include "kernels/quantised/fragments.h"
#include "kernels/registry.h"

namespace tcbench {
namespace quantised_kernels {
namespace {

std::vector<Way> first(std::vector<Way> ways, std::size_t count) {
  while (ways.size() > count) ways.pop_back();
  return ways;
}

/// They share their preparation.
Candidates plan_ways(const Matmul& problem, const DeviceInfo& device, const std::vector<Way>& ways,
                     Start start) {
  Candidates plans;
  for (const Way& way : ways) {
    plans.push_back(plan_way(problem, device, way, start));
    plans.back().algorithm = name_of(way);
  }
  if (!has_4_bits(problem.types)) return ways.empty() ? plan_naive(problem, device) : plans;
  if (ways.empty()) plans = plan_simt(problem, device);
  const auto preparation = fragment_preparation(problem, device);
  for (Plan& plan : plans) plan.preparation = preparation;
  return plans;
}

/// The leading way of one kind, for the types that it `takes`.
template <class Kind>
MatmulKernel rung(Op op, const char* name, bool (*takes)(Types), const char* types) {
  const auto leader = [](const Matmul& problem, const DeviceInfo& device) {
    std::vector<Way> ways = ranked_ways(problem, device);
    std::erase_if(ways, [](const Way& way) { return !std::holds_alternative<Kind>(way); });
    return first(ways, 1);
  };
  const auto supports = [=](const Matmul& problem, const DeviceInfo& device) -> Refusal {
    if (!takes(problem.types)) return std::string("takes ") + types + " only";
    if (std::is_same_v<Kind, Slab>) return needs_arch(80, device);
    if (Refusal refusal = persistent_refusal(problem, device)) return refusal;
    return leader(problem, device).empty() ? Refusal("takes K below 2^29 only") : std::nullopt;
  };
  const auto plan = [=](const Matmul& problem, const DeviceInfo& device) {
    return plan_ways(problem, device, leader(problem, device), Start::in_order);
  };
  return {.op = op, .name = name, .supports = supports, .plan = plan, .features = kFeatures};
}

const YieldingRegistration kGemv(rung<Slab>(Op::gemv, "mma_streaming", is_quantised,
                                            "quantised types"));
const YieldingRegistration kGemm(rung<Slab>(Op::gemm, "mma_streaming", is_quantised,
                                            "quantised types"));
const YieldingRegistration kFourBits(rung<Tiling>(Op::gemm, "wgmma_4_bit", has_4_bits,
                                                  "4-bit weights"));
const YieldingRegistration kFp8(rung<Tiling>(Op::gemm, "wgmma_scaled_fp8", is_scaled_fp8,
                                             "scaled fp8"));

}  // namespace
}  // namespace quantised_kernels

Candidates plan_quantised(const Matmul& problem, const DeviceInfo& device, std::size_t count) {
  using namespace quantised_kernels;
  return plan_ways(problem, device, first(ranked_ways(problem, device), count), Start::dependent);
}

}  // namespace tcbench
