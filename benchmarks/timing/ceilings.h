#pragma once

#include <map>

#include "init/device.h"
#include "utils/workload.h"

namespace tcbench {

/// The best rates that the device reached in this run, per second.
struct Ceilings {
  double read_bytes = 0;
  double write_bytes = 0;
  std::map<Element, double> flops;  ///< By the factors' type.

  /// The time that no kernel can beat with cold operands: the longer of moving the bytes and doing
  /// the arithmetic.
  double floor_seconds(const Workload& workload) const;
};

Ceilings measure_ceilings(const Device& device);

}  // namespace tcbench
