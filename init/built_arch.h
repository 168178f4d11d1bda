#pragma once

#include <optional>

namespace tcbench {

/// The instruction set (90 for sm_90) of this build's code on the current GPU, or nothing if the
/// build has no code that runs there.
std::optional<int> built_arch();

/// Asks the driver how many clusters of `blocks` fit the current GPU, a Hopper, if each block takes
/// `shared_bytes`.
int resident_clusters(int blocks, int shared_bytes);

}  // namespace tcbench
