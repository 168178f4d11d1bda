#include "tuner/regret.h"

#include <map>

#include "kernels/gemm/cost_model.h"
#include "utils/statistics.h"
#include "utils/text.h"

namespace tcbench::tuner {

void print_regret(std::ostream& out, const std::vector<Record>& records,
                  const gemm_kernels::Correction* correction) {
  std::map<std::string_view, std::vector<double>> ratios;
  for (const auto& [problem, card, timings] : records) {
    const float fastest = std::ranges::min(timings, {}, &Timing::microseconds).microseconds;
    for (const auto& ranked :
         gemm_kernels::ranked_choices(problem, card, {.correction = correction})) {
      const auto timed = std::ranges::find(timings, ranked.choice, &Timing::choice);
      if (timed == timings.end()) continue;
      for (const std::string_view group : {std::string_view("all"), info(problem.types).name})
        ratios[group].push_back(timed->microseconds / fastest);
      break;
    }
  }
  for (const auto& [group, values] : ratios) {
    out << group << ": " << values.size() << " problems, "
        << with_decimals(geometric_mean(values), 3) << " times the fastest choice's time, at worst "
        << with_decimals(std::ranges::max(values), 2) << '\n';
  }
}

}  // namespace tcbench::tuner
