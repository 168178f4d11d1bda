#include "tuner/quantised.h"

#include <algorithm>

#include "benchmarks/timing/burst.h"
#include "benchmarks/validation/validator.h"
#include "kernels/quantised/cost_model.h"
#include "kernels/quantised/fragments.h"
#include "tuner/regret.h"
#include "utils/errors.h"
#include "utils/problem/problem_parser.h"

namespace tcbench::tuner {
namespace {

using namespace quantised_kernels;

Matmul product_of(const std::string& shape) {
  const Problem problem = parse_shape(shape);
  if (!is_quantised(describe(problem).types)) throw InputError(shape + " is not quantised");
  return std::get<Matmul>(problem);
}

}  // namespace

void measure_ways(const Device& device, const Matmul& problem, std::ostream& out) {
  constexpr double kBurstMicroseconds = 200, kLaunchMicroseconds = 3, kSlowestTried = 2;
  Testbed testbed(device, problem, {});
  std::vector<Way> ways = ranked_ways(problem, device.info());
  const double least = estimate(problem, device.info(), ways.front()).total;
  std::erase_if(ways, [&](const Way& way) {
    return estimate(problem, device.info(), way).total > kSlowestTried * least;
  });
  while (ways.size() > (least < 100 ? 64 : 16)) ways.pop_back();
  std::vector<Plan> plans;
  const auto preparation =
      has_4_bits(problem.types) ? fragment_preparation(problem, device.info()) : nullptr;
  for (const Way& way : ways) {
    plans.push_back(plan_way(problem, device.info(), way, Start::dependent));
    plans.back().preparation = preparation;
    testbed.reserve_workspace(plans.back());
  }
  fill_for_timing(testbed);
  testbed.prepare(plans.front(), testbed.buffers(plans.front()));
  const int calls = std::clamp(static_cast<int>(kBurstMicroseconds / least), 1,
                               testbed.sets_fit_in_cache() ? testbed.sets() : Testbed::kMostCalls);
  for (std::size_t i = 0; i < ways.size(); ++i) {
    plans[i].run(testbed.operands(0, plans[i]),
                 device.stream());  // Lazy loading must not happen in a capture.
    const Burst burst = burst_of(testbed, plans[i], calls);
    const Step evict = [&] { testbed.evict(); }, launch = [&] { burst.launch(); };
    const std::vector<double> seconds = time_steps(device, {evict, launch, evict, launch});
    write_way_time(out, problem, name_of(ways[i]),
                   (std::min(seconds[1], seconds[3]) * 1e6 - kLaunchMicroseconds) / calls);
  }
}

Networks fit_quantised(const WayTimes& measurements, int epochs) {
  return fit_ways(measurements, {.epochs = epochs}, 1, [](const std::string& shape) {
    const Matmul problem = product_of(shape);
    std::vector<Described> ways;
    for (const Way& way : candidate_ways(problem, {})) {
      const quantised_kernels::Estimate guess = estimate(problem, {}, way);
      ways.push_back({name_of(way), traits_of(problem, way, guess), guess.total});
    }
    return ways;
  });
}

void print_quantised_regret(std::ostream& out, const WayTimes& measurements,
                            const Networks& networks) {
  print_ways_regret(out, measurements, [&](const std::string& shape) {
    std::vector<std::string> names;
    for (const Way& way :
         ranked_ways(product_of(shape), {}, networks.empty() ? nullptr : networks.data()))
      names.push_back(name_of(way));
    return names;
  });
}

}  // namespace tcbench::tuner
