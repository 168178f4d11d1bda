#pragma once

#include <string>
#include <vector>

namespace tcbench {

/// What `bench` must know of Google Benchmark's flags, which has getters for few of them.
struct GoogleFlags {
  std::string filter;
  bool list_tests = false;
  std::string format;
  std::string out;
  std::string out_format;
};

/// Initialises Google Benchmark. It exits with status 0 on most bad values, so they are checked
/// here first and thrown as InputErrors.
GoogleFlags initialize_google_benchmark(const std::string& program, std::vector<std::string> flags);

/// Prints Google Benchmark's flags and exits with status 0.
void print_google_help_and_exit();

}  // namespace tcbench
