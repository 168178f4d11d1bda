#include "benchmarks/report/standings.h"

#include <algorithm>
#include <iomanip>
#include <set>

#include "benchmarks/report/table.h"
#include "utils/statistics.h"
#include "utils/text.h"

namespace tcbench {
namespace {

/// Higher is faster. The paired speedup is free of the card's drift from case to case.
double pace_of(const Case& subject) {
  return subject.counter("speedup").value_or(1 / subject.seconds);
}

std::vector<double> values_of(const Record& record, const std::string& counter) {
  std::vector<double> values;
  for (const Case* subject : record.cases) {
    if (const auto value = subject->counter(counter)) values.push_back(*value);
  }
  return values;
}

std::string entrant_of(const Case& subject) {
  const Kernel& kernel = *subject.kernel;
  return kernel.wrapping.name.empty() ? kernel.name : kernel.wrapping.name;
}

/// The fastest case of each entrant on each problem, with the problems in the run's order.
std::vector<std::map<std::string, const Case*>> heats_of(const std::vector<const Case*>& timed) {
  std::vector<std::map<std::string, const Case*>> heats;
  std::map<std::string, std::size_t> numbers;
  for (const Case* subject : timed) {
    const std::size_t number =
        numbers.try_emplace(describe(subject->problem).name(), heats.size()).first->second;
    heats.resize(numbers.size());
    const Case*& leader = heats[number][entrant_of(*subject)];
    if (leader == nullptr || pace_of(*subject) > pace_of(*leader)) leader = subject;
  }
  return heats;
}

std::string verdict_of(const Standing& standing) {
  std::set<std::string> problems, wrong_problems, configurations, wrong_configurations;
  for (const Case* subject : standing.cases) {
    const bool is_wrong = subject->verdict == Verdict::wrong;
    if (!is_wrong && subject->verdict != Verdict::timed && subject->verdict != Verdict::validated)
      continue;
    const std::string problem = describe(subject->problem).name();
    problems.insert(problem);
    configurations.insert(subject->kernel->name);
    if (is_wrong)
      wrong_problems.insert(problem), wrong_configurations.insert(subject->kernel->name);
  }
  if (problems.empty()) return "not run";
  const std::string noun = problems.size() == 1 ? " problem" : " problems";
  const bool sweeps = standing.has_configurations();
  if (wrong_problems.empty()) {
    return concat("right on ", problems.size(), noun,
                  sweeps ? concat(", in ", configurations.size(), " configurations") : "");
  }
  return concat("WRONG on ", wrong_problems.size(), " of ", problems.size(), noun,
                sweeps ? concat(", in ", wrong_configurations.size(), " of ", configurations.size(),
                                " configurations")
                       : "");
}

/// What its rows state beyond their baseline.
std::vector<std::string> notes_of(const Standing& standing) {
  std::set<std::string> notes;
  for (const Case* subject : standing.cases) {
    if (subject->failed()) continue;
    const std::vector<std::string> parts = split(subject->message, ',');
    for (std::size_t i = 1; i < parts.size(); ++i) notes.insert(trim(parts[i]));
  }
  notes.erase("not timed");
  return {notes.begin(), notes.end()};
}

void print_placings(const Standing& standing, std::ostream& out) {
  std::size_t width = 0;
  for (const Placing& placing : standing.placings)
    width = std::max(width, describe(placing.subject->problem).name().size());
  const auto print = [&](const std::array<std::string, 6>& cells) {
    out << "    " << std::left << std::setw(static_cast<int>(width)) << cells[0] << std::right;
    for (std::size_t i = 1; i < 5; ++i) out << std::setw(11) << cells[i];
    out << (standing.has_configurations() ? "  " + cells[5] : "") << "\n";
  };
  print({"problem", "time (us)", "speedup", "roofline", "rank", "winner"});
  for (const auto& [subject, rank, rivals] : standing.placings) {
    print({describe(subject->problem).name(), with_decimals(subject->seconds * 1e6, 2),
           ratio_text(subject->counter("speedup")), percent_text(subject->counter("roofline")),
           concat(rank, " of ", rivals), subject->kernel->wrapping.configuration});
  }
}

}  // namespace

std::optional<double> Record::mean(const std::string& counter) const {
  const std::vector<double> values = values_of(*this, counter);
  return values.empty() ? std::nullopt : std::optional(geometric_mean(values));
}

std::optional<double> Record::least(const std::string& counter) const {
  const std::vector<double> values = values_of(*this, counter);
  return values.empty() ? std::nullopt : std::optional(std::ranges::min(values));
}

std::pair<std::size_t, double> Record::merit() const {
  std::vector<double> paces(cases.size());
  std::ranges::transform(cases, paces.begin(),
                         [](const Case* subject) { return pace_of(*subject); });
  return {cases.size(), cases.empty() ? 0 : geometric_mean(paces)};
}

std::vector<Standing> standings_of(const std::vector<Case>& cases) {
  std::set<std::string> wrong;
  for (const Case& subject : cases) {
    if (subject.verdict == Verdict::wrong) wrong.insert(subject.kernel->name);
  }
  std::map<std::string, Standing> by_name;
  std::map<std::string, std::map<std::string, Record>> records;
  std::vector<const Case*> timed;
  for (const Case& subject : cases) {
    const auto& [name, configuration, units] = subject.kernel->wrapping;
    const bool counts = subject.verdict == Verdict::timed &&
                        (configuration.empty() || !wrong.contains(subject.kernel->name));
    if (counts) timed.push_back(&subject);
    if (name.empty()) continue;
    by_name.try_emplace(name, Standing{name}).first->second.cases.push_back(&subject);
    if (counts) records[name][configuration].cases.push_back(&subject);
  }

  const auto heats = heats_of(timed);
  std::vector<Standing> standings;
  for (auto& [name, standing] : by_name) {
    for (const auto& heat : heats) {
      if (!heat.contains(name)) continue;
      const Case* const own = heat.at(name);
      const auto faster = std::ranges::count_if(
          heat, [&](const auto& rival) { return pace_of(*rival.second) > pace_of(*own); });
      standing.placings.push_back(
          {own, static_cast<int>(faster) + 1, static_cast<int>(heat.size())});
    }
    for (const auto& [configuration, record] : records[name]) {
      if (record.merit() > standing.overall.merit()) standing.overall = record;
    }
    standings.push_back(standing);
  }
  return standings;
}

void print_standings(const std::vector<Standing>& standings, std::ostream& out) {
  if (!standings.empty()) out << "\nYour kernels\n";
  for (const Standing& standing : standings) {
    std::string text = concat(standing.name, ": ", verdict_of(standing));
    if (const Record& record = standing.overall; !record.cases.empty()) {
      if (standing.has_configurations())
        text += concat("; the winner overall is ",
                       record.cases.front()->kernel->wrapping.configuration);
      text += concat("; speedup ", ratio_text(record.mean("speedup")), " (worst ",
                     ratio_text(record.least("speedup")), "), roofline ",
                     percent_text(record.mean("roofline")));
    }
    if (const auto notes = notes_of(standing); !notes.empty()) text += "; " + join(notes, ", ");
    const char* indent = "  ";
    for (const std::string& line : wrap(printable(text), kConsoleWidth - 4))
      out << std::exchange(indent, "    ") << line << "\n";
    if (!standing.placings.empty()) print_placings(standing, out);
  }
}

}  // namespace tcbench
