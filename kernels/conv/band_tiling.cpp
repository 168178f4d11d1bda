#include "kernels/conv/band_tiling.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

namespace tcbench::conv_kernels {
namespace {

constexpr int kBandRows = BandTiling::kBandRows;
constexpr int kMostStagedOutputs = 12000;  // With its inputs, three tiles fit an SM.
constexpr int kMostBands = 3;  // Larger tiles write in longer bursts, which overlap less.

int narrow(int64_t value) { return static_cast<int>(value); }

/// Few filters leave room for shifts, which make one MMA serve more pixels.
void choose_mma_shape(const Conv& problem, BandTiling& tiling) {
  double least = INFINITY;
  for (int shifts = 1; shifts <= 16; shifts *= 2) {
    // A lane reads four elements at once.
    const unsigned channels = std::bit_ceil<unsigned>(std::max(narrow(problem.c), 4 / shifts));
    const unsigned steps =
        std::bit_ceil<unsigned>(ceil_div((problem.s + shifts - 1) * channels, 16));
    // Each group of filters loads the images again.
    const double cost =
        narrow(ceil_div(problem.k * shifts, 16)) * (1.0 * steps / shifts + 0.2 * channels);
    if (steps > 4 || cost >= least) continue;
    least = cost;
    tiling.shifts = shifts;
    tiling.channel_shift = std::countr_zero(channels);
    tiling.steps = narrow(steps);
  }
}

int quads_per_row(const BandTiling& tiling, int64_t cols) {
  return narrow(((round_up(cols, tiling.shifts) - tiling.shifts) << tiling.channel_shift) / 4 +
                4 * int64_t{tiling.steps});
}

/// The fewest tiles, since each has a fixed cost. Whole rows count as better, because each filter's
/// outputs then leave as one run.
void choose_tile(const Conv& problem, const DeviceInfo& device, BandTiling& tiling) {
  const auto fitting_bands = [&](int64_t cols) {
    const int64_t input_rows =
        BandTiling::kThreads / quads_per_row(tiling, cols) * int64_t{BandTiling::kQuadsPerThread};
    return std::min(input_rows - tiling.height + 1,
                    kMostStagedOutputs / (cols * tiling.filters())) /
           kBandRows;
  };
  const int64_t bands = ceil_div(problem.p(), kBandRows);
  int64_t cols = 4;
  double least = INFINITY;
  for (int64_t widest = 4;
       widest < problem.q() + 4 && fitting_bands(std::min(widest, problem.q())) > 0; widest += 4) {
    const int64_t width = std::min(widest, problem.q());
    const double cost =
        narrow(ceil_div(problem.q(), width) * ceil_div(bands, fitting_bands(width))) *
        (width == problem.q() ? 1 : 1 + 16.0 / narrow(width));
    if (cost < least) std::tie(cols, least) = std::pair(width, cost);
  }
  tiling.cols = narrow(cols);
  tiling.tiles_across = narrow(ceil_div(problem.q(), cols));

  const int64_t strips = problem.n * tiling.tiles_across * ceil_div(problem.k, tiling.filters());
  const int64_t filling = std::max<int64_t>(bands * strips / (3 * int64_t{device.sm_count}), 1);
  const int64_t tiles =
      ceil_div(bands, std::min<int64_t>({fitting_bands(cols), filling, kMostBands}));
  tiling.rows = narrow(ceil_div(bands, tiles) * kBandRows);
  tiling.tiles_down = narrow(ceil_div(problem.p(), tiling.rows));
}

/// Lays out the staged outputs as the output tensor does, and returns how many there are.
int lay_out_outputs(const Conv& problem, BandTiling& tiling) {
  const Strides out = problem.outputs().strides();
  const int filters = std::min(tiling.filters(), narrow(problem.k));
  Runs& runs = tiling.runs;
  if (problem.layout == Layout::nchw) {
    // This remainder spreads a warp's stores over all banks.
    tiling.filter_pitch =
        narrow(round_up(int64_t{tiling.rows} * tiling.cols, 32)) + 4 * tiling.shifts % 32;
    tiling.row_pitch = tiling.cols;
    tiling.pixel_pitch = 1;
    runs = tiling.tiles_across == 1
               ? Runs{tiling.rows * tiling.cols, 1, 0, tiling.filter_pitch, 0, out.c}
               : Runs{tiling.cols, tiling.rows, tiling.cols, tiling.filter_pitch, out.h, out.c};
  } else {
    tiling.filter_pitch = 1;
    tiling.row_pitch = tiling.cols * filters;
    tiling.pixel_pitch = filters;
    runs = filters == problem.k
               ? Runs{tiling.row_pitch, 1, 0, tiling.row_pitch, 0, out.h}
               : Runs{filters, tiling.cols, filters, tiling.row_pitch, out.w, out.h};
  }
  if ((runs.length | runs.run_stride | runs.plane_stride) % 4 == 0) runs.vector = 4;
  runs.team_shift = std::min(narrow(std::bit_width<unsigned>(runs.length / runs.vector - 1)), 5);
  return runs.plane_pitch * (problem.layout == Layout::nchw ? filters : tiling.rows);
}

}  // namespace

BandTiling band_tiling(const Conv& problem, const DeviceInfo& device) {
  BandTiling tiling{};
  tiling.height = problem.r <= 3 ? 3 : 7;
  choose_mma_shape(problem, tiling);
  choose_tile(problem, device, tiling);
  tiling.quads_per_row = quads_per_row(tiling, tiling.cols);
  tiling.rows_per_pass = BandTiling::kThreads / tiling.quads_per_row;
  tiling.input_bytes = BandTiling::kThreads * BandTiling::kQuadsPerThread * 8;
  if (problem.types == Types::f32) {  // Three pieces, of the inputs and of seven rows of weights.
    tiling.input_bytes = 3 * (tiling.input_bytes + tiling.steps * 7 * 512);
  }
  tiling.shared_bytes = tiling.input_bytes + 4 * lay_out_outputs(problem, tiling);
  return tiling;
}

}  // namespace tcbench::conv_kernels
