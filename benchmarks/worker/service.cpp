#include "benchmarks/worker/service.h"

#include <iostream>

#include "benchmarks/activity.h"
#include "benchmarks/selection.h"
#include "kernels/registry.h"
#include "utils/text.h"

namespace tcbench {
namespace {

Device open_device(const DeviceChoice& choice) {
  return choice.processor == Processor::cpu ? Device::cpu() : Device::gpu(choice.index);
}

Kernel without_capture(Kernel kernel) {
  kernel.plan = [plan = kernel.plan](const Problem& problem, const DeviceInfo& device) {
    Candidates plans = plan(problem, device);
    for (Plan& candidate : plans) candidate.capturable = false;
    return plans;
  };
  return kernel;
}

}  // namespace

Setup Service::open(bool only_lists) {
  DeviceChoice choice = options_.device.value_or(DeviceChoice{});
  const auto no_gpu = choice.processor == Processor::gpu ? why_no_gpu() : std::nullopt;
  if (no_gpu && only_lists) {
    std::cerr << "bench: no GPU found; listing an H100's cases (--device=cpu lists the CPU's)\n";
  } else {
    if (no_gpu && !options_.device) {
      std::cerr << "bench: no GPU found (" << *no_gpu << "); running small problems on the CPU\n";
      choice.processor = Processor::cpu;
    }
    device_.emplace(open_device(choice));
  }

  const DeviceInfo card = device_ && device_->is_gpu() ? device_->info() : DeviceInfo{};
  std::vector<Plugin> plugins;
  plugins.reserve(options_.plugins.size());
  for (const std::string& path : options_.plugins)
    plugins.push_back(find_or_build_plugin(path, card.compute_capability));
  return load(choice, std::move(plugins));
}

bool Service::reopen(const Setup& setup) {
  device_.emplace(open_device(setup.device));
  return load(setup.device, setup.plugins).kernels == setup.kernels;
}

Setup Service::load(const DeviceChoice& device, std::vector<Plugin> plugins) {
  plugins_ = std::move(plugins);
  for (const Plugin& plugin : plugins_) {
    const Activity activity(concat("the loading of ", plugin.source));
    for (const Kernel* kernel : load_plugin(plugin, device.processor)) plugged_.insert(kernel);
  }
  Setup setup{device, plugins_, {}};
  for (const Kernel& kernel : registered_kernels()) {
    require_well_formed(kernel);
    setup.kernels.emplace_back(kernel.op, kernel.name, kernel.role, kernel.wrapping.name,
                               kernel.wrapping.configuration);
  }
  return setup;
}

std::vector<Parcel> Service::select(const std::string& filter) {
  const Activity activity("the choice of cases");
  std::map<const Kernel*, std::size_t> places;
  for (const Kernel& kernel : registered_kernels()) places.emplace(&kernel, places.size());
  std::vector<Parcel> cases;
  const DeviceInfo device = device_ ? device_->info() : DeviceInfo{};
  for (const Case& subject : select_cases(options_, filter, device, std::cerr, plugged_))
    cases.push_back({places.at(subject.kernel), subject});
  return cases;
}

Context Service::start(const Context& earlier) {
  runner_.emplace(*device_, options_.settings, ceilings_of(earlier));
  Context context = describe_run(*device_, options_.settings, *runner_);
  if (!plugins_.empty()) context["plugins"] = identify(plugins_);
  return context;
}

Parcel Service::prepare(const Parcel& parcel) {
  current_ = parcel;
  const Kernel* kernel = &registered_kernels().at(parcel.kernel);
  if (!parcel.may_capture)
    kernel = &uncapturable_.try_emplace(parcel.kernel, without_capture(*kernel)).first->second;
  current_.subject.kernel = kernel;
  runner_->prepare(current_.subject);
  return outcome();
}

std::pair<Parcel, std::optional<double>> Service::time_batch() {
  const std::optional<double> seconds = runner_->time_batch(current_.subject);
  return {outcome(), seconds};
}

Parcel Service::finish() {
  runner_->finish(current_.subject);
  return outcome();
}

std::optional<double> Service::time_baseline(const Problem& problem) {
  return runner_->time_baseline(problem);
}

Parcel Service::outcome() const {
  Parcel parcel = current_;
  parcel.context_lost = runner_->has_lost_context();
  parcel.disturbed = !parcel.context_lost && runner_->was_disturbed();
  parcel.slowed_by_baseline = runner_->was_slowed_by_baseline();
  return parcel;
}

}  // namespace tcbench
