// Path 7, for any card: an implicit GEMM on mma.sync. In nhwc, eight channels of one tap are 16
// contiguous bytes, so the threads gather whole packets into GEMM's swizzled tiles.

#include "kernels/conv/output.cuh"
#include "kernels/conv/paths.h"
#include "kernels/conv/staging.h"
#include "kernels/gemm/swizzled_tile.cuh"

namespace tcbench::conv_kernels {
namespace {

using pipeline::kLineBytes;
using pipeline::kStepDepth;

constexpr int kThreads = 256, kWarpSide = 32;
constexpr int kPixels = kMmaTile.rows, kFilters = kMmaTile.cols;
constexpr int kLinesPerPass = kThreads / 8;

struct Arguments {
  Geometry shape;
  TapOrder taps;
  pipeline::Schedule schedule;
  Element element;
  Tensors tensors;
};

__global__ void __launch_bounds__(kThreads, kMmaBlocksPerSm)
    implicit_mma(const __grid_constant__ Arguments args) {
  constexpr int kWindows = kPixels / kLinesPerPass, kPackets = (kPixels + kFilters) / kLinesPerPass;
  __shared__ alignas(128) std::byte tiles[2][(kPixels + kFilters) * kLineBytes];
  const Geometry& shape = args.shape;
  const pipeline::Work work = args.schedule[blockIdx.x];
  const int first_pixel = work.tile_m * kPixels, first_filter = work.tile_n * kFilters;
  const int line = threadIdx.x / 8, packet = threadIdx.x % 8;

  const half* sources[kPackets];
  int tops[kWindows], lefts[kWindows];
#pragma unroll
  for (int i = 0; i < kWindows; ++i) {
    const Pixel at = shape.order[min(first_pixel + i * kLinesPerPass + line, shape.pixels - 1)];
    tops[i] = shape.top(at.p), lefts[i] = shape.left(at.q);
    sources[i] =
        static_cast<const half*>(args.tensors.images) + shape.image.at(at.n, 0, tops[i], lefts[i]);
  }
#pragma unroll
  for (int i = kWindows; i < kPackets; ++i) {
    const int filter = min(first_filter + (i - kWindows) * kLinesPerPass + line, shape.k - 1);
    sources[i] = static_cast<const half*>(args.tensors.filters) + filter * shape.filter.n;
  }

  const unsigned warp = threadIdx.x / kWarpSize, row = warp / 2 * kWarpSide,
                 col = warp % 2 * kWarpSide;
  float sums[kWarpSide * kWarpSide / kWarpSize] = {};
  const auto multiply = [&]<class T>(T, uint32_t stage) {
#pragma unroll
    for (int k = 0; k < kStepDepth; k += 16) {
      gemm_kernels::WarpFragments<T, true, true, kWarpSide> fragments;
      fragments.load(stage + fragments.a_offset(row),
                     stage + kPixels * kLineBytes + fragments.b_offset(col), k);
      fragments.multiply(sums, [](int) {});
    }
  };

  wait_for_previous_kernel(sources[kPackets - 1]);
#pragma unroll 1
  for (int step = 0;; ++step) {  // Loads this step while it multiplies the one before.
    const int tap = (work.first_step + step) * kStepDepth + 8 * packet;
    const bool wanted = step < work.steps && tap < shape.depth;
    const auto [c, r, s] = args.taps[tap];
    Packet<half> packets[kPackets];
#pragma unroll
    for (int i = 0; i < kWindows; ++i) {
      packets[i] =
          load_cached_if(wanted && shape.has_row(tops[i] + r) && shape.has_col(lefts[i] + s),
                         sources[i] + shape.image.at(0, 0, r, s) + c);
    }
#pragma unroll
    for (int i = kWindows; i < kPackets; ++i) packets[i] = load_cached_if(wanted, sources[i] + tap);
    if (step > 0) {
      const uint32_t stage = shared_address(tiles[(step - 1) % 2]);
      args.element == Element::f16 ? multiply(half{}, stage) : multiply(bfloat16{}, stage);
    }
    if (step == work.steps) break;
#pragma unroll
    for (int i = 0; i < kPackets; ++i) {
      *reinterpret_cast<Packet<half>*>(
          tiles[step % 2] + pipeline::swizzled_offset(i * kLinesPerPass + line, packet)) =
          packets[i];
    }
    __syncthreads();
  }
  allow_next_kernel();
  store_warp_tile<1>(
      shape, args.tensors.out, first_pixel + row, first_filter + col, work.layer, sums,
      reinterpret_cast<float*>(tiles[work.steps % 2] + warp * gemm_kernels::kPatchBytes));
}

}  // namespace

Plan plan_implicit_mma(const Packing& packing, const DeviceInfo& device, Start start) {
  const Conv problem = packing.problem, read = packing.read;
  const pipeline::Schedule schedule = mma_schedule(read, device);
  return plan_staged(
      problem, device, {packing, schedule.splits, start},
      [=](const Tensors& tensors, bool dependent, cudaStream_t stream) {
        launch(implicit_mma,
               {.grid = dim3(schedule.count()), .block = kThreads, .dependent = dependent}, stream,
               Arguments{packing.geometry(), TapOrder(read), schedule, read.images().element,
                         tensors});
      });
}

}  // namespace tcbench::conv_kernels
