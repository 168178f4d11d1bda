#pragma once

#include "benchmarks/worker/remote.h"

namespace tcbench {

/// Runs cases as a Runner does, but in a worker process. A worker that crashes, hangs or loses the
/// GPU's context fails its case, and a fresh one takes the next.
class Supervisor {
 public:
  /// Opens the device and the plugins. `options` must outlive it.
  Supervisor(const Options& options, bool only_lists);

  bool is_on_gpu() const { return setup_.device.processor == Processor::gpu; }
  /// Their kernels have an operation, a name and a role, but no code.
  std::vector<Case> select(const std::string& filter);
  /// `earlier` is the context of a run that this one resumes, or empty.
  Context start(const Context& earlier);

  std::optional<double> time_batch(Case& subject);
  void finish(Case& subject);
  std::optional<double> time_baseline(const Problem& problem);

  /// The other cases that the worker had run when it ran this one.
  std::vector<const Case*> run_before(const Case& subject) const;
  /// Runs the cases in a worker of their own. Not for `options.in_process`.
  bool last_fails_afresh(std::vector<Case> cases);

 private:
  struct Turn {
    const Case* subject;
    std::size_t workers_first;  ///< The first turn of the same worker.
  };

  RemoteService& worker();
  void prepare(Case& subject);
  void accept(const Parcel& parcel, Case& subject);
  void blame(Case& subject, const WorkerDied& death);

  const Options& options_;
  std::optional<RemoteService> worker_;
  Setup setup_;
  Context context_;
  std::vector<Kernel> kernels_;
  std::set<const Kernel*> died_in_capture_;
  const Case* prepared_ = nullptr;
  bool is_disturbed_ = false;
  std::optional<Problem> slowed_by_;  ///< Its baseline has slowed the worker's launches.
  std::vector<Turn> history_;
  std::size_t workers_first_ = 0;
};

}  // namespace tcbench
