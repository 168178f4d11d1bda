#include "benchmarks/google_flags.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "benchmarks/report/context.h"
#include "utils/errors.h"
#include "utils/numbers.h"
#include "utils/text.h"

namespace tcbench {
namespace {

/// Since 1.8 a minimum time ends in "s", or in "x" for iterations; 1.7 takes a bare number.
constexpr bool kMinTimeHasUnit = TCBENCH_MIN_TIME_HAS_UNIT;

/// A case's first batch is already a full measurement, so by default it is the only one.
constexpr const char* kDefaultMinTime = "0.00001";

/// The last value given, else the environment's, as Google Benchmark reads them.
std::string value_of(const std::vector<std::string>& flags, const std::string& name,
                     const std::string& fallback) {
  for (auto flag = flags.rbegin(); flag != flags.rend(); ++flag) {
    if (*flag == "--" + name) return "true";
    if (flag->starts_with("--" + name + "=")) return flag->substr(name.size() + 3);
  }
  std::string variable = name;
  for (char& c : variable) c = static_cast<char>(std::toupper(c));
  const char* value = std::getenv(variable.c_str());
  return value != nullptr ? value : fallback;
}

/// The flag's value, which must be among `known`. The first of those is the default.
std::string choice_of(const std::vector<std::string>& flags, const std::string& name,
                      const std::vector<std::string>& known) {
  std::string value = value_of(flags, name, known.front());
  if (std::find(known.begin(), known.end(), value) == known.end()) {
    throw InputError(
        concat("--", name, " is ", in_quotes(value), ", but must be one of ", join(known, ", ")));
  }
  return value;
}

bool is_true(const std::string& value) {
  const std::vector<std::string> falsehoods{"0", "f", "n", "false", "no", "off"};
  return std::find(falsehoods.begin(), falsehoods.end(), lower_case(value)) == falsehoods.end();
}

/// The minimum time as the linked version wants it, from either spelling.
std::string min_time(std::string value) {
  if (kMinTimeHasUnit && value.ends_with('x')) {
    parse_integer("--benchmark_min_time", value.substr(0, value.size() - 1), 1, INT32_MAX);
    return value;
  }
  if (value.ends_with('s')) value.pop_back();
  if (parse_real("--benchmark_min_time", value) < 0) {
    throw InputError(
        concat("--benchmark_min_time is ", in_quotes(value), ", but must be positive"));
  }
  return kMinTimeHasUnit ? value + "s" : value;
}

/// Google Benchmark keeps the first value of a key, which would be the user's.
void require_own_context(const std::vector<std::string>& flags) {
  const std::string flag = "--benchmark_context=";
  std::vector<std::string> lists{value_of({}, "benchmark_context", "")};
  for (const std::string& given : flags) {
    if (given.starts_with(flag)) lists.push_back(given.substr(flag.size()));
  }
  for (const std::string& pair : split(join(lists, ","), ',')) {
    const std::string key = pair.substr(0, pair.find('='));
    if (is_own_key(key)) {
      throw InputError(concat("--benchmark_context cannot set ", in_quotes(key),
                              ", which tcbench records itself"));
    }
  }
}

/// Returns the arguments that Google Benchmark did not take.
std::vector<std::string> initialize(std::vector<std::string> arguments, void (*on_help)()) {
  static std::vector<std::string> kept;  // The library keeps a pointer to the program's name.
  kept = std::move(arguments);
  std::vector<char*> pointers(kept.size() + 1);
  for (std::size_t i = 0; i < kept.size(); ++i) pointers[i] = kept[i].data();
  int count = static_cast<int>(kept.size());
  if (on_help != nullptr) {
    benchmark::Initialize(&count, pointers.data(), on_help);
  } else {
    benchmark::Initialize(&count, pointers.data());
  }
  return {pointers.begin() + 1, pointers.begin() + count};
}

}  // namespace

GoogleFlags initialize_google_benchmark(const std::string& program,
                                        std::vector<std::string> flags) {
  GoogleFlags result{
      .filter = value_of(flags, "benchmark_filter", ""),
      .list_tests = is_true(value_of(flags, "benchmark_list_tests", "false")),
      .format = choice_of(flags, "benchmark_format", {"console", "json", "csv"}),
      .out = value_of(flags, "benchmark_out", ""),
      .out_format = choice_of(flags, "benchmark_out_format", {"json", "console", "csv"})};
  require_own_context(flags);
  choice_of(flags, "benchmark_time_unit", {"us", "ns", "ms", "s"});
  parse_integer("--benchmark_repetitions", value_of(flags, "benchmark_repetitions", "1"), 1,
                100000);

  const std::string time = min_time(value_of(flags, "benchmark_min_time", kDefaultMinTime));
  const std::string unit = value_of(flags, "benchmark_time_unit", "us");
  std::erase_if(flags,
                [](const std::string& flag) { return flag.starts_with("--benchmark_min_time="); });
  flags.insert(flags.begin(),
               {program, "--benchmark_min_time=" + time, "--benchmark_time_unit=" + unit});

  // The library would empty the file, but calls a file's reporter only if it has some file open.
  flags.emplace_back("--benchmark_out=/dev/null");

  const std::vector<std::string> rest = initialize(std::move(flags), [] {
    throw InputError("a --benchmark_ flag has a bad value (see --help)");
  });
  if (!rest.empty()) {
    throw InputError(
        concat("unknown flag or bad value ", in_quotes(rest.front()), " (see --help)"));
  }
  return result;
}

void print_google_help_and_exit() { initialize({"bench", "--help"}, nullptr); }

}  // namespace tcbench
