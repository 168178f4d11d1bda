#include "benchmarks/worker/supervisor.h"

#include <algorithm>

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
  for (const auto& [op, name, role, wrapper, configuration] : setup_.kernels)
    kernels_.push_back({.op = op,
                        .name = name,
                        .role = role,
                        .plan = nullptr,
                        .wrapping = {wrapper, configuration}});
}

std::vector<Case> Supervisor::select(const std::string& filter) {
  std::vector<Case> cases;
  for (const Parcel& parcel :
       before_cases([&] { return worker_->call(&Service::select, kNoTimeout, filter); })) {
    cases.emplace_back(parcel.subject).kernel = &kernels_.at(parcel.kernel);
  }
  return cases;
}

Context Supervisor::start(const Context& earlier) {
  return context_ = worker_->call(&Service::start, setup_timeout(options_), earlier);
}

RemoteService& Supervisor::worker() {
  if (worker_) return *worker_;
  prepared_ = nullptr;
  workers_first_ = history_.size();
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
  is_disturbed_ = parcel.disturbed && !options_.in_process;
  slowed_by_.reset();
  if (parcel.slowed_by_baseline && !options_.in_process) slowed_by_ = subject.problem;
  if (parcel.context_lost && !options_.in_process) worker_.reset();
}

void Supervisor::blame(Case& subject, const WorkerDied& death) {
  subject.fail(Verdict::wrong, with_activity(death));
  worker_.reset();
}

void Supervisor::prepare(Case& subject) {
  if (prepared_ != &subject && std::exchange(is_disturbed_, false)) worker_.reset();
  if (slowed_by_ && *slowed_by_ != subject.problem) slowed_by_.reset(), worker_.reset();
  RemoteService& service = worker();
  if (std::exchange(prepared_, &subject) == &subject) return;
  history_.push_back({&subject, workers_first_});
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

std::vector<const Case*> Supervisor::run_before(const Case& subject) const {
  const auto last = std::find_if(history_.rbegin(), history_.rend(),
                                 [&](const Turn& turn) { return turn.subject == &subject; });
  std::vector<const Case*> earlier;
  if (last == history_.rend()) return earlier;
  for (auto turn = history_.begin() + static_cast<std::ptrdiff_t>(last->workers_first);
       turn + 1 != last.base(); ++turn) {
    if (turn->subject != &subject && std::ranges::count(earlier, turn->subject) == 0)
      earlier.push_back(turn->subject);
  }
  return earlier;
}

bool Supervisor::last_fails_afresh(std::vector<Case> cases) {
  const std::size_t turns = history_.size();
  worker_.reset();
  for (Case& subject : cases) {
    time_batch(subject);
    finish(subject);
  }
  history_.resize(turns);
  worker_.reset();
  return cases.back().failed();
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
