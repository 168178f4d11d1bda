#pragma once

#include "init/device.h"

namespace tcbench {

/// Memory of a Device, and all of its bytes that can be reached.
struct Mapping {
  std::shared_ptr<std::byte> data;
  int64_t bytes = 0;
};

/// At least `bytes`, in whole pages, with gigabytes of unmapped addresses on either side. A stray
/// access there faults, even a read whose value is dropped. Throws TooLarge.
Mapping map_fenced(const Device& device, int64_t bytes);

}  // namespace tcbench
