#pragma once

// What a way is likely to take, from its share of the instructions, of L2 and of memory.

#include "kernels/quantised/ways.h"

namespace tcbench::quantised_kernels {

/// In nanoseconds. Those with four entries are for w4_f16, w4_bf16, MXFP4 and fp8.
struct Costs {
  double memory_kilobyte = 0.34;  ///< For the whole card.
  // The streaming kernel.
  double slab_start = 1800, wave = 300, slab_cluster = 500, slab_split = 100, round_trip = 900;
  double warp = 70, slab_output = 0.3, token_block = 4, strip_by_block = 7, slab_kilobyte = 16;
  double strip[4] = {10, 13, 24, 24}, small_groups = 12;
  double few_warps = 5;  ///< So many more would hide each other's latencies.
  // The pipeline.
  double tile_start = 2800, tile = 300, tile_row = 3, step_kilobyte = 12, pair = 200,
         expert_tile = 300;
  double step[4] = {200, 215, 250, 160}, step_row[4] = {2.2, 2.1, 2.1, 3.3};
  double plain_fp8_row = 2.8;                    ///< In a tile that is not transposed.
  double lone_consumer = 0.65, lone_step = 0.8;  ///< Their shares of `step_row` and `step`.
  double in_cluster = 800, in_cluster_row = 6, in_cluster_split = 60, handover = 700,
         handover_row = 4;
  double token_copy = 6, meeting = 2;  ///< In the streaming kernel.
};

/// Those that scripts/tune.sh has fitted, on an H100.
const Costs& fitted_costs();

/// In microseconds.
double estimate(const Matmul& problem, const DeviceInfo& device, const Way& way,
                const Costs& costs = fitted_costs());

}  // namespace tcbench::quantised_kernels
