#pragma once

#include <functional>

#include "kernels/gemm/correction.h"
#include "tuner/records.h"
#include "tuner/way_times.h"

namespace tcbench::tuner {

/// Prints, for each type, how much longer the cost model's choice takes than the fastest that was
/// timed. Of its shortlist, the first that was timed counts. Null stands for the card's correction.
void print_regret(std::ostream& out, const std::vector<Record>& records,
                  const gemm_kernels::Correction* correction);

/// The same where `ranking` names a shape's ways, fastest first.
void print_ways_regret(std::ostream& out, const WayTimes& measurements,
                       const std::function<std::vector<std::string>(const std::string&)>& ranking);

}  // namespace tcbench::tuner
