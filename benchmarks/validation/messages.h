#pragma once

// How a failure is put to the kernel's author.

#include "benchmarks/buffers.h"
#include "benchmarks/validation/mismatches.h"

namespace tcbench {

/// As the author calls it: a row-major GEMM's A is the case's B.
std::string name_of(Operand which, const Workload& workload, const Plan& plan);

/// How many, where the first lies, and what it should have been.
std::string describe(const Mismatches& found, const Arena& arena, const Axes& axes = {});

/// The same for a guard that is no longer poison.
std::string describe_stray_writes(const Mismatches& found, const Arena& arena);

}  // namespace tcbench
