#include "benchmarks/report/reporter.h"

#include <algorithm>
#include <cmath>

#include "benchmarks/report/table.h"
#include "utils/text.h"

namespace tcbench {
namespace {

std::unique_ptr<benchmark::BenchmarkReporter> make_target(const std::string& format,
                                                          std::size_t cases,
                                                          const Context& context) {
  if (format == "json") return std::make_unique<benchmark::JSONReporter>();
  if (format == "console") return std::make_unique<Table>(cases, context);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  return std::unique_ptr<benchmark::BenchmarkReporter>(new benchmark::CSVReporter);
#pragma GCC diagnostic pop
}

Run untimed_row(Run run, const Case& subject) {
  run.run_type = Run::RT_Iteration;
  run.aggregate_name.clear();
  run.aggregate_unit = benchmark::kTime;
  run.repetitions = 1;
  run.repetition_index = 0;
  run.iterations = 0;
  run.real_accumulated_time = run.cpu_accumulated_time = 0;
  run.counters = {subject.counters.begin(), subject.counters.end()};
  run.report_label = subject.failed() ? "" : subject.message;
  if (subject.failed()) set_error(run, printable(subject.message));
  return run;
}

/// A counter that is always 0 has a variation of 0 / 0, which would be written as a bare NaN.
Run with_finite_counters(Run run) {
  for (auto& [name, counter] : run.counters) {
    if (!std::isfinite(counter.value)) counter.value = 0;
  }
  return run;
}

}  // namespace

Reporter::Reporter(const std::string& format, const std::vector<Case>& cases,
                   const tcbench::Context& context, std::ostream& out, std::ostream& errors)
    : target_(make_target(format, std::ranges::count(cases, Verdict::not_run, &Case::verdict),
                          context)),
      is_console_(format == "console"),
      is_csv_(format == "csv") {
  for (const Case& subject : cases) cases_[subject.name()] = &subject;
  target_->SetOutputStream(&out);
  target_->SetErrorStream(&errors);
}

bool Reporter::ReportContext(const Context& context) { return target_->ReportContext(context); }

void Reporter::ReportRuns(const std::vector<Run>& runs) {
  std::vector<Run> rows;
  for (const Run& run : runs) {
    const Case& subject = *cases_.at(run.run_name.function_name);
    if (subject.verdict == Verdict::timed) {
      rows.push_back(with_finite_counters(run));
    } else if (rewritten_.insert(&subject).second &&
               (is_console_ || subject.verdict != Verdict::declined)) {
      rows.push_back(untimed_row(run, subject));
    }
  }
  if (is_csv_) {
    held_back_.insert(held_back_.end(), rows.begin(), rows.end());
  } else if (!rows.empty()) {
    target_->ReportRuns(rows);
    target_->GetOutputStream().flush();
  }
}

void Reporter::Finalize() {
  if (!held_back_.empty()) target_->ReportRuns(held_back_);
  target_->Finalize();
}

}  // namespace tcbench
