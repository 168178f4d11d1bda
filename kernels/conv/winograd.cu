// Path 5: Winograd's F(2 x 2, 3 x 3), which takes 16 products for a tile of 4 outputs, not 36.
//
//     tile = At [ sum over channels of (G filter Gt) * (Bt patch B) ] A        * is by element
//
// A first kernel transforms the filters. The second transforms 4 x 4 patches as it loads them, runs
// the 16 elements' sums as 16 matrix products, two a warp, and transforms the sums back.

#include "kernels/conv/geometry.h"
#include "kernels/conv/paths.h"
#include "kernels/each.cuh"
#include "kernels/ptx/banks.cuh"
#include "kernels/ptx/gather.cuh"
#include "kernels/ptx/predicated.cuh"
#include "kernels/ptx/shared.cuh"
#include "kernels/registry.h"

namespace tcbench::conv {
namespace {

constexpr int kThreads = 256;
constexpr int kElements = 16;
constexpr int kTiles = 32, kFilters = 64, kChannels = 8;  // Of a block's step.
constexpr int kPitch = kTiles + 4;

struct Stage {
  float filters[kElements][kChannels][kFilters];
  float patches[kElements][kChannels][kTiles];
};
constexpr int kStepWeights = sizeof(Stage::filters) / sizeof(float);

constexpr int kCopies = kStepWeights / (4 * kThreads);  // That a thread starts in a step.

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

/// Transforms and stores the tiles of 32 filters, whose sums the warps have left in `sums`.
__device__ void store_tiles(const Arguments& args, const float (*sums)[kFilters / 2][kPitch],
                            int first_tile, int first_filter) {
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
    for (int i = 0; i < kElements; ++i) square[i / 4][i % 4] = sums[i][filter][tile];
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

template <bool AlongRows>
__global__ void __launch_bounds__(kThreads, 1) winograd(const __grid_constant__ Arguments args) {
  extern __shared__ __align__(16) Stage stages[];
  const int filter_block = blockIdx.x % args.filter_blocks;
  const int first_tile = blockIdx.x / args.filter_blocks * kTiles;
  Patch<AlongRows> patch(args, first_tile);
  // A warp copies its own two elements of the filters.
  const int first_packet = threadIdx.x / kWarpSize * kCopies * kWarpSize + threadIdx.x % kWarpSize;
  const float* weights =
      args.filters + int64_t{filter_block} * args.steps * kStepWeights + 4 * first_packet;
  const auto copy_filters = [&](int step) {
    const uint32_t target = shared_address(&stages[step % 2]) + 16 * first_packet;
#pragma unroll
    for (int i = 0; i < kCopies * kWarpSize; i += kWarpSize)
      copy_async_if(step < args.steps, target + 16 * i, weights + 4 * i);
    commit_copies();
    weights += kStepWeights;
  };

  // For each of its two elements a lane sums 8 tiles by 8 filters, both in two groups of four.
  const int element = threadIdx.x / kWarpSize * 2;
  const int tile = threadIdx.x % 2 * 4 + (threadIdx.x & 16) / 2, filter = threadIdx.x % 16 / 2 * 4;
  float sums[2][8][8] = {};

  wait_for_previous_kernel(weights);
  patch.advance(args.shape, 0);
  Patch first = patch;
  patch.advance(args.shape, 1);
#pragma unroll
  for (int i = 0; i < kElements; ++i) {
    first.load(args, i);
    patch.load(args, i);
  }
  copy_filters(0);
  float staged[4][4];
  first.transformed(staged);
#pragma unroll
  for (int i = 0; i < kElements; ++i) first.place(stages[0], i) = staged[i / 4][i % 4];

#pragma unroll 1
  for (int step = 0; step < args.steps; ++step) {
    patch.transformed(staged);
    patch.advance(args.shape, step + 2);
    wait_for_copies<0>();
    __syncthreads();
    const Stage& stage = stages[step % 2];
    alignas(16) float tiles[2][8], filters[2][8];
    const auto fetch = [&](int i) {
      const auto* patches =
          reinterpret_cast<const float4*>(&stage.patches[element + i / 8][i % 8][tile]);
      const auto* taps =
          reinterpret_cast<const float4*>(&stage.filters[element + i / 8][i % 8][filter]);
#pragma unroll
      for (int j = 0; j < 2; ++j) reinterpret_cast<float4*>(tiles[i % 2])[j] = patches[4 * j];
#pragma unroll
      for (int j = 0; j < 2; ++j) reinterpret_cast<float4*>(filters[i % 2])[j] = taps[8 * j];
    };
    fetch(0);
    // The next step's filters and patch, and the loads for the one after, go a few at a time. In a
    // burst they would hold up the fetches.
#pragma unroll
    for (int first = 0; first < 2 * kChannels; first += 2) {
      // Always true. The branch keeps the assembler from gathering all loads at the top.
      if (first > 0 && first >= args.turns) continue;
#pragma unroll
      for (int i = first; i < first + 2; ++i) {
        if (i + 1 < 2 * kChannels) fetch(i + 1);
        if (i == 4) copy_filters(step + 1);
#pragma unroll
        for (int j = 2 * i; j < 2 * i + 2 && j < kElements; ++j) {
          patch.place(stages[(step + 1) % 2], j) = staged[j / 4][j % 4];
          patch.load(args, j);
        }
#pragma unroll
        for (int j = 0; j < 64; ++j) {
          const int f = j / 8, t = f % 2 == 0 ? j % 8 : 7 - j % 8;  // Reuses the last operand.
          sums[i / 8][f][t] += tiles[i % 2][other_bank(t)] * filters[i % 2][f];
        }
      }
    }
  }
  allow_next_kernel();

  auto* const exchange = reinterpret_cast<float(*)[kFilters / 2][kPitch]>(stages);
#pragma unroll
  for (int group = 0; group < 2; ++group) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const float* four = &sums[i / 8][4 * group + i / 2 % 4][i % 2 * 4];
      *reinterpret_cast<float4*>(
          &exchange[element + i / 8][filter + i / 2 % 4][tile + i % 2 * 16]) = {four[0], four[1],
                                                                                four[2], four[3]};
    }
    __syncthreads();
    store_tiles(args, exchange, first_tile, filter_block * kFilters + group * kFilters / 2);
  }
}

const Registration kRegistration(path_kernel("winograd", winograd_refusal, plan_winograd));

}  // namespace

