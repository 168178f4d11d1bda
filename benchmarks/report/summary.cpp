#include "benchmarks/report/summary.h"

#include <algorithm>
#include <iomanip>

#include "benchmarks/report/table.h"
#include "benchmarks/report/workload_totals.h"
#include "utils/statistics.h"
#include "utils/text.h"

namespace tcbench {
namespace {

/// One kernel's figures over a family's problems.
struct Record {
  bool is_contender = false;
  std::vector<double> speedups, rooflines;

  /// A kernel that ran on fewer problems may have skipped the hard ones, so coverage comes first.
  auto merit() const {
    return std::tuple(is_contender, rooflines.size(),
                      geometric_mean(speedups.empty() ? rooflines : speedups));
  }
};

using Records = std::map<std::string, Record>;

void print_line(std::ostream& out, const std::array<std::string, 6>& cells) {
  out << "  " << std::left << std::setw(22) << cells[0] << std::setw(20) << cells[1] << std::right;
  for (std::size_t i = 2; i < cells.size(); ++i) out << std::setw(10) << cells[i];
  out << "\n";
}

void print_winners(const std::vector<Case>& cases, std::ostream& out) {
  std::map<std::string, Records> families;
  for (const Case& subject : cases) {
    if (subject.verdict != Verdict::timed) continue;
    Record& record = families[describe(subject.problem).family][subject.kernel->name];
    record.is_contender = subject.kernel->role == Role::contender;
    record.rooflines.push_back(subject.counters.at("roofline"));
    if (subject.counters.contains("speedup"))
      record.speedups.push_back(subject.counters.at("speedup"));
  }
  if (families.empty()) return;

  out << "\nSummary (geometric means)\n";
  print_line(out, {"family", "fastest kernel", "problems", "speedup", "worst", "roofline"});
  for (const auto& [family, records] : families) {
    const auto& [name, record] = *std::max_element(
        records.begin(), records.end(),
        [](const auto& a, const auto& b) { return a.second.merit() < b.second.merit(); });
    const std::vector<double>& speedups = record.speedups;
    print_line(out, {family, name, std::to_string(record.rooflines.size()),
                     speedups.empty() ? "-" : with_decimals(geometric_mean(speedups), 3),
                     speedups.empty() ? "-" : with_decimals(std::ranges::min(speedups), 3),
                     with_decimals(geometric_mean(record.rooflines) * 100, 1) + "%"});
  }
}

void print_failures(const std::vector<Case>& cases, const RepeatCommand& repeat,
                    std::ostream& out) {
  constexpr int kMostListed = 10;
  int listed = 0;
  for (const Case& subject : cases) {
    if (!subject.failed() || listed++ >= kMostListed) continue;
    const std::string text = concat("FAILED ", subject.name(), ": ", printable(subject.message));
    for (const std::string& line : wrap(text, kConsoleWidth)) out << line << "\n";
    if (subject.verdict == Verdict::wrong) out << "  repeat: " << repeat(subject) << "\n";
  }
  if (listed > kMostListed) out << "... and " << listed - kMostListed << " more\n";
}

}  // namespace

void print_summary(const std::vector<Case>& cases, const VendorTimer& time_vendor,
                   const RepeatCommand& repeat, std::ostream& out) {
  print_winners(cases, out);
  print_workload_totals(cases, out);
  if (time_vendor) print_alignment_advice(cases, time_vendor, out);
  out << "\n";
  print_failures(cases, repeat, out);
  std::map<Verdict, int> counts;
  for (const Case& subject : cases) ++counts[subject.verdict];
  out << counts[Verdict::timed] + counts[Verdict::validated] << " right, " << counts[Verdict::wrong]
      << " wrong";
  if (counts[Verdict::too_large] > 0) out << ", " << counts[Verdict::too_large] << " too large";
  if (counts[Verdict::declined] > 0) out << ", " << counts[Verdict::declined] << " skipped";
  if (counts[Verdict::not_run] > 0) out << ", " << counts[Verdict::not_run] << " not run";
  out << std::endl;
}

}  // namespace tcbench
