#pragma once

// Advice for problems whose alignment keeps the vendor library off its fast path.

#include <functional>
#include <optional>
#include <ostream>

#include "benchmarks/case.h"

namespace tcbench {

struct Misalignment {
  std::vector<std::string> causes;  ///< Such as "K = 100" or "lda = 4099".
  Matmul padded;                    ///< The nearest problem that has none of them.
};

/// The fast kernels need every pointer, leading dimension and column length in multiples of 16
/// bytes.
std::optional<Misalignment> find_misalignment(const Matmul& problem);

/// The fastest vendor path's time per call, in seconds, if the problem can be run.
using VendorTimer = std::function<std::optional<double>(const Problem&)>;

/// Advises on the timed problems where the vendor is furthest from the floor.
void print_alignment_advice(const std::vector<Case>& cases, const VendorTimer& time_vendor,
                            std::ostream& out);

}  // namespace tcbench
