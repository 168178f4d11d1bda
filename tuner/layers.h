#pragma once

// The tuner's steps for convolution. Its measurements are lines of shape, way and microseconds.

#include "tuner/fit.h"
#include "tuner/meter.h"
#include "tuner/way_times.h"

namespace tcbench::tuner {

/// The cost model's shortlist, and a few of the other ways, which it may underrate.
void measure_layer(Meter& meter, const DeviceInfo& card, const Conv& layer, std::ostream& out);

Networks fit_layers(const WayTimes& measurements, int epochs);

/// With no networks, of this build's.
void print_layers_regret(std::ostream& out, const WayTimes& measurements, const Networks& networks);

}  // namespace tcbench::tuner
