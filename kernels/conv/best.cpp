// The dispatchers: `best` runs what the cost model ranks first, and `tuned` races the leaders. Like
// the others, they start every call as a dependent launch.

#include "kernels/best.h"

#include "kernels/conv/cost_model.h"
#include "kernels/registry.h"

namespace tcbench::conv_kernels {
namespace {

Plan named_plan(const Conv& problem, const DeviceInfo& device, const Way& way) {
  Plan plan = plan_way(problem, device, way, Start::dependent);
  plan.algorithm = name_of(way);
  return plan;
}

Candidates plan_tuned(const Conv& problem, const DeviceInfo& device) {
  constexpr std::size_t kEntrants = 16;
  Candidates plans = plan_best_conv(problem, device);
  for (const Ranked& entry : ranked_ways(widened(problem), device, {.breadth = 2})) {
    if (plans.size() < kEntrants && name_of(entry.way) != plans.front().algorithm)
      plans.push_back(named_plan(widened(problem), device, entry.way));
  }
  return plans;
}

const Registration kBest(ConvKernel{.op = Op::conv, .name = "best", .plan = plan_best_conv});
const YieldingRegistration kTuned(ConvKernel{.op = Op::conv, .name = "tuned", .plan = plan_tuned});

}  // namespace
}  // namespace tcbench::conv_kernels

tcbench::Plan tcbench::plan_best_conv(const Conv& problem, const DeviceInfo& device) {
  // Tensor cores sum in fp32 at no cost, so fp16 sums would only be less exact.
  const Conv layer = widened(problem);
  return conv_kernels::named_plan(layer, device, conv_kernels::choose(layer, device));
}
