#pragma once

#include "benchmarks/validation/mismatches.h"
#include "benchmarks/validation/probes.h"
#include "benchmarks/validation/reference.h"
#include "benchmarks/validation/region.h"

namespace tcbench {

struct Comparison {
  Mismatches wrong;
  double squared_error = 0;
  double squared_reference = 0;
  double bound_used = 0;

  TCBENCH_HOST_DEVICE void merge(const Comparison& other) {
    wrong.merge(other.wrong);
    squared_error += other.squared_error;
    squared_reference += other.squared_reference;
    if (other.bound_used > bound_used) bound_used = other.bound_used;
  }
};

/// Whether any error is allowed, which takes the panel's squares to scale.
bool needs_squares(const Workload& workload, const Probe& probe);

/// Holds the panel's part of every copy of `out` against the reference.
Comparison compare(const Device& device, const Workload& workload, const Probe& probe,
                   const Arena& out, const Panel& panel);

/// Where in the panel `compare` finds outputs wrong, in any copy.
Region locate_wrong(const Device& device, const Workload& workload, const Probe& probe,
                    const Arena& out, const Panel& panel);

}  // namespace tcbench
