// Path 11: a 1 x 1 layer in fp32 on tensor cores, in one pass over the images. A block splits its
// filters into bf16 pieces once, and keeps them in shared memory. From then on its warps never wait
// for each other: each gathers its pixels into a ring of its own, several steps ahead and across
// tiles, and splits them in registers.

#include "kernels/conv/mma_pointwise.h"

#include "kernels/conv/geometry.h"
#include "kernels/conv/paths.h"
#include "kernels/conv/staging.h"
#include "kernels/launch.cuh"
#include "kernels/ptx/pieces.cuh"
#include "kernels/ptx/predicated.cuh"
#include "kernels/ptx/shared.cuh"

namespace tcbench::conv_kernels {
namespace {

constexpr int kPixels = ResidentTiling::kPixels, kDepth = ResidentTiling::kDepth;
constexpr int kStages = ResidentTiling::kStages, kStageFloats = kPixels * kDepth;

struct Arguments {
  Geometry shape;
  Tensors tensors;
  int steps, pixel_tiles, filter_tiles, run;
  bool has_packets;
};

/// A stage's rows are channels, and filters on the way out. Lane 4g + t holds pixels 4g to 4g + 3
/// of rows t, t + 4, t + 8 and t + 12: a product takes its rows and its terms in any order.
__device__ int place_of(int row, int pixel) { return row * kPixels + (pixel ^ row % 4 * 8); }

__device__ float4& own_pixels(float* stage, int quarter, int lane) {
  return *reinterpret_cast<float4*>(stage + place_of(lane % 4, lane & ~3) + 4 * quarter * kPixels);
}

/// Copies a warp's steps in order, from tile to tile. Pixels past the end repeat the last ones.
struct Gatherer {
  int tile, end, stride;
  int channel = 0;
  const float* source;

  __device__ void aim(const Arguments& args, int lane) {
    const Geometry& shape = args.shape;
    const Pixel at =
        shape.order[args.has_packets ? min(tile * kPixels + lane % 8 * 4, shape.pixels - 4)
                                     : min(tile * kPixels + lane, shape.pixels - 1)];
    source =
        static_cast<const float*>(args.tensors.images) +
        shape.image.at(at.n, args.has_packets ? lane / 8 : 0, shape.top(at.p), shape.left(at.q));
  }

  __device__ void copy_step(const Arguments& args, int lane, float* stage) {
    if (tile < end) {
      const int left = args.shape.c - channel;
      // Its multiples would otherwise be kept in registers.
      const int plane = computed_now(args.shape.h * args.shape.w);
      if (args.has_packets) {
        const uint32_t target = shared_address(stage + place_of(lane / 8, lane % 8 * 4));
#pragma unroll
        for (int row = 0; row < kDepth; row += 4, source += 4 * int64_t{plane})
          copy_async_if(true, target + row * kPixels * 4, source, row + lane / 8 < left);
      } else {
        // Whole lines would bring along the rows that a stride passes over.
#pragma unroll
        for (int row = 0; row < kDepth; ++row, source += plane)
          copy_float_async<false>(row < left, stage + place_of(row, lane), source);
      }
      channel += kDepth;
      if (left <= kDepth) {
        channel = 0, tile += stride;
        aim(args, computed_now(lane));
      }
    }
    commit_copies();
  }
};

/// The block's filters, as the lanes' fragments: [step][group][piece][lane]. A warp copies its
/// units of a step and a group all at once, and splits them where they land.
template <int Groups>
struct ResidentFilters {
  static constexpr int kUnitPackets = kPieces * kWarpSize;
  uint4* packets;

  __device__ float* landing(int unit, int lane) const {
    return reinterpret_cast<float*>(packets + unit * kUnitPackets) + lane;
  }

  __device__ void copy(const Arguments& args, int first_filter, int warp, int lane) const {
    const Geometry& shape = args.shape;
#pragma unroll 1
    for (int unit = warp; unit < args.steps * Groups; unit += blockDim.x / kWarpSize) {
      // So that a lane's two columns of sums are rows t and t + 4 of the output.
      const int filter = first_filter + unit % Groups * kDepth + lane / 8 + (lane & 4);
      const int channel = unit / Groups * kDepth + lane % 4;
      const float* const source =
          static_cast<const float*>(args.tensors.filters) + filter * shape.filter.n + channel;
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        copy_float_async(filter + i / 4 * 8 < shape.k && channel + i % 4 * 4 < shape.c,
                         landing(unit, lane) + i * kWarpSize,
                         source + i / 4 * 8 * shape.filter.n + i % 4 * 4);
      }
    }
    commit_copies();
  }

  __device__ void split(int steps, int warp, int lane) const {
#pragma unroll 1
    for (int unit = warp; unit < steps * Groups; unit += blockDim.x / kWarpSize) {
      Pieces pairs[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float* const pair = landing(unit, lane) + 2 * i * kWarpSize;
        pairs[i] = split_pair<FirstPiece::rounded>(pair[0], pair[kWarpSize]);
      }
      __syncwarp();
#pragma unroll
      for (int piece = 0; piece < kPieces; ++piece) {
        packets[unit * kUnitPackets + piece * kWarpSize + lane] = {
            pairs[0].words[piece], pairs[1].words[piece], pairs[2].words[piece],
            pairs[3].words[piece]};
      }
    }
  }
};

/// A warp's sums: 32 pixels by `Groups` of 16 filters.
template <int Groups>
struct WarpSums {
  float sums[Groups][4][4] = {};

