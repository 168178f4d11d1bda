#pragma once

#include "benchmarks/testbed.h"
#include "benchmarks/validation/probes.h"

namespace tcbench {

/// For a kernel that has just got most of `probe` wrong: advice, if its outputs would be right
/// with the operands in another order. Else empty.
std::string explain_misreading(const Testbed& testbed, const Probe& probe);

}  // namespace tcbench
