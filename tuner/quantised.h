#pragma once

// Measures and fits the choice of kernels/quantised.

#include "init/device.h"
#include "tuner/fit.h"

namespace tcbench::tuner {

/// Times the leading ways in short, cold bursts, with no validation.
void measure_ways(const Device& device, const Matmul& problem, std::ostream& out);

gemm_kernels::Correction fit_quantised(const WayTimes& measurements, int epochs);

/// Of the choices that `correction` makes, or else this build's.
void print_quantised_regret(std::ostream& out, const WayTimes& measurements,
                            const gemm_kernels::Correction* correction);

}  // namespace tcbench::tuner
