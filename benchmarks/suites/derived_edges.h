#pragma once

#include <vector>

#include "kernels/kernel.h"

namespace tcbench {

/// The awkward problems among those that `kernel` takes, in each of its types and layouts: the
/// smallest, one step along K, odd numbers of tiles, ragged sizes, strides and scaling. Their sizes
/// rise and fall, for a kernel that keeps something from the problem before.
std::vector<Problem> derived_edges(const Kernel& kernel, const DeviceInfo& device);

}  // namespace tcbench
