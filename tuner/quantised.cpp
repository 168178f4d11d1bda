#include "tuner/quantised.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iostream>

#include "benchmarks/timing/burst.h"
#include "benchmarks/validation/validator.h"
#include "kernels/quantised/estimate.h"
#include "kernels/quantised/fragments.h"
#include "tuner/way_times.h"
#include "utils/errors.h"
#include "utils/problem/problem_parser.h"
#include "utils/text.h"

namespace tcbench::tuner {
namespace {

using namespace quantised_kernels;

struct Measured {
  Matmul problem;
  std::vector<std::pair<Way, double>> times{};

  double least() const {
    return std::ranges::min(times, {}, &std::pair<Way, double>::second).second;
  }
};

/// A way that this build no longer offers is passed over.
std::vector<Measured> read_measurements(std::istream& in) {
  std::vector<Measured> all;
  for (const auto& [shape, times] : read_way_times(in)) {
    const Problem problem = parse_shape(shape);
    if (!is_quantised(describe(problem).types))
      throw InputError(concat(shape, " is not quantised"));
    Measured own{std::get<Matmul>(problem)};
    for (const Way& way : ranked_ways(own.problem, {})) {
      const auto found = times.find(name_of(way));
      if (found != times.end()) own.times.emplace_back(way, found->second);
    }
    if (!own.times.empty()) all.push_back(own);
  }
  if (all.empty()) throw InputError("there are no measurements");
  return all;
}

/// Of the estimates' logarithms. The fast ways count most, and an error that all of a problem's
/// ways share hardly does.
double loss(const std::vector<Measured>& all, const Costs& costs) {
  const DeviceInfo card;
  double total = 0;
  for (const Measured& own : all) {
    const double least = own.least();
    double weights = 0, sum = 0, squares = 0;
    for (const auto& [way, time] : own.times) {
      const double guess = estimate(own.problem, card, way, costs), error = std::log(guess / time);
      const double nearness = least / time,
                   weight = nearness * nearness * nearness * nearness + 0.02;
      weights += weight, sum += weight * error, squares += weight * error * error;
    }
    total += squares - 0.9 * sum * sum / weights;
  }
  return total;
}

void print_regret(const std::vector<Measured>& all, const Costs& costs, std::ostream& out) {
  double logarithms = 0, worst = 1;
  for (const Measured& own : all) {
    const auto guess = [&](const auto& entry) {
      return estimate(own.problem, {}, entry.first, costs);
    };
    const double ratio = std::ranges::min(own.times, {}, guess).second / own.least();
    logarithms += std::log(ratio), worst = std::max(worst, ratio);
  }
  out << all.size() << " problems, "
      << with_decimals(std::exp(logarithms / static_cast<double>(all.size())), 3)
      << " times the fastest way's time, at worst " << with_decimals(worst, 2) << "\n";
}

}  // namespace

void measure_ways(const Device& device, const Matmul& problem, std::ostream& out) {
  constexpr double kBurstMicroseconds = 200, kLaunchMicroseconds = 3, kSlowestTried = 2;
  Testbed testbed(device, problem, {});
  std::vector<Way> ways = ranked_ways(problem, device.info());
  const double least = estimate(problem, device.info(), ways.front());
  std::erase_if(ways, [&](const Way& way) {
    return estimate(problem, device.info(), way) > kSlowestTried * least;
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

void fit_costs(std::istream& measurements, std::ostream& out, std::ostream& notices) {
  const std::vector<Measured> all = read_measurements(measurements);
  auto values = std::bit_cast<std::array<double, sizeof(Costs) / sizeof(double)>>(Costs{});
  double least = loss(all, {});
  // Each cost in turn goes up or down by a factor, which shrinks from round to round.
  constexpr int kRounds = 30;
  for (int round = 0; round < kRounds; ++round) {
    const double change = 1 + 0.5 * std::pow(0.88, round);
    for (double& value : values) {
      for (const double factor : {change, 1 / change}) {
        value *= factor;
        const double now = loss(all, std::bit_cast<Costs>(values));
        if (now < least) {
          least = now;
          break;
        }
        value /= factor;
      }
    }
  }
  print_regret(all, fitted_costs(), notices << "before: ");
  print_regret(all, std::bit_cast<Costs>(values), notices << "after: ");
  out << "// Written by scripts/tune.sh: the members of Costs, in order.\n";
  for (const double value : values) out << with_decimals(value, 4) << ",\n";
}

}  // namespace tcbench::tuner
