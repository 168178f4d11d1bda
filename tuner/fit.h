#pragma once

#include "kernels/gemm/correction.h"
#include "tuner/records.h"

namespace tcbench::tuner {

/// The same records give the same result.
gemm_kernels::Correction fit(const std::vector<Record>& records, int epochs);

/// As a file of kernels/gemm/cards.
void write_correction(std::ostream& out, const std::string& card,
                      const gemm_kernels::Correction& correction);

}  // namespace tcbench::tuner
