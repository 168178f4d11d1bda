#include "benchmarks/report/repeat.h"

#include <cstdlib>

#include "utils/problem_parser.h"
#include "utils/text.h"

namespace tcbench {

std::string repeat_command(const std::string& program, const Options& options,
                           const Case& subject) {
  const char* const launcher = std::getenv("TCBENCH_LAUNCHER");  // It hides its path from argv.
  std::vector<std::string> words{launcher != nullptr ? launcher : program};
  for (const std::string& plugin : options.plugins) words.push_back("--plugin=" + plugin);
  words.push_back("--shape=" + shape_text(subject.problem));
  words.push_back(
      concat("--benchmark_filter=/", join(split(subject.kernel->name, '.'), "[.]"), "/"));
  const Settings& settings = options.settings;
  words.push_back(concat("--seed=", settings.seed));

  if (const auto& device = options.device)
    words.push_back(device->processor == Processor::cpu ? "--device=cpu"
                                                        : concat("--device=", device->index));
  if (settings.cache == Cache::warm) words.emplace_back("--cache=warm");
  if (settings.validate_only) words.emplace_back("--validate-only");
  if (settings.guard_bytes != Settings{}.guard_bytes)
    words.push_back(concat("--guard-bytes=", settings.guard_bytes));
  if (options.case_timeout != Options{}.case_timeout)
    words.push_back(concat("--case-timeout=", options.case_timeout));
  for (std::string& word : words) word = shell_word(word);
  return join(words, " ");
}

}  // namespace tcbench
