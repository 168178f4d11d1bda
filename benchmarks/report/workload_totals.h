#pragma once

#include <ostream>
#include <vector>

#include "benchmarks/case.h"

namespace tcbench {

/// For the problems from shape files, weighted by their counts: the vendor's total time, the total
/// with each problem's fastest kernel, and where the difference lies.
void print_workload_totals(const std::vector<Case>& cases, std::ostream& out);

}  // namespace tcbench
