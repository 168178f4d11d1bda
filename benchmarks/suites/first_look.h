#pragma once

#include <vector>

#include "kernels/kernel.h"

namespace tcbench {

/// A few problems that `kernel` takes, for a plugin that comes with none: small, ragged and large
/// ones in its first types and layout, and one or two in each of the others.
std::vector<Problem> first_look_problems(const Kernel& kernel, const DeviceInfo& device);

}  // namespace tcbench
