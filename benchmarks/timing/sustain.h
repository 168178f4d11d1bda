#pragma once

// Times rivals as a training run would find them: at the clock that each one's own power draw
// leaves it. That clock takes tenths of a second to settle, so they alternate in long stretches.
// Where `race` idles between timed bursts, this replays the burst, untimed.

#include "benchmarks/timing/race.h"
#include "init/monitor.h"

namespace tcbench {

/// As `race`, with kFewestSamples rounds. Each stretch's power, if it can be read, is appended to
/// `watts[burst]`.
std::vector<std::vector<double>> sustain(const Testbed& testbed,
                                         const std::vector<const Burst*>& bursts,
                                         const Stewards& stewards, const Monitor& monitor,
                                         std::vector<std::vector<double>>& watts);

}  // namespace tcbench
