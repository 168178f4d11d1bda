#pragma once

#include <map>

#include "kernels/gemm/correction.h"
#include "tuner/records.h"

namespace tcbench::tuner {

/// For each problem, the time of the choice over that of the fastest.
using Ratios = std::map<Types, std::vector<double>>;
void print_ratios(std::ostream& out, const Ratios& ratios);

/// Prints, for each type, how much longer the cost model's choice takes than the fastest that was
/// timed. Of its shortlist, the first that was timed counts. Null stands for the card's correction.
void print_regret(std::ostream& out, const std::vector<Record>& records,
                  const gemm_kernels::Correction* correction);

}  // namespace tcbench::tuner
