// The dispatchers: `best` runs what the cost model ranks first, and `tuned` races the leaders. Like
// GEMV's, they start every call as a dependent launch.

#include "kernels/best.h"

#include "kernels/gemm/cost_model.h"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

Plan named_plan(const Matmul& problem, const DeviceInfo& device, const Choice& choice) {
  Plan plan = plan_choice(problem, device, choice, Start::dependent);
  plan.algorithm = name_of(choice);
  return plan;
}

Plan plan_best(const Matmul& problem, const DeviceInfo& device) {
  if (problem.alpha == 0) return plan_without_products(problem, device);
  return named_plan(problem, device, choose(problem, device));
}

/// `best`'s choice, and the leaders of a search too wide for every call to afford.
Candidates plan_tuned(const Matmul& problem, const DeviceInfo& device) {
  constexpr std::size_t kEntrants = 16;
  Candidates plans = plan_best(problem, device);
  if (problem.alpha == 0) return plans;
  for (const Ranked& entry : ranked_choices(problem, device, {.tiles = 100, .choices = 400})) {
    if (plans.size() < kEntrants && name_of(entry.choice) != plans.front().algorithm)
      plans.push_back(named_plan(problem, device, entry.choice));
  }
  return plans;
}

const Registration kBest(MatmulKernel{.op = Op::gemm, .name = "best", .plan = plan_best});
const YieldingRegistration kTuned(MatmulKernel{
    .op = Op::gemm, .name = "tuned", .plan = plan_tuned});

}  // namespace
}  // namespace tcbench::gemm_kernels

tcbench::Plan tcbench::plan_best_gemm(const Matmul& problem, const DeviceInfo& device) {
  if (problem.alpha == 0) return plan_without_products(problem, device);
  return plan_choice(problem, device, gemm_kernels::choose(problem, device), Start::dependent);
}
