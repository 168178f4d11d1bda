#pragma once

// Some work, such as certain of cuDNN's engines, adds about 0.3 us to every later launch of its
// process. That is a fifth of a short call, and no CUDA call undoes it.

#include "init/device.h"

namespace tcbench {

/// Remembers what a launch costs now, to tell later whether it has risen.
class LaunchCost {
 public:
  explicit LaunchCost(const Device& device) : device_(&device), first_seconds_(measure()) {}

  bool has_risen() const;

 private:
  double measure() const;

  const Device* device_;
  double first_seconds_;
};

}  // namespace tcbench
