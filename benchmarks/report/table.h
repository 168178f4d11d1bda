#pragma once

#include <set>

#include "benchmarks/report/context.h"
#include "benchmarks/report/runs.h"
#include "utils/stopwatch.h"

namespace tcbench {

inline constexpr std::size_t kConsoleWidth = 160;

// Figures as the console has them; "-" for none.
std::string ratio_text(std::optional<double> value);
std::string percent_text(std::optional<double> value);

/// The console's table. Google Benchmark's own is far wider than a terminal with these counters.
class Table : public benchmark::BenchmarkReporter {
 public:
  Table(std::size_t cases, tcbench::Context context);

  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;

 private:
  void print_row(const Run& run);
  void print_time_left();

  std::size_t cases_;
  tcbench::Context context_;
  std::size_t name_width_ = 0;
  std::set<std::string> done_;
  Stopwatch since_start_, since_estimate_;
};

}  // namespace tcbench
