// Path 5: Winograd's F(2 x 2, 3 x 3), which takes 16 products for a tile of 4 outputs, not 36.
//
//     tile = At [ sum over channels of (G filter Gt) * (Bt patch B) ] A        * is by element
//
// A first kernel transforms the filters. The second transforms 4 x 4 patches as it loads them, runs
// the 16 elements' sums as 16 matrix products, two a warp, and transforms the sums back.

#include "kernels/conv/paths.h"
#include "kernels/conv/winograd_transforms.cuh"
#include "kernels/each.cuh"
#include "kernels/ptx/shared.cuh"
#include "kernels/registry.h"

namespace tcbench::conv_kernels {
namespace {

using namespace winograd;

/// For each of its warp's two elements, a lane sums 8 filters by 8 tiles, in groups of four.
class Sums {
 public:
  /// Adds a step's products. `between(i)` runs before each of their 16 equal shares.
  template <class Between>
  __device__ void add(const Stage& stage, int turns, Between between) {
    alignas(16) float tiles[2][8], filters[2][8];
    const auto fetch = [&](int i) {
      const auto* patches =
          reinterpret_cast<const float4*>(&stage.patches[element_ + i / 8][i % 8][tile_]);
      const auto* taps =
          reinterpret_cast<const float4*>(&stage.filters[element_ + i / 8][i % 8][filter_]);
#pragma unroll
      for (int j = 0; j < 2; ++j) reinterpret_cast<float4*>(tiles[i % 2])[j] = patches[4 * j];
#pragma unroll
      for (int j = 0; j < 2; ++j) reinterpret_cast<float4*>(filters[i % 2])[j] = taps[8 * j];
    };
    fetch(0);
#pragma unroll
    for (int first = 0; first < 2 * kChannels; first += 2) {
      // Never true. The branch keeps the assembler from gathering all of `between` at the top.
      if (first > 0 && first >= turns) continue;
#pragma unroll
      for (int i = first; i < first + 2; ++i) {
        if (i + 1 < 2 * kChannels) fetch(i + 1);
        between(i);
#pragma unroll
        for (int j = 0; j < 64; ++j) {
          const int f = j / 8, t = f % 2 == 0 ? j % 8 : 7 - j % 8;  // Reuses the last operand.
          sums_[i / 8][f][t] += tiles[i % 2][other_bank(t)] * filters[i % 2][f];
        }
      }
    }
  }

  __device__ void hand_over(int half, Exchange& exchange) const {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const float* four = &sums_[i / 8][4 * half + i / 2 % 4][i % 2 * 4];
      reinterpret_cast<float4&>(
          exchange.at(element_ + i / 8, filter_ + i / 2 % 4, tile_ + i % 2 * 16)) = {
          four[0], four[1], four[2], four[3]};
    }
  }

