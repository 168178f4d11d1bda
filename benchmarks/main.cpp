#include <iostream>

#include "benchmarks/report/version.h"
#include "benchmarks/run.h"
#include "benchmarks/selection.h"
#include "benchmarks/shard.h"
#include "benchmarks/worker/interrupt.h"
#include "benchmarks/worker/supervisor.h"

namespace tcbench {
namespace {

void list_cases(const Options& options, const std::string& filter) {
  Supervisor supervisor(options, true);
  for (const Case& subject :
       cases_of_shard(supervisor.select(filter), options.shard.value_or(Shard{})))
    std::cout << full_name(subject) << "\n";
}

ExitStatus run(const std::string& program, const std::vector<std::string>& arguments) {
  const Options options = parse_options(arguments);
  if (options.help) {
    std::cout << usage() << std::flush;
    print_google_help_and_exit();
  }
  if (options.version) {
    std::cout << "tcbench " << version() << " (commit " << git_commit() << ")\n";
    return ExitStatus::passed;
  }
  const GoogleFlags flags = initialize_google_benchmark(program, options.google_flags);
  if (!options.in_process) defer_interrupts();
  ExitStatus status = ExitStatus::passed;
  if (flags.list_tests) {
    list_cases(options, flags.filter);
  } else {
    status = run_cases(program, options, flags);
  }
  throw_if_interrupted();
  if (!std::cout.flush()) throw InputError("could not write all of the standard output");
  return status;
}

}  // namespace
}  // namespace tcbench

int main(int argc, char** argv) {
  using tcbench::ExitStatus;
  try {
    return static_cast<int>(tcbench::run(argv[0], {argv + 1, argv + argc}));
  } catch (const tcbench::Interrupted& interruption) {
    tcbench::die_of(interruption.signal);
  } catch (const std::exception& error) {
    std::cerr << "bench: " << error.what() << "\n";
    return static_cast<int>(tcbench::status_for(error));
  }
}
