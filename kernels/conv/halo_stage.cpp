#include "kernels/conv/halo_stage.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "utils/problem/element.h"

namespace tcbench::conv_kernels {
namespace {

constexpr int kBytesPerPacket = 16, kMostHalfSteps = 1024;

int narrow(int64_t value) { return static_cast<int>(value); }

Conv flattened(Conv problem) {
  if (problem.r * problem.s == 1 && !problem.is_strided() && problem.pad_h + problem.pad_w == 0)
    problem.w *= std::exchange(problem.h, 1);
  return problem;
}

HaloSide side_of(int64_t outputs, int64_t taps, int64_t stride) {
  if (taps == 1) return {narrow(outputs), narrow(outputs), 1, narrow(stride)};
  return {narrow(outputs), narrow((outputs - 1) * stride + taps), narrow(stride), 1};
}

/// The least size that covers `extent` in as few parts as `most` does.
int64_t evened(int64_t extent, int64_t most) { return ceil_div(extent, ceil_div(extent, most)); }

StagedTensor staged(const TensorShape& tensor, int lines, int packets) {
  StagedTensor part{};
  part.lines = lines;
  part.channel_stride = narrow(tensor.strides().c);
  const bool channels_last = part.channel_stride == 1;
  part.is_aligned = channels_last && tensor.c * size_of(tensor.element) % kBytesPerPacket == 0;
  // Eight lanes then store to all banks, whichever way they are numbered.
  part.plane = narrow(round_up(lines, 8)) + 8 / power_of_two_within(2 * packets - 1, 1, 8) % 8;
  part.items = lines * packets;
  part.minor = channels_last ? packets : lines;
  part.by_minor = Divisor(part.minor);
  return part;
}

/// The block of at most so many outputs that covers the problem with the least loading.
HaloTile shaped_tile(const Conv& layer, int pixels) {
  const Conv problem = flattened(layer);
  // A row that is cut wastes sectors at both ends.
  const int cut_cost = problem.layout == Layout::nchw ? 12 : 1;
  HaloTile best{pixels, 1, 1, 1, 8, 1};
  double least = INFINITY;
  for (int64_t most_cols = 4; most_cols <= pixels && most_cols < problem.q() + 4; most_cols += 4) {
    const int64_t cols = std::min(most_cols, problem.q()),
                  rows = evened(problem.p(), pixels / cols),
                  images = evened(problem.n, pixels / cols / rows);
    const int64_t tiles =
        ceil_div(problem.n, images) * ceil_div(problem.p(), rows) * ceil_div(problem.q(), cols);
    const int cut = cols == problem.q() || (problem.s == 1 && cols % 16 == 0) ? 0 : cut_cost;
    const int64_t loaded = images * side_of(rows, problem.r, problem.stride_h).inputs *
                           (side_of(cols, problem.s, problem.stride_w).inputs + cut);
    const double cost = static_cast<double>(tiles) * static_cast<double>(pixels + loaded);
    if (cost >= least) continue;
    best = {pixels, narrow(images), narrow(rows), narrow(cols), 8, 1};
    least = cost;
  }
  return best;
}

}  // namespace

HaloStage::HaloStage(const Conv& problem, const HaloTile& chosen)
    : shape(flattened(problem)),
      tile(chosen),
      batch(narrow(problem.n)),
      down(side_of(tile.rows, shape.r, shape.stride_h)),
      across(side_of(tile.cols, shape.s, shape.stride_w)),
      taps(shape.r * shape.s),
      filter_pitch((taps + taps * tile.packets % 2) | 1),
      steps((taps * tile.packets + 1) / 2),
      tiles(narrow(ceil_div(batch, tile.images) * ceil_div(shape.p, down.outputs) *
                   ceil_div(shape.q, across.outputs))),
      filter_tiles(narrow(ceil_div(shape.k, tile.filters))),
      of{staged(problem.images(), tile.images * down.inputs * across.inputs, tile.packets),
         staged(problem.filters(), tile.filters * filter_pitch, tile.packets)},
      tile_order(Layout::nhwc, batch, ceil_div(shape.p, down.outputs),
                 ceil_div(shape.q, across.outputs)),
      output_order(Layout::nhwc, tile.images, down.outputs, across.outputs),
      input_order(Layout::nhwc, tile.images, down.inputs, across.inputs),
      by_filter_tiles(filter_tiles),
      by_pitch(filter_pitch),
      by_taps(taps),
      by_width(shape.s) {
  const int64_t stages = ceil_div(shape.c, int64_t{8} * tile.packets);
  stages_per_split = narrow(ceil_div(stages, tile.splits));
  splits = narrow(ceil_div(stages, stages_per_split));

  of[0].swizzle = 1 - across.stride % 2;
  of[1].first_line = of[0].lines;
  of[1].start = narrow(round_up(int64_t{of[0].plane} * tile.packets, 8));
  // A whole number of the swizzle's periods.
  piece_packets = narrow(round_up(of[1].start + of[1].plane * tile.packets, 16));
  const int pieces = problem.types == Types::f32 ? kPieces : 1;
  step_table = std::max(pieces * piece_packets * kBytesPerPacket,
                        std::min(tile.filters, kStagedFilters) * kStagedPitch * 4);
  window_table = step_table + 8 * steps;
  output_table = window_table + 4 * tile.pixels;
  line_table = output_table + 4 * tile.pixels;
  bytes = line_table + 4 * (of[0].lines + of[1].lines);
}

bool has_halo_tile(const Conv& problem, const DeviceInfo& device) {
  return problem.r * problem.s <= kMostHalfSteps &&
         HaloStage(problem, shaped_tile(problem, HaloTile::kWarpPixels)).bytes <=
             device.shared_bytes_per_block;
}

std::vector<HaloTile> halo_tiles(const Conv& problem, const DeviceInfo& device) {
  constexpr int kReserved = 1024;  // By the driver, for each block.
  std::vector<HaloTile> tiles;
  const int64_t all_packets = ceil_div(problem.c, 8), taps = problem.r * problem.s;
  const int widest = power_of_two_within(2 * problem.k - 1, 8, HaloTile::kMostFilters);
  for (int pixels = HaloTile::kWarpPixels; pixels <= HaloTile::kMostPixels; pixels *= 2) {
    if (pixels > HaloTile::kWarpPixels && pixels >= 2 * problem.pixels()) break;
    const HaloTile shaped = shaped_tile(problem, pixels);
    for (int filters = widest; filters >= 8; filters /= 2) {
      const std::size_t earlier = tiles.size();
      for (int64_t most = 1, last = 0; last < all_packets && most * taps <= kMostHalfSteps;
           most *= 2) {
        const int64_t packets = evened(all_packets, most);
        if (std::exchange(last, packets) == packets) continue;
        HaloTile tile = shaped;
        tile.filters = filters, tile.packets = narrow(packets);
        const HaloStage stage(problem, tile);
        // Only the smallest stage may keep other blocks from the SM.
        const int sharers = tiles.size() == earlier ? 1 : 2;
        if (stage.bytes > (device.shared_bytes_per_block + kReserved) / sharers - kReserved) break;
        tiles.push_back(tile);
        const int64_t blocks = int64_t{stage.tiles} * stage.filter_tiles;
        for (const int per_sm : {1, 2, 4}) {
          const int64_t splits = std::min<int64_t>(
              {int64_t{per_sm} * device.sm_count / blocks, stage.stages_per_split, 64});
          if (splits < 2) continue;
          tile.splits = narrow(evened(stage.stages_per_split, splits));
          if (tile != tiles.back()) tiles.push_back(tile);
        }
      }
    }
  }
  return tiles;
}

}  // namespace tcbench::conv_kernels
