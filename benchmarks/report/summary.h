#pragma once

#include <ostream>
#include <vector>

#include "benchmarks/report/alignment.h"

namespace tcbench {

using RepeatCommand = std::function<std::string(const Case&)>;

/// The fastest kernel of each problem family, advice on alignment unless `time_vendor` is empty,
/// then the failures and the counts.
void print_summary(const std::vector<Case>& cases, const VendorTimer& time_vendor,
                   const RepeatCommand& repeat, std::ostream& out);

}  // namespace tcbench
