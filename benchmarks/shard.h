#pragma once

#include <vector>

#include "benchmarks/case.h"
#include "init/options.h"

namespace tcbench {

/// Deals out whole problems in turn, so that each stays with its baselines and every shard gets
/// its share of a sweep's large end. A shard may be empty.
std::vector<Case> cases_of_shard(const std::vector<Case>& cases, const Shard& shard);

/// The same for all shards of one run, and different for any other list of cases.
std::string fingerprint(const std::vector<Case>& cases);

}  // namespace tcbench
