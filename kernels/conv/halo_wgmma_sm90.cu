// Path 7's specialist for up to 64 channels, where fetching every window from L2 takes longer than
// the products. The weights stay in shared memory, and a tile of the image is loaded once, with
// its halo, as one line a pixel. Each tap then reads the same lines from another start:
//
//     | . o o o o . | . o o o o . | . o o o o . |      o pixel   . halo
//       ^ ^ ^         ^ ^ ^         ^ ^ ^              ^ where the nine taps start
//
// The sums at the halo's positions are dropped. Two warpgroups take turns: one multiplies while the
// other stores its tile and loads its next.

#include "kernels/conv/halo_tiling.h"
#include "kernels/conv/paths.h"
#include "kernels/conv/staging.h"
#include "kernels/pipeline/line_store.cuh"
#include "kernels/pipeline/step_product.cuh"
#include "kernels/tensor_map.h"

namespace tcbench::conv_kernels {
namespace {

using namespace pipeline;

constexpr int kThreads = 2 * kWarpgroupSize;
constexpr int kInputBytes = HaloTiling::kMostLines * kLineBytes;
constexpr int kOutputBytes = HaloTiling::kPositions * kLineBytes;
// The last taps read past their tile, into what follows. That only spoils dropped sums.
constexpr int kInputs = HaloTiling::kMostTaps * kPanelBytes, kOutputs = kInputs + 2 * kInputBytes;
constexpr int kBarriers = kOutputs + 2 * kOutputBytes;

struct Arguments {
  Geometry shape;
  HaloTiling tiling;
  PixelOrder order;  ///< Of the tiles.
  int tiles;
  CUtensorMap image_map, filter_map, out_map;
};

template <class T>
__global__ void __launch_bounds__(kThreads, 1) halo_wgmma(const __grid_constant__ Arguments args) {
  extern __shared__ __align__(kTileAlignment) float memory[];
  const Geometry& shape = args.shape;
  const HaloTiling& tiling = args.tiling;
  // A shuffle tells the compiler that the value is the same in all lanes.
  const int warp = __shfl_sync(kFullWarp, threadIdx.x / kWarpSize, 0), group = warp / 4;
  const uint32_t weights = shared_address(memory);
  const uint32_t inputs = weights + kInputs + group * kInputBytes,
                 outputs = weights + kOutputs + group * kOutputBytes;
  const Barrier weights_loaded{weights + kBarriers},
      loaded{weights + kBarriers + (1 + group) * Barrier::kBytes};
  const NamedBarrier own{1 + group, kWarpgroupSize}, own_turn{3 + group, kThreads},
      others_turn{4 - group, kThreads};
  const int first_filter = blockIdx.y * 64;
  const auto load = [&](int tile) {
    if (warp % 4 != 0 || tile >= args.tiles || !elect_one()) return;
    const Pixel at = args.order[tile];
    loaded.arrive_expecting((tiling.rows + shape.r - 1) * tiling.pitch * kLineBytes);
    tma_load(inputs, args.image_map,
             ImagePoint{0, shape.left(at.q * tiling.cols), shape.top(at.p * tiling.rows), at.n},
             loaded);
  };

  if (threadIdx.x < 3) Barrier{weights_loaded.address + threadIdx.x * Barrier::kBytes}.init(1);
  if (warp < 3) prefetch_tensor_map((&args.image_map)[warp]);
  fence_barrier_init();
  __syncthreads();
  allow_next_kernel();
  wait_for_previous_kernel();
  const int first_tile = blockIdx.x + group * gridDim.x;
  load(first_tile);
  if (warp == 1 && elect_one()) {
    weights_loaded.arrive_expecting(shape.r * shape.s * kPanelBytes);
    // Past the last channel this reads the next tap's weights, which meet zeros.
    for (int tap = 0; tap < shape.r * shape.s; ++tap)
      tma_load(weights + tap * kPanelBytes, args.filter_map, tap * shape.c, first_filter,
               weights_loaded);
  }
  weights_loaded.wait(0);

#pragma unroll 1
  for (int tile = first_tile, parity = 0; tile < args.tiles; tile += 2 * gridDim.x, parity ^= 1) {
    float sums[HaloTiling::kPositions / 2];
    define_registers(sums);
    loaded.wait(parity);
    if (tile >= gridDim.x) own_turn.sync();
#pragma unroll 1
    for (int tap = 0, s = 0, line = 0; tap < shape.r * shape.s; ++tap) {
      StepProduct<T, true, true>{}(sums, inputs + (line + s) * kLineBytes,
                                   weights + tap * kPanelBytes, tap > 0);
      wgmma_wait<1>();
      if (++s == shape.s) s = 0, line += tiling.pitch;
    }
    if (tile + gridDim.x < args.tiles) others_turn.arrive();
    wait_for_store_sources<0>();
    wgmma_wait<0>();
    pin_registers(sums);
    own.sync();
    load(tile + 2 * gridDim.x);

    stage_lines<HaloTiling::kPositions>(outputs, words_of<T>(sums));
    own.sync();
    if (warp % 4 == 1 && elect_one()) {
      const Pixel at = args.order[tile];
      const int p = at.p * tiling.rows;
      for (int y = 0; y < min(tiling.rows, shape.p - p); ++y) {
        tma_store(args.out_map, first_filter, at.q * tiling.cols, at.n * shape.p + p + y,
                  outputs + y * tiling.pitch * kLineBytes);
      }
    }
  }
  wait_for_store_sources<0>();
}

}  // namespace

Plan plan_halo_wgmma(const Packing& packing, const DeviceInfo& device, Start start) {
  const Conv problem = packing.problem, read = packing.read;
  const Geometry shape(read);
  const HaloTiling tiling = halo_tiling(read);
  const int tiles = read.n * tiling.tiles_down * tiling.tiles_across,
            filter_tiles = ceil_div(read.k, 64);
  const dim3 grid(std::min(tiles, device.sm_count / filter_tiles), filter_tiles);
  const auto kernel = read.types == Types::f16 ? halo_wgmma<half> : halo_wgmma<bfloat16>;
  const auto convolve = [=](const Tensors& tensors, bool dependent, cudaStream_t stream) {
    const Arguments args{
        shape,
        tiling,
        PixelOrder(Layout::nhwc, read.n, tiling.tiles_down, tiling.tiles_across),
        tiles,
        make_patch_map(tensors.images, read, tiling.rows + shape.r - 1, tiling.pitch),
        make_tensor_map(tensors.filters, Element::f16,
                        {{read.depth(), 1, 64}, {read.k, read.depth(), 64}}),
        make_tensor_map(
            tensors.out.data, Element::f16,
            {{read.k, 1, 64}, {shape.q, read.k, tiling.cols}, {read.n * shape.p, shape.out.h, 1}})};
    launch(kernel,
           {.grid = grid,
            .block = kThreads,
            .shared_bytes = kBarriers + 3 * Barrier::kBytes,
            .dependent = dependent},
           stream, args);
  };
  return plan_staged(problem, device, {packing, 1, start}, convolve);
}

}  // namespace tcbench::conv_kernels
