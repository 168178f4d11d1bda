#pragma once

// The three transforms of `winograd`: filters, patches of the image, and sums.

#include "kernels/conv/geometry.h"
#include "kernels/launch.cuh"
#include "kernels/ptx/banks.cuh"
#include "kernels/ptx/gather.cuh"
#include "kernels/ptx/predicated.cuh"

namespace tcbench::conv_kernels::winograd {

inline constexpr int kThreads = 256;
inline constexpr int kElements = 16;
inline constexpr int kTiles = 32, kFilters = 64, kChannels = 8;  // Of a block's step.

struct Stage {
  float patches[kElements][kChannels][kTiles];
  float filters[kElements][kChannels][kFilters];
};

/// Where the warps trade their sums, half of the filters at a time. It lies over both stages but
/// for the second one's filters.
struct Exchange {
  float sums[kElements][kFilters / 2][kTiles];

  __device__ float& at(int element, int filter, int tile) {
    return sums[element][filter][tile ^ filter / 4 % 4 * 8];  // Spreads the writes over the banks.
  }
};
static_assert(sizeof(Exchange) <= sizeof(Stage) + sizeof(Stage::patches));

inline constexpr int kStepWeights = sizeof(Stage::filters) / sizeof(float);

inline constexpr int kCopies = kStepWeights / (4 * kThreads);  // That a thread starts in a step.

/// Applies `line`, a transform of In values to Out, to a square's columns and then its rows.
template <int Out, int In, class Line>
__device__ void transform(const float (&square)[In][In], float (&result)[Out][Out], Line line) {
  float half_done[Out][In];
#pragma unroll
  for (int x = 0; x < In; ++x) {
    float column[In], transformed[Out];
#pragma unroll
    for (int y = 0; y < In; ++y) column[y] = square[y][x];
    line(column, transformed);
#pragma unroll
    for (int y = 0; y < Out; ++y) half_done[y][x] = transformed[y];
  }
#pragma unroll
  for (int y = 0; y < Out; ++y) line(half_done[y], result[y]);
}

/// Writes the filters as `Stage::filters` holds them, step after step, padded with zeros.
struct TransformFilter {
  Geometry shape;
  int steps;
  const float* filters;
  float* transformed;

  __device__ void operator()(int64_t index) const {
    constexpr int kPerElement = kChannels * kFilters;
    const int64_t step = index / kPerElement;
    const int within = index % kPerElement;
    const int k = step / steps * kFilters + within % kFilters;
    const int c = step % steps * kChannels + within / kFilters;
    float filter[3][3], result[4][4];
#pragma unroll
    for (int i = 0; i < 9; ++i) {
      filter[i / 3][i % 3] =
          k < shape.k && c < shape.c ? filters[shape.filter.at(k, c, i / 3, i % 3)] : 0;
    }
    transform(filter, result, [](const float* g, float* u) {
      u[0] = g[0], u[1] = (g[0] + g[2] + g[1]) / 2, u[2] = (g[0] + g[2] - g[1]) / 2, u[3] = g[2];
    });
#pragma unroll
    for (int i = 0; i < kElements; ++i)
      transformed[step * kStepWeights + i * kPerElement + within] = result[i / 4][i % 4];
  }
};

struct Arguments {
  Geometry shape;
  PixelOrder order;  ///< Of the tiles.
  int tiles, filter_blocks, steps;
  int blocks;  ///< Of tiles by filters.
  bool channels_last, stores_pairs;
  const float *images, *filters;
  float* out;
  Gather<kElements> patch;
  int turns = 2 * kChannels;
};

/// A thread's patch of the image, one channel a step. `AlongRows` says that rows are contiguous.
template <bool AlongRows>
class Patch {
 public:
  __device__ Patch(const Arguments& args, int first_tile)
      : tile_(args.channels_last ? threadIdx.x / kChannels : threadIdx.x % kTiles),
        channel_(args.channels_last ? threadIdx.x % kChannels : threadIdx.x / kTiles) {
    const Geometry& shape = args.shape;
    const Pixel at = args.order[min(first_tile + tile_, args.tiles - 1)];
    const int top = shape.top(2 * at.p), left = shape.left(2 * at.q);
    source_ = args.images + shape.image.at(at.n, channel_ - kChannels, top, left);
#pragma unroll
    for (int i = 0; i < kElements; ++i)
      inside_ |= (shape.has_row(top + i / 4) && shape.has_col(left + i % 4)) << i;
  }

  /// Moves on to the patch of step number `step`, which `load` then fills element by element.
  __device__ void advance(const Geometry& shape, int step) {
    source_ += kChannels * shape.image.c;
    if (step * kChannels + channel_ >= shape.c) inside_ = 0;
  }

  __device__ void load(const Arguments& args, int i) {
    const float* source =
        AlongRows ? args.patch.address(source_, i / 4 * 4) + i % 4 : args.patch.address(source_, i);
    update_if(inside_, i, values_[i / 4][i % 4], source);
  }

  __device__ void transformed(float (&result)[4][4]) const {
    transform(values_, result, [](const float* d, float* v) {
      v[0] = d[0] - d[2], v[1] = d[1] + d[2], v[2] = d[2] - d[1], v[3] = d[1] - d[3];
    });
    // Put off until after the next loads, it would wait for those too.
#pragma unroll
    for (int i = 0; i < kElements; ++i) asm volatile("" : "+f"(result[i / 4][i % 4]));
  }

  __device__ float& place(Stage& stage, int i) const {
    return stage.patches[i][channel_][other_bank(tile_)];
  }

 private:
  int tile_, channel_;
  unsigned inside_ = 0;
  const float* source_;
  float values_[4][4] = {};  // The padding stays zero. Past the last channel, the weights are.
};

/// Transforms and stores the tiles of 32 filters, whose sums the warps have left in `exchange`.
__device__ inline void store_tiles(const Arguments& args, Exchange& exchange, int first_tile,
                                   int first_filter) {
  const Geometry& shape = args.shape;
  const int warp = threadIdx.x / kWarpSize, lane = threadIdx.x % kWarpSize;
  // In nhwc a warp takes 8 filters of 4 tiles, and otherwise 32 tiles of one filter.
  const int tile = args.channels_last ? warp * 4 + lane / 8 : lane;
  if (first_tile + tile >= args.tiles) return;
  const Pixel at = args.order[first_tile + tile];
  const bool has_right = 2 * at.q + 1 < shape.q, has_bottom = 2 * at.p + 1 < shape.p;
  float* const corner = args.out + shape.out.at(at.n, first_filter, 2 * at.p, 2 * at.q);
#pragma unroll
  for (int pass = 0; pass < 4; ++pass) {
    const int filter = 8 * pass + (args.channels_last ? lane % 8 : warp);
    float square[4][4], result[2][2];
#pragma unroll
    for (int i = 0; i < kElements; ++i) square[i / 4][i % 4] = exchange.at(i, filter, tile);
    transform(square, result, [](const float* m, float* y) {
      y[0] = m[0] + m[1] + m[2], y[1] = m[1] - m[2] - m[3];
    });
#pragma unroll
    for (int y = 0; y < 2; ++y) {
      if (first_filter + filter >= shape.k || (y == 1 && !has_bottom)) continue;
      float* const target = corner + filter * shape.out.c + y * shape.out.h;
      if (args.stores_pairs) {
        *reinterpret_cast<float2*>(target) = {result[y][0], result[y][1]};
      } else {
        target[0] = result[y][0];
        if (has_right) target[shape.out.w] = result[y][1];
      }
    }
  }
}

}  // namespace tcbench::conv_kernels::winograd
