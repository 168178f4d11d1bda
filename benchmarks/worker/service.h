#pragma once

// What a worker does. It alone touches CUDA, or code of a plugin.

#include <set>

#include "benchmarks/plugin/load.h"
#include "benchmarks/report/context.h"
#include "benchmarks/runner.h"

namespace tcbench {

/// A case on its way between processes, where a kernel is known by its place in the registry.
struct Parcel {
  std::size_t kernel = 0;
  Case subject;
  bool may_capture = true;
  bool context_lost = false;
  bool disturbed = false, slowed_by_baseline = false;

  auto fields() {
    return std::tie(kernel, subject.problem, subject.count, subject.is_edge, subject.algorithm,
                    subject.baseline_algorithm, subject.verdict, subject.message, subject.counters,
                    subject.seconds, subject.calls_per_burst, subject.rounds, may_capture,
                    context_lost, disturbed, slowed_by_baseline);
  }
};

/// What the first worker settles, and every later one repeats.
struct Setup {
  DeviceChoice device;
  std::vector<Plugin> plugins;
  /// Operation, name, role, and the wrapper's name and configuration.
  std::vector<std::tuple<Op, std::string, Role, std::string, std::string>> kernels;

  auto fields() { return std::tie(device, plugins, kernels); }
};

class Service {
 public:
  explicit Service(const Options& options) : options_(options) {}

  /// Opens the device and builds the plugins. For a listing, an H100 stands in for a missing GPU.
  Setup open(bool only_lists);
  /// Does the same as the worker that returned `setup`.
  bool reopen(const Setup& setup);
  std::vector<Parcel> select(const std::string& filter);

  /// Measures the ceilings, unless `earlier` has them, and describes the run.
  Context start(const Context& earlier);

  /// Makes this the case that `time_batch` and `finish` work on.
  Parcel prepare(const Parcel& parcel);
  std::pair<Parcel, std::optional<double>> time_batch();
  Parcel finish();
  std::optional<double> time_baseline(const Problem& problem);

 private:
  Setup load(const DeviceChoice& device, std::vector<Plugin> plugins);
  Parcel outcome() const;

  const Options& options_;
  std::optional<Device> device_;
  std::vector<Plugin> plugins_;
  std::set<const Kernel*> plugged_;
  std::optional<Runner> runner_;
  std::map<std::size_t, Kernel> uncapturable_;
  Parcel current_;
};

}  // namespace tcbench
