#include "benchmarks/report/resume.h"

#include <algorithm>

#include "benchmarks/selection.h"
#include "utils/files.h"
#include "utils/json.h"
#include "utils/text.h"

namespace tcbench {
namespace {

constexpr std::array kMustAgree{"tcbench_format", "tcbench_version",
                                "git_commit",     "plugins",
                                "device_name",    "code_architecture",
                                "cuda_version",   "cublas_version",
                                "cudnn_version",  "cache",
                                "seed",           "validate_only",
                                "shard",          "shard_selection",
                                "profiler",       "load"};

const Json& member(const Json::Members& members, const char* key) {
  if (!members.contains(key)) throw InputError(concat("\"", key, "\" is missing"));
  return members.at(key);
}

double seconds_of(const Json::Members& row) {
  const std::map<std::string, double> units{{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  const auto unit = units.find(member(row, "time_unit").string());
  if (unit == units.end()) throw InputError("a row has an unknown time_unit");
  return member(row, "real_time").number() * unit->second;
}

/// As much of the outcome as the summary and the exit status need.
Case outcome_of(const Json::Members& row) {
  Case outcome;
  if (row.contains("error_occurred") && row.at("error_occurred").text() == "true") {
    const std::string message = member(row, "error_message").string();
    outcome.fail(message.starts_with("too large") ? Verdict::too_large : Verdict::wrong, message);
    return outcome;
  }
  outcome.seconds = seconds_of(row);
  outcome.verdict = outcome.seconds > 0 ? Verdict::timed : Verdict::validated;
  if (row.contains("roofline")) outcome.counters["roofline"] = row.at("roofline").number();
  if (row.contains("speedup")) {
    for (const char* key : {"speedup", "baseline_us"})
      outcome.counters[key] = member(row, key).number();
  }
  if (row.contains("label")) outcome.message = row.at("label").string();
  return outcome;
}

void read_row(const Json& row, EarlierRun& run) {
  const Json::Members fields = row.members();
  run.row_texts.emplace_back(row.text());
  if (fields.contains("family_index")) {
    const double index = std::clamp(fields.at("family_index").number(), 0.0, 1e15);
    run.families = std::max(run.families, static_cast<int64_t>(index) + 1);
  }
  // Of repetitions, the median comes last.
  if (!fields.contains("aggregate_name") || fields.at("aggregate_name").string() == "median")
    run.outcomes[member(fields, "run_name").string()] = outcome_of(fields);
}

}  // namespace

std::optional<EarlierRun> read_earlier_run(const std::string& path) {
  if (!std::filesystem::exists(path)) return std::nullopt;
  if (!std::filesystem::is_regular_file(path))
    throw InputError(concat("cannot resume from ", in_quotes(path), ": it is not a regular file"));
  const std::optional<std::string> text = read_file(path);
  if (!text) fail_on_file("read", path);
  if (text->empty()) return std::nullopt;

  EarlierRun run;
  run.path = path;
  try {
    const Json::Members document = Json::parse(*text).members();
    const Json::Members context = member(document, "context").members();
    member(context, "tcbench_format");
    run.context_text = document.at("context").text();
    for (const auto& [key, value] : context) {
      if (value.is_string()) run.context[key] = value.string();
    }
    run.context.emplace("load", "burst");  // The only one that the first release had.
    for (const Json& row : member(document, "benchmarks").items()) read_row(row, run);
  } catch (const InputError& error) {
    throw InputError(concat("cannot resume from ", in_quotes(path),
                            ", which is not a whole result file: ", error.what()));
  }
  return run;
}

int64_t resume(const EarlierRun& earlier, const Context& context, std::vector<Case>& cases) {
  for (const char* key : kMustAgree) {
    const auto value = [&](const Context& of) { return of.contains(key) ? of.at(key) : "none"; };
    if (value(earlier.context) == value(context)) continue;
    throw InputError(concat("cannot resume from ", in_quotes(earlier.path), ": its ", key, " is ",
                            in_quotes(value(earlier.context)), ", but this run's is ",
                            in_quotes(value(context))));
  }
  int64_t finished = 0;
  for (Case& subject : cases) {
    const auto found = earlier.outcomes.find(full_name(subject));
    if (found == earlier.outcomes.end()) continue;
    const Case& outcome = found->second;
    subject.verdict = outcome.verdict;
    subject.message = outcome.message;
    subject.counters = outcome.counters;
    subject.seconds = outcome.seconds;
    ++finished;
  }
  return finished;
}

}  // namespace tcbench
