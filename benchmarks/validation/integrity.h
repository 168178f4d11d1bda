#pragma once

// Checks that a kernel left alone what is not its own.

#include "benchmarks/validation/mismatches.h"
#include "init/fill.h"

namespace tcbench {

/// Depends on every byte of the arena, and on where it is.
uint64_t checksum(const Device& device, const Arena& arena);

/// Enqueues the search for guard and padding elements that are no longer poison.
void log_damaged_guards(const Device& device, const Arena& arena, const MismatchLog& log);

/// The operand's elements that no longer hold `pattern`. Far slower than a checksum.
Mismatches changed_values(const Device& device, const Arena& arena, const Pattern& pattern);

}  // namespace tcbench
