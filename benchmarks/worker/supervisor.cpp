#include "benchmarks/worker/supervisor.h"

#include "benchmarks/activity.h"
#include "utils/text.h"

namespace tcbench {
namespace {

constexpr double kNoTimeout = 0;

/// A short --case-timeout is meant for kernels, not for loading and tuning the vendor's libraries.
double setup_timeout(const Options& options) {
  return options.case_timeout > 0 ? std::max(options.case_timeout, Options{}.case_timeout)
                                  : kNoTimeout;
}

std::string with_activity(const WorkerDied& death) {
  const std::string activity = Activity::current();
  return activity.empty() ? death.what() : concat(death.what(), ", during ", activity);
}

/// Before the first case, only a plugin's code can kill a worker.
template <class Action>
auto before_cases(const Action& action) {
  try {
    return action();
  } catch (const WorkerDied& death) {
    throw WrongKernel(with_activity(death));
  }
}

}  // namespace

Supervisor::Supervisor(const Options& options, bool only_lists)
    : options_(options), worker_(std::in_place, options) {
  setup_ = before_cases([&] { return worker_->call(&Service::open, kNoTimeout, only_lists); });
  for (const auto& [op, name, role] : setup_.kernels)
    kernels_.push_back({.op = op, .name = name, .role = role, .plan = nullptr});
}

std::vector<Case> Supervisor::select(const std::string& filter) {
  std::vector<Case> cases;
  for (const auto& [kernel, problem, count] :
       before_cases([&] { return worker_->call(&Service::select, kNoTimeout, filter); })) {
    cases.push_back({&kernels_.at(kernel), problem, count});
  }
  return cases;
}

Context Supervisor::start(const Context& earlier) {
  return context_ = worker_->call(&Service::start, setup_timeout(options_), earlier);
}

RemoteService& Supervisor::worker() {
  if (worker_) return *worker_;
  prepared_ = nullptr;
  try {
    worker_.emplace(options_);
    if (!worker_->call(&Service::reopen, setup_timeout(options_), setup_))
      throw InputError("a plugin was changed during the run");
    worker_->call(&Service::start, setup_timeout(options_), context_);
  } catch (const WorkerDied& death) {
    worker_.reset();
    throw DeviceUnusable("cannot start a fresh worker: " + with_activity(death));
  }
  return *worker_;
}

void Supervisor::accept(const Parcel& parcel, Case& subject) {
  const Kernel* const kernel = subject.kernel;
  subject = parcel.subject;
  subject.kernel = kernel;
  if (parcel.context_lost && !options_.in_process) worker_.reset();
}

void Supervisor::blame(Case& subject, const WorkerDied& death) {
  subject.fail(Verdict::wrong, with_activity(death));
  worker_.reset();
}

void Supervisor::prepare(Case& subject) {
  RemoteService& service = worker();
  if (std::exchange(prepared_, &subject) == &subject) return;
  const Parcel parcel{static_cast<std::size_t>(subject.kernel - kernels_.data()), subject,
                      !died_in_capture_.contains(subject.kernel)};
  accept(service.call(&Service::prepare, setup_timeout(options_), parcel), subject);
}

std::optional<double> Supervisor::time_batch(Case& subject) {
  while (subject.is_open()) {
    try {
      prepare(subject);
      if (!subject.is_open()) break;
      const auto [parcel, seconds] = worker_->call(&Service::time_batch, options_.case_timeout);
      accept(parcel, subject);
      return seconds;
    } catch (const WorkerDied& death) {
      // A kernel that synchronises gets an error in a capture, and many exit on any error.
      if (Activity::current() == Activity::kCapturing &&
          died_in_capture_.insert(subject.kernel).second) {
        worker_.reset();
      } else {
        blame(subject, death);
      }
    }
  }
  return std::nullopt;
}

void Supervisor::finish(Case& subject) {
  if (!subject.is_open()) return;
  try {
    accept(worker_->call(&Service::finish, options_.case_timeout), subject);
  } catch (const WorkerDied& death) {
    blame(subject, death);
  }
}

std::optional<double> Supervisor::time_baseline(const Problem& problem) {
  prepared_ = nullptr;
  try {
    return worker().call(&Service::time_baseline, setup_timeout(options_), problem);
  } catch (const std::exception&) {
    worker_.reset();
    return std::nullopt;  // It is only advice, and must not change the run's outcome.
  }
}

}  // namespace tcbench
