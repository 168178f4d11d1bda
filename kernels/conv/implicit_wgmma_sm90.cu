// Path 7, on Hopper: GEMM's persistent pipeline, in which TMA's im2col mode gathers the windows.
// No thread computes an address or tests for padding. f32 comes as three bf16 pieces.

#include "kernels/conv/line_store.cuh"
#include "kernels/conv/output.cuh"
#include "kernels/conv/paths.h"
#include "kernels/conv/staging.h"
#include "kernels/gemm/sum_pieces.cuh"
#include "kernels/registry.h"

namespace tcbench::conv_kernels {
namespace {

using gemm_kernels::kLineBytes;
using gemm_kernels::kStepDepth;
using gemm_kernels::Ring;
using gemm_kernels::Work;

constexpr int kStorePixels = 32, kStoreBytes = kStorePixels * kLineBytes;
constexpr int kStoreBuffers = kStoreBytesPerConsumer / kStoreBytes;

struct Arguments {
  gemm_kernels::Tiling tiling;
  gemm_kernels::SharedLayout layout;
  gemm_kernels::Schedule schedule;
  PixelOrder steps;  ///< As a filter's taps, with blocks of 64 channels for channels.
  Geometry shape;
  Element element;
  bool store_by_tma;
  gemm_kernels::Output out;
  CUtensorMap window_map, filter_map, out_map;
};

__device__ void produce(const Arguments& args, Ring ring) {
  const Geometry& shape = args.shape;
  const int sharers = args.tiling.cluster_n;
  const int skipped = sharers > 1 ? blockIdx.x * args.tiling.rows / 2 : 0;
  gemm_kernels::for_each_tile(
      args.tiling, args.schedule, [&](int pixel, int filter, const Work& work) {
        const Pixel at = shape.order[min(pixel + skipped, shape.pixels - 1)];
        auto [block, r, s] = args.steps[work.first_step];
        ImagePoint corner{block * kStepDepth, shape.left(at.q), shape.top(at.p), at.n};
        wait_for_previous_kernel(&args, corner.c | corner.x | corner.y);
#pragma unroll 1
        for (int step = 0; step < work.steps; ++step) {
          const Barrier full = ring.full(ring.stage);
          const uint32_t tiles = ring.tiles(ring.stage);
          ring.empty(ring.stage).wait(ring.parity ^ 1);
          full.arrive_expecting(ring.stage_bytes());
          tma_load_windows(tiles + (args.tiling.cols + skipped) * kLineBytes, args.window_map,
                           corner, r, s, full, sharers);
          // Past the last channel this reads the next tap's weights, which meet zeros.
          tma_load(tiles, args.filter_map, (r * shape.s + s) * shape.c + corner.c, filter, full);
          ring.advance();
          if ((corner.c += kStepDepth) < shape.c) continue;
          corner.c = 0;
          if (++s == shape.s) s = 0, ++r;
        }
      });
  // The block must not exit while another's arrival is still on its way to these barriers.
  for (int stage = 0; gridDim.x > 1 && stage < args.layout.stages; ++stage) {
    ring.empty(ring.stage).wait(ring.parity ^ 1);
    ring.advance();
  }
}

/// `warp` counts the consumers' warps. T is float for pieces.
template <class T, int Pixels>
__device__ void consume(const Arguments& args, Ring ring, int warp) {
  constexpr bool kInPieces = std::is_same_v<T, float>;
  const int consumer = warp / 4;
  [[maybe_unused]] const uint32_t buffers = ring.end() + consumer * kStoreBytesPerConsumer;
  [[maybe_unused]] const NamedBarrier staged{1 + consumer, kWarpgroupSize};
  [[maybe_unused]] unsigned stores = 0;
  gemm_kernels::for_each_tile(
      args.tiling, args.schedule, [&](int pixel, int filter, const Work& work) {
        float sums[Pixels / 2];
        const uint32_t windows = args.tiling.cols * kLineBytes,
                       filters = consumer * gemm_kernels::kPanelBytes;
        if constexpr (kInPieces) {
          gemm_kernels::PieceSums<Pixels / 2, false> pieces(ring, windows, filters, sums);
          pieces.template add_groups<1>(work.steps / kPieces);
          pieces.finish();
        } else {
          gemm_kernels::sum_steps(ring, work.steps, windows, filters,
                                  gemm_kernels::StepProduct<T, true, true>{}, sums);
        }
        if (!args.store_by_tma) {
          store_warp_tile<Pixels / 32>(args.shape, args.out, pixel,
                                       filter + warp * gemm_kernels::kPatchCols, work.split, sums,
                                       static_cast<float*>(__cvta_shared_to_generic(
                                           ring.end() + warp * gemm_kernels::kPatchBytes)));
          return;
        }
        if constexpr (!kInPieces) {
#pragma unroll
          for (int i = 0; i < Pixels; i += kStorePixels) {
            const uint32_t lines = buffers + stores++ % kStoreBuffers * kStoreBytes;
            stage_lines<T, kStorePixels>(lines, sums + i / 2);
            wait_for_store_sources<kStoreBuffers -
                                   2>();  // So the barrier frees the next buffer too.
            staged.sync();
            if (warp % 4 == 0 && elect_one())
              tma_store(args.out_map, filter + 64 * consumer, pixel + i, 0, lines);
          }
        }
      });
  wait_for_store_sources<0>();
}

template <int Pixels, bool InPieces = false>
__global__ void __launch_bounds__(3 * kWarpgroupSize, 1)
    implicit_wgmma(const __grid_constant__ Arguments args) {
  constexpr bool kNeedsRegisters = Pixels * (InPieces ? 3 : 1) > 192;
  extern __shared__ __align__(gemm_kernels::kTileAlignment) float memory[];
  const Ring ring(shared_address(memory), args.layout);
  // A shuffle tells the compiler that the value is the same in all lanes.
  const int warp = __shfl_sync(kFullWarp, threadIdx.x / kWarpSize, 0);
  if (elect_one()) {
    if (warp == 2) prefetch_tensor_map(args.window_map);
    if (warp == 3) prefetch_tensor_map(args.filter_map);
    if (warp == 4 && args.store_by_tma) prefetch_tensor_map(args.out_map);
    ring.init_share(warp, args.tiling.cols / gemm_kernels::kPatchCols);
  }
  gridDim.x > 1 ? cluster_barrier() : __syncthreads();
  allow_next_kernel();

  if (warp < 4) {
    if constexpr (kNeedsRegisters) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (warp == 0 && elect_one()) produce(args, ring);
  } else {
    if constexpr (kNeedsRegisters) asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    if constexpr (InPieces) {
      consume<float, Pixels>(args, ring, warp - 4);
    } else {
      args.element == Element::f16 ? consume<half, Pixels>(args, ring, warp - 4)
                                   : consume<bfloat16, Pixels>(args, ring, warp - 4);
    }
  }
}

const Registration kRegistration(path_kernel(
    "implicit_wgmma", implicit_wgmma_refusal,
    [](const Conv& problem, const DeviceInfo& device, Start start) {
      return plan_implicit_wgmma(problem, device, cheapest_tiling(problem, device), start);
    }));

}  // namespace

Plan plan_implicit_wgmma(const Conv& problem, const DeviceInfo& device,
                         const gemm_kernels::Tiling& tiling, Start start) {
  const Conv read = packed(problem);
  const gemm_kernels::Schedule schedule = cluster_schedule(problem, tiling);
  const gemm_kernels::SharedLayout layout = shared_layout(device, tiling);
  const dim3 grid(tiling.cluster(), gemm_kernels::launched_clusters(schedule, device, tiling));
  const bool store_by_tma = tma_can_store(problem) && schedule.splits == 1;
  const auto kernel =
      problem.types == Types::f32
          ? std::array{implicit_wgmma<64, true>, implicit_wgmma<128, true>}.at(tiling.rows / 64 - 1)
          : std::array{implicit_wgmma<64>, implicit_wgmma<128>, implicit_wgmma<192>,
                       implicit_wgmma<256>}
                .at(tiling.rows / 64 - 1);
  const auto convolve = [=](const Tensors& tensors, bool dependent, cudaStream_t stream) {
    const Arguments args{
        tiling,
        layout,
        schedule,
        PixelOrder(Layout::chwn, ceil_div(read.c, kStepDepth), read.r, read.s),
        packed_geometry(problem),
        read.images().element,
        store_by_tma,
        tensors.out,
        make_window_map(tensors.images, read, tiling.rows / tiling.cluster_n),
        make_tensor_map(tensors.filters, Element::f16,
                        {{read.depth(), 1, kStepDepth}, {read.k, read.depth(), tiling.cols}}),
        store_by_tma
            ? make_tensor_map(tensors.out.data, Element::f16,
                              {{read.k, 1, 64}, {read.pixels(), read.k, kStorePixels}, {1, 0, 1}})
            : CUtensorMap{}};
    const Launch blocks{.grid = grid,
                        .block = dim3(kWarpgroupSize * (1 + tiling.cols / 64)),
                        .shared_bytes = layout.bytes,
                        .cluster = dim3(grid.x),
                        .dependent = dependent};
    launch(kernel, blocks, stream, args);
  };
  return plan_staged(problem, device, {true, schedule.splits, start}, convolve);
}

}  // namespace tcbench::conv_kernels
