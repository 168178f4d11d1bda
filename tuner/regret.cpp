#include "tuner/regret.h"

#include <ranges>

#include "kernels/gemm/cost_model.h"
#include "utils/problem/problem_parser.h"
#include "utils/statistics.h"
#include "utils/text.h"

namespace tcbench::tuner {

namespace {

using Ratios = std::map<Types, std::vector<double>>;

void print_ratios(std::ostream& out, const Ratios& ratios) {
  const auto print = [&](std::string_view group, const std::vector<double>& values) {
    out << group << ": " << values.size() << " problems, "
        << with_decimals(geometric_mean(values), 3) << " times the fastest choice's time, at worst "
        << with_decimals(std::ranges::max(values), 2) << '\n';
  };
  std::vector<double> all;
  for (const auto& [types, values] : ratios) all.insert(all.end(), values.begin(), values.end());
  if (!all.empty()) print("all", all);
  for (const auto& [types, values] : ratios) print(info(types).name, values);
}

}  // namespace

void print_ways_regret(std::ostream& out, const WayTimes& measurements,
                       const std::function<std::vector<std::string>(const std::string&)>& ranking) {
  Ratios ratios;
  for (const auto& [shape, times] : measurements) {
    const double fastest = std::ranges::min(std::views::values(times));
    for (const std::string& name : ranking(shape)) {
      const auto timed = times.find(name);
      if (timed == times.end()) continue;
      ratios[describe(parse_shape(shape)).types].push_back(timed->second / fastest);
      break;
    }
  }
  print_ratios(out, ratios);
}

void print_regret(std::ostream& out, const std::vector<Record>& records,
                  const gemm_kernels::Correction* correction) {
  Ratios ratios;
  for (const auto& [problem, card, timings] : records) {
    const float fastest = std::ranges::min(timings, {}, &Timing::microseconds).microseconds;
    for (const auto& ranked :
         gemm_kernels::ranked_choices(problem, card, {.correction = correction})) {
      const auto timed = std::ranges::find(timings, ranked.choice, &Timing::choice);
      if (timed == timings.end()) continue;
      ratios[problem.types].push_back(timed->microseconds / fastest);
      break;
    }
  }
  print_ratios(out, ratios);
}

}  // namespace tcbench::tuner
