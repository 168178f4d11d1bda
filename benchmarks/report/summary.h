#pragma once

#include <ostream>
#include <vector>

#include "benchmarks/report/alignment.h"

namespace tcbench {

/// The fastest kernel of each problem family, advice on alignment unless `time_vendor` is empty,
/// then the failures and the counts.
void print_summary(const std::vector<Case>& cases, const VendorTimer& time_vendor,
                   std::ostream& out);

}  // namespace tcbench