 private:
  int element_ = threadIdx.x / kWarpSize * 2;
  int tile_ = threadIdx.x % 2 * 4 + (threadIdx.x & 16) / 2, filter_ = threadIdx.x % 16 / 2 * 4;
  float sums_[2][8][8] = {};
};

/// A block stays, so that its next tiles' first loads overlap the last ones' stores.
template <bool AlongRows>
__global__ void __launch_bounds__(kThreads, 1)
    multiply_tiles(const __grid_constant__ Arguments args) {
  extern __shared__ __align__(16) Stage stages[];
  Exchange& exchange = reinterpret_cast<Exchange&>(stages);
  const auto stage_of = [&](int step) -> Stage& { return stages[1 - step % 2]; };
  // A warp copies its own two elements of the filters.
  const int first_packet = threadIdx.x / kWarpSize * kCopies * kWarpSize + threadIdx.x % kWarpSize;
  const float* weights;
  const auto copy_filters = [&](int step) {
#pragma unroll
    for (int i = 0; i < kCopies; ++i)
      copy_async_if(step < args.steps,
                    shared_address(stage_of(step).filters) + 16 * (first_packet + i * kWarpSize),
                    weights + 4 * i * kWarpSize);
  };
  // Patches are loaded two steps ahead, and transformed one step ahead.
  Patch<AlongRows> first(args, 0), patch(args, 0);
  const auto begin = [&](int block) {
    first = {args, block / args.filter_blocks * kTiles};
    first.advance(args.shape, 0);
    patch = first;
    patch.advance(args.shape, 1);
    weights = args.filters + int64_t{block % args.filter_blocks} * args.steps * kStepWeights +
              4 * first_packet;
#pragma unroll
    for (int i = 0; i < kElements; ++i) first.load(args, i), patch.load(args, i);
    copy_filters(0);
  };

  wait_for_previous_kernel();
  begin(blockIdx.x);
#pragma unroll 1
  for (int block = blockIdx.x; block < args.blocks; block += gridDim.x) {
    float staged[4][4];
    first.transformed(staged);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kElements; ++i) first.place(stage_of(0), i) = staged[i / 4][i % 4];

    Sums sums;
#pragma unroll 1
    for (int step = 0; step < args.steps; ++step) {
      patch.transformed(staged);
      patch.advance(args.shape, step + 2);
      weights += kStepWeights;
      commit_copies();
      wait_for_copies<0>();
      __syncthreads();
      // In a burst, this traffic would hold up the products' own loads.
      sums.add(stage_of(step), args.turns, [&](int i) {
        if (i == kElements / 2) copy_filters(step + 1);
#pragma unroll
        for (int j = 2 * i; j < 2 * i + 2 && j < kElements; ++j) {
          patch.place(stage_of(step + 1), j) = staged[j / 4][j % 4];
          patch.load(args, j);
        }
      });
    }

#pragma unroll
    for (int half = 0; half < 2; ++half) {
      __syncthreads();
      sums.hand_over(half, exchange);
      if (half == 0 && block + gridDim.x < args.blocks) begin(block + gridDim.x);
      __syncthreads();
      store_tiles(args, exchange, block / args.filter_blocks * kTiles,
                  block % args.filter_blocks * kFilters + half * kFilters / 2);
    }
  }
  allow_next_kernel();
}

const Registration kRegistration(path_kernel("winograd", winograd_refusal, plan_winograd));

}  // namespace

Plan plan_winograd(const Conv& problem, const DeviceInfo& device, Start start) {
  const Geometry shape(problem);
  const int64_t down = ceil_div(shape.p, 2), across = ceil_div(shape.q, 2);
  const int tiles = problem.n * down * across;
  const int filter_blocks = ceil_div(shape.k, kFilters), steps = ceil_div(shape.c, kChannels);
  const int64_t weights = int64_t{filter_blocks} * steps * kStepWeights;
  const int blocks = ceil_div(tiles, kTiles) * filter_blocks;
  Gather<kElements> patch;
  for (int i = 0; i < kElements; ++i) patch.bytes[i] = 4 * shape.image.at(0, 0, i / 4, i % 4);
  const bool can_overlap = device.arch >= 90;
  const auto run = [=](const Operands& operands, cudaStream_t stream) {
    auto* const transformed = static_cast<float*>(operands.workspace);
    launch_each(weights / kElements, stream,
                TransformFilter{shape, steps, static_cast<const float*>(operands.b), transformed},
                can_overlap && start == Start::dependent);
    const Launch resident{.grid = dim3(std::min(blocks, device.sm_count)),
                          .block = kThreads,
                          .shared_bytes = 2 * sizeof(Stage),
                          .dependent = can_overlap};
    launch(shape.image.w == 1 ? multiply_tiles<true> : multiply_tiles<false>, resident, stream,
           Arguments{shape, PixelOrder(problem.layout, problem.n, down, across), tiles,
                     filter_blocks, steps, blocks, problem.layout == Layout::nhwc,
                     shape.out.w == 1 && shape.q % 2 == 0, static_cast<const float*>(operands.a),
                     transformed, static_cast<float*>(operands.out), patch});
  };
  return {.run = run, .workspace_bytes = weights * int64_t{sizeof(float)}, .transforms = true};
}

}  // namespace tcbench::conv_kernels