Plan plan_winograd(const Conv& problem, const DeviceInfo& device, Start start) {
  const Geometry shape(problem);
  const int64_t down = ceil_div(shape.p, 2), across = ceil_div(shape.q, 2);
  const int tiles = problem.n * down * across;
  const int filter_blocks = ceil_div(shape.k, kFilters), steps = ceil_div(shape.c, kChannels);
  const int64_t weights = int64_t{filter_blocks} * steps * kStepWeights;
  Gather<kElements> patch;
  for (int i = 0; i < kElements; ++i) patch.bytes[i] = 4 * shape.image.at(0, 0, i / 4, i % 4);
  const bool can_overlap = device.arch >= 90;
  const auto run = [=](const Operands& operands, cudaStream_t stream) {
    auto* const transformed = static_cast<float*>(operands.workspace);
    launch_each(weights / kElements, stream,
                TransformFilter{shape, steps, static_cast<const float*>(operands.b), transformed},
                can_overlap && start == Start::dependent);
    const Launch blocks{.grid = dim3(ceil_div(tiles, kTiles) * filter_blocks),
                        .block = kThreads,
                        .shared_bytes = 2 * sizeof(Stage),
                        .dependent = can_overlap};
    launch(shape.image.w == 1 ? winograd<true> : winograd<false>, blocks, stream,
           Arguments{shape, PixelOrder(problem.layout, problem.n, down, across), tiles,
                     filter_blocks, steps, problem.layout == Layout::nhwc,
                     shape.out.w == 1 && shape.q % 2 == 0, static_cast<const float*>(operands.a),
                     transformed, static_cast<float*>(operands.out), patch});
  };
  return {.run = run, .workspace_bytes = weights * int64_t{sizeof(float)}, .transforms = true};
}

}  // namespace tcbench::conv
