#pragma once

#include "benchmarks/timing/burst.h"
#include "benchmarks/validation/reference.h"
#include "init/arena.h"
#include "init/options.h"
#include "kernels/kernel.h"

namespace tcbench {

/// All the memory for one problem: sets of operands to rotate over, a workspace, and room for a
/// panel of the reference.
class Testbed {
 public:
  /// In a burst. It also caps the copies of a tiny operand.
  static constexpr int kMostCalls = 512;

  /// Throws TooLarge before it allocates anything.
  Testbed(const Device& device, const Problem& problem, const Settings& settings);

  const Device& device() const { return *device_; }
  const Problem& problem() const { return problem_; }
  const Workload& workload() const { return workload_; }
  const Settings& settings() const { return settings_; }

  /// The calls in a lap: together they touch four times the cache, unless the problem is tiny.
  int sets() const { return sets_; }
  const Arena& a() const { return a_; }
  const Arena& b() const { return b_; }
  const Arena& out() const { return out_; }
  /// The buffers of call number `call` in a burst.
  Operands operands(int call) const;
  ReferenceMemory reference_memory() const;

  /// Growing the workspace invalidates the bursts made before, so reserve for all plans first.
  void reserve_workspace(const Plan& plan);
  /// The part of the workspace that `plan` may use, and its guards.
  Arena workspace(const Plan& plan) const;

  /// `calls` calls of `plan`, each on the next set.
  Burst burst(const Plan& plan, int calls) const;

  /// Whether the sets are too few to push each other out of the cache, so that a burst stays cold
  /// only if it uses each of them once.
  bool sets_fit_in_cache() const;
  /// With a cold cache, enqueues reads that replace its contents. Writes would leave dirty lines
  /// behind, and the next kernel would pay for them.
  void evict() const;

 private:
  const Device* device_;
  Problem problem_;
  Workload workload_;
  Settings settings_;
  int sets_ = 1;
  Arena a_, b_, out_;
  std::vector<Buffer> operand_buffers_;
  Buffer scales_{nullptr, nullptr};
  Buffer reference_{nullptr, nullptr};
  Buffer eviction_{nullptr, nullptr};
  Buffer workspace_{nullptr, nullptr};
  int64_t workspace_capacity_ = -1;
};

}  // namespace tcbench
