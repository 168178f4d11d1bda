#pragma once

#include <map>
#include <random>

#include "init/device.h"
#include "kernels/kernel.h"
#include "tuner/records.h"

namespace tcbench::tuner {

/// Times many choices quickly: as `bench` does, in graphs on cold Gaussian data, but in bursts a
/// tenth as long, and with no validation.
class Meter {
 public:
  explicit Meter(const Device& device);

  /// The cost model's leaders, and some that it may underrate. None if the problem is too large.
  Record measure(const Matmul& problem);

  bool has_room_for(const Problem& problem) const;
  bool has_room_for(const Plan& plan) const { return plan.workspace_bytes <= pool_bytes_; }
  /// Each plan's microseconds. The fastest is expected to take `least`.
  std::vector<float> time(const Problem& problem, const std::vector<Plan>& plans, double least);

 private:
  /// The next stretch of one large buffer, so that no call finds its operands in L2.
  struct Pool {
    Buffer memory;
    int64_t next = 0;
  };

  std::vector<Timing> entrants(const Matmul& problem);
  Pool& inputs(Element element);
  void* take(Pool& pool, const MatrixShape& shape) const;

  const Device& device_;
  int64_t pool_bytes_;
  Pool outputs_;
  Buffer workspace_;
  std::map<Element, Pool> inputs_;
  std::mt19937 generator_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): a run can be repeated.
};

}  // namespace tcbench::tuner
