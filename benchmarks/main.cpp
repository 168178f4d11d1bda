#include <benchmark/benchmark.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>

#include "benchmarks/fixture.h"
#include "benchmarks/google_flags.h"
#include "benchmarks/report/reporter.h"
#include "benchmarks/report/summary.h"
#include "benchmarks/selection.h"
#include "benchmarks/shard.h"
#include "utils/text.h"

namespace tcbench {
namespace {

Device open_device(const std::optional<DeviceChoice>& choice) {
  if (choice)
    return choice->processor == Processor::cpu ? Device::cpu() : Device::gpu(choice->index);
  const std::optional<std::string> reason = why_no_gpu();
  if (!reason) return Device::gpu(0);
  std::cerr << "bench: no GPU found (" << *reason << "); running small problems on the CPU\n";
  return Device::cpu();
}

DeviceInfo device_to_list(const std::optional<DeviceChoice>& choice) {
  const bool wants_cpu = choice && choice->processor == Processor::cpu;
  if (wants_cpu || !why_no_gpu()) return open_device(choice).info();
  std::cerr << "bench: no GPU found; listing an H100's cases (--device=cpu lists the CPU's)\n";
  return {};
}

/// Google Benchmark would exit with the status of a wrong kernel.
void check_writable(const std::string& path) {
  if (!path.empty() && !std::ofstream(path, std::ios::app)) {
    throw InputError(concat("cannot write ", in_quotes(path), ": ", std::strerror(errno)));
  }
}

/// Google Benchmark writes nothing if it has no case, but merging needs a file from every shard.
void report_empty_shard(Reporter& reporter, std::ostream& out) {
  reporter.SetOutputStream(&out);
  benchmark::BenchmarkReporter::Context context;
  context.name_field_width = 0;
  reporter.ReportContext(context);
  reporter.Finalize();
}

/// `cases` is empty only for a shard that got no problem.
ExitStatus status_of(const std::vector<Case>& cases) {
  const auto any = [&](Verdict verdict) {
    return std::any_of(cases.begin(), cases.end(),
                       [&](const Case& subject) { return subject.verdict == verdict; });
  };
  if (any(Verdict::wrong)) return ExitStatus::wrong_kernel;
  const bool ran_something = cases.empty() || any(Verdict::timed) || any(Verdict::validated);
  return any(Verdict::too_large) || !ran_something ? ExitStatus::bad_input : ExitStatus::passed;
}

ExitStatus run_cases(const Options& options, const GoogleFlags& flags) {
  const Device device = open_device(options.device);
  const std::vector<Case> all_cases = select_cases(options, flags.filter, device.info(), std::cerr);
  std::vector<Case> cases = cases_of_shard(all_cases, options.shard.value_or(Shard{}));
  check_writable(flags.out);

  Runner runner(device, options.settings);
  Context context = describe_run(device, options.settings, runner);
  if (options.shard) {
    context["shard"] = concat(options.shard->index, "/", options.shard->count);
    context["shard_selection"] = fingerprint(all_cases);
  }
  for (const auto& [key, value] : context) benchmark::AddCustomContext(key, value);
  for (Case& subject : cases) register_case(runner, subject);

  Reporter display(flags.format, cases, context);
  Reporter file(flags.out_format, cases, context);
  if (cases.empty()) {
    report_empty_shard(display, std::cout);
    if (std::ofstream out(flags.out); !flags.out.empty()) report_empty_shard(file, out);
  } else {
    benchmark::RunSpecifiedBenchmarks(&display, flags.out.empty() ? nullptr : &file, ".");
  }
  benchmark::Shutdown();
  VendorTimer time_vendor;
  if (device.is_gpu())
    time_vendor = [&](const Problem& problem) { return runner.time_baseline(problem); };
  print_summary(cases, time_vendor, flags.format == "console" ? std::cout : std::cerr);
  if (!file.wrote_all()) throw InputError(concat("could not write all of ", in_quotes(flags.out)));
  if (!display.wrote_all()) throw InputError("could not write all of the standard output");
  return status_of(cases);
}

ExitStatus run(const std::string& program, const std::vector<std::string>& arguments) {
  const Options options = parse_options(arguments);
  if (options.help) {
    std::cout << usage() << std::flush;
    print_google_help_and_exit();
  }
  const GoogleFlags flags = initialize_google_benchmark(program, options.google_flags);
  if (!flags.list_tests) return run_cases(options, flags);

  const DeviceInfo device = device_to_list(options.device);
  for (const Case& subject : cases_of_shard(select_cases(options, flags.filter, device, std::cerr),
                                            options.shard.value_or(Shard{}))) {
    std::cout << full_name(subject) << "\n";
  }
  return ExitStatus::passed;
}

}  // namespace
}  // namespace tcbench

int main(int argc, char** argv) {
  using tcbench::ExitStatus;
  const auto fail = [](const std::exception& error, ExitStatus status) {
    std::cerr << "bench: " << error.what() << "\n";
    return static_cast<int>(status);
  };
  try {
    return static_cast<int>(tcbench::run(argv[0], {argv + 1, argv + argc}));
  } catch (const tcbench::DeviceUnusable& error) {
    return fail(error, ExitStatus::no_gpu);
  } catch (const tcbench::CudaError& error) {  // A case's own errors never get this far.
    return fail(error, ExitStatus::no_gpu);
  } catch (const std::exception& error) {
    return fail(error, ExitStatus::bad_input);
  }
}
