#pragma once

#include <ostream>
#include <vector>

#include "benchmarks/case.h"

namespace tcbench {

/// The fastest kernel of each problem family, then the failures and the counts.
void print_summary(const std::vector<Case>& cases, std::ostream& out);

}  // namespace tcbench
