#include "tuner/layers.h"

#include "kernels/conv/candidates.h"
#include "kernels/conv/cost_model.h"
#include "tuner/regret.h"
#include "utils/errors.h"
#include "utils/problem/problem_parser.h"

namespace tcbench::tuner {
namespace {

using namespace conv_kernels;

Conv layer_of(const std::string& shape) {
  const Problem problem = parse_shape(shape);
  if (!std::holds_alternative<Conv>(problem)) throw InputError(shape + " is no convolution");
  return std::get<Conv>(problem);
}

}  // namespace

void measure_layer(Meter& meter, const DeviceInfo& card, const Conv& layer, std::ostream& out) {
  std::vector<Ranked> entrants = ranked_ways(layer, card);
  if (entrants.empty() || !meter.has_room_for(layer)) return;
  const double least = entrants.front().microseconds;
  std::vector<Ranked> others = ranked_ways(layer, card, {.breadth = 5});
  std::erase_if(others, [&](const Ranked& other) {
    return other.microseconds > 2 * least ||
           std::ranges::count(entrants, other.way, &Ranked::way) > 0;
  });
  std::mt19937 generator(layer.pixels());
  std::ranges::sample(others, std::back_inserter(entrants), least < 100 ? 8 : 3, generator);
  std::ranges::shuffle(entrants, generator);  // So that drift favours no rank.

  std::vector<Plan> plans;
  for (const auto& [way, microseconds] : entrants) {
    Plan plan = plan_way(layer, card, way, Start::dependent);
    plan.algorithm = name_of(way);
    if (meter.has_room_for(plan) && microseconds < 2 * least + 200) plans.push_back(plan);
  }
  const std::vector<float> times = meter.time(layer, plans, least);
  for (std::size_t i = 0; i < times.size(); ++i)
    write_way_time(out, layer, plans[i].algorithm, times[i]);
  out.flush();
}

Networks fit_layers(const WayTimes& measurements, int epochs) {
  // A network serves a dozen kernels here, and the usual decay leaves it too plain.
  return fit_ways(measurements, {.epochs = epochs, .decay = 0.02F}, kNetworks,
                  [](const std::string& shape) {
                    const Conv layer = layer_of(shape);
                    std::vector<Described> ways;
                    for (const Way& way : candidate_ways(layer, {})) {
                      const Estimate guess = estimate(layer, {}, way);
                      ways.push_back({name_of(way), traits_of(layer, way, guess), guess.total});
                    }
                    return ways;
                  });
}

void print_layers_regret(std::ostream& out, const WayTimes& measurements,
                         const Networks& networks) {
  print_ways_regret(out, measurements, [&](const std::string& shape) {
    std::vector<std::string> names;
    for (const Ranked& ranked : ranked_ways(layer_of(shape), {}, {.networks = networks}))
      names.push_back(name_of(ranked.way));
    return names;
  });
}

}  // namespace tcbench::tuner