  __device__ void add_step(float* stage, const uint4* weights, int lane) {
    uint32_t a[2][kPieces][4];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const float4 low = own_pixels(stage, 2 * half, lane),
                   high = own_pixels(stage, 2 * half + 1, lane);
      const float2 pairs[4] = {{low.x, high.x}, {low.y, high.y}, {low.z, high.z}, {low.w, high.w}};
#pragma unroll
      for (int pixel = 0; pixel < 4; ++pixel) {
        const Pieces split = split_pair<FirstPiece::rounded>(pairs[pixel].x, pairs[pixel].y);
#pragma unroll
        for (int piece = 0; piece < kPieces; ++piece)
          a[pixel / 2][piece][2 * half + pixel % 2] = split.words[piece];
      }
    }
#pragma unroll
    for (int group = 0; group < Groups; ++group) {
      uint32_t b[kPieces][4];
#pragma unroll
      for (int piece = 0; piece < kPieces; ++piece) {
        const uint4 words = weights[(group * kPieces + piece) * kWarpSize + lane];
        b[piece][0] = words.x, b[piece][1] = words.y, b[piece][2] = words.z, b[piece][3] = words.w;
      }
      add_products_of_pieces(a, b, [&](int i) { return sums[group][i]; });
    }
  }

  /// By way of a free stage, so that a store is 32 neighbouring pixels of one filter.
  __device__ void store(const Arguments& args, int tile, int first_filter, int lane, float* stage) {
    const Geometry& shape = args.shape;
    const int pixel = tile * kPixels + lane;
    const int filters = pixel < shape.pixels ? shape.k - first_filter : 0;
    float* out = static_cast<float*>(args.tensors.out.data) + shape.output_of(pixel) +
                 first_filter * shape.out.c;
#pragma unroll
    for (int group = 0; group < Groups; ++group) {
      __syncwarp();
#pragma unroll
      for (int quarter = 0; quarter < 4; ++quarter) {
        const float *const low = sums[group][quarter & 2], *const high = sums[group][quarter | 1];
        const int at = quarter % 2;
        own_pixels(stage, quarter, lane) = {low[at], low[at + 2], high[at], high[at + 2]};
      }
      __syncwarp();
      float values[kDepth];
#pragma unroll
      for (int row = 0; row < kDepth; ++row) values[row] = stage[place_of(row, lane)];
#pragma unroll
      for (int row = 0; row < kDepth; ++row, out += shape.out.c)
        store_if(group * kDepth + row < filters, out, values[row]);
    }
  }
};

template <int Groups>
__global__ void __launch_bounds__(ResidentTiling::kMostWarps* kWarpSize)
    mma_pointwise(const __grid_constant__ Arguments args) {
  extern __shared__ uint4 weights[];
  constexpr int kStepPackets = Groups * ResidentFilters<Groups>::kUnitPackets;
  // A shuffle tells the compiler that the value is the same in all lanes.
  const int warp = __shfl_sync(kFullWarp, threadIdx.x / kWarpSize, 0);
  const int lane = threadIdx.x % kWarpSize, warps = blockDim.x / kWarpSize;
  const int first_filter = blockIdx.x % args.filter_tiles * Groups * kDepth;
  const int begin = blockIdx.x / args.filter_tiles * args.run;
  const int end = min(begin + args.run, args.pixel_tiles);
  float* const ring =
      reinterpret_cast<float*>(weights + args.steps * kStepPackets) + warp * kStages * kStageFloats;
  const auto stage = [&](unsigned turn) { return ring + turn % kStages * kStageFloats; };

  Gatherer gatherer{begin + warp, end, warps};
  gatherer.aim(args, lane);
  allow_next_kernel();
  wait_for_previous_kernel(gatherer.source);
  const ResidentFilters<Groups> filters{weights};
  filters.copy(args, first_filter, warp, lane);
#pragma unroll 1
  for (int turn = 0; turn < kStages - 1; ++turn) gatherer.copy_step(args, lane, stage(turn));
  wait_for_copies<kStages - 1>();
  filters.split(args.steps, warp, lane);
  __syncthreads();

  unsigned turn = 0;
  for (int tile = begin + warp; tile < end; tile += warps) {
    WarpSums<Groups> own;
#pragma unroll 1
    for (int step = 0; step < args.steps; ++step, ++turn) {
      wait_for_copies<kStages - 2>();
      __syncwarp();
      gatherer.copy_step(args, lane, stage(turn - 1));
      own.add_step(stage(turn), weights + step * kStepPackets, lane);
    }
    own.store(args, tile, computed_now(first_filter), computed_now(lane), stage(turn - 1));
  }
}

}  // namespace

Plan plan_mma_pointwise(const Conv& problem, const DeviceInfo& device, int filters, Start start) {
  const ResidentTiling tiling(problem, device, filters);
  const auto kernel = std::array{mma_pointwise<1>, mma_pointwise<2>, mma_pointwise<3>,
                                 mma_pointwise<4>}[filters / kDepth - 1];
  const int64_t shared_bytes = tiling.shared_bytes(device);
  return plan_staged(problem, device, {.start = start},
                     [=](const Tensors& tensors, bool dependent, cudaStream_t stream) {
                       launch(kernel,
                              {.grid = dim3(tiling.blocks()),
                               .block = dim3(tiling.warps * kWarpSize),
                               .shared_bytes = shared_bytes,
                               .dependent = dependent},
                              stream,
                              Arguments{Geometry(problem), tensors, static_cast<int>(tiling.steps),
                                        static_cast<int>(tiling.pixel_tiles),
                                        static_cast<int>(tiling.filter_tiles),
                                        static_cast<int>(tiling.run), tiling.has_packets});
                     });
}

}  // namespace tcbench::conv_kernels
