#include "benchmarks/report/workload_totals.h"

#include <algorithm>
#include <set>

#include "utils/text.h"

namespace tcbench {
namespace {

double total_vendor_us(const Case& subject) {
  return subject.counters.at("baseline_us") * static_cast<double>(subject.count);
}

/// From the paired speedup. Where the vendor is fastest, nothing.
double gain_us(const Case& subject) {
  if (subject.kernel->role == Role::baseline) return 0;
  return total_vendor_us(subject) * std::max(1 - 1 / subject.counters.at("speedup"), 0.0);
}

}  // namespace

void print_workload_totals(const std::vector<Case>& cases, std::ostream& out) {
  std::set<std::string> listed;
  std::map<std::string, const Case*> fastest;
  for (const Case& subject : cases) {
    if (subject.count == 0) continue;
    const std::string name = *listed.insert(describe(subject.problem).name()).first;
    if (!subject.counters.contains("speedup")) continue;
    const Case*& leader = fastest[name];
    if (leader == nullptr || gain_us(subject) > gain_us(*leader)) leader = &subject;
  }
  if (fastest.empty()) return;

  std::vector<const Case*> ranked;
  double calls = 0, vendor = 0, gain = 0;
  for (const auto& [name, leader] : fastest) {
    calls += static_cast<double>(leader->count);
    vendor += total_vendor_us(*leader);
    gain += gain_us(*leader);
    if (gain_us(*leader) > 0) ranked.push_back(leader);
  }
  out << "\nWorkload: " << with_decimals(calls, 0) << " calls of " << fastest.size() << " problems";
  if (listed.size() > fastest.size())
    out << " (and " << listed.size() - fastest.size() << " problems with no paired time)";
  out << "\n  baseline " << with_decimals(vendor, 1)
      << " us; with the fastest kernel for each problem " << with_decimals(vendor - gain, 1)
      << " us (" << with_decimals(vendor / (vendor - gain), 3) << "x)\n";

  constexpr std::size_t kMostListed = 5;
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const Case* leader) { return gain_us(*leader); });
  ranked.resize(std::min(ranked.size(), kMostListed));
  for (const Case* leader : ranked) {
    out << "  " << with_decimals(gain_us(*leader), 1) << " us to gain in " << leader->count << " x "
        << leader->name() << "\n";
  }
}

}  // namespace tcbench
