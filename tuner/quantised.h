#pragma once

// Measures and fits the choice of kernels/quantised.

#include "init/device.h"
#include "tuner/fit.h"

namespace tcbench::tuner {

/// Times the leading ways in short, cold bursts, with no validation.
void measure_ways(const Device& device, const Matmul& problem, std::ostream& out);

Networks fit_quantised(const WayTimes& measurements, int epochs);

/// Of the choices that its one network makes; with none, of this build's.
void print_quantised_regret(std::ostream& out, const WayTimes& measurements,
                            const Networks& networks);

}  // namespace tcbench::tuner
