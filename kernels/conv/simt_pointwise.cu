// Path 11: a 1 x 1 layer in fp32 on CUDA cores, for those with too few products to repay a split
// into bf16 pieces. Copies of single floats gather the pixels, so any stride costs the same, and
// several steps are in flight at once.

#include "kernels/conv/geometry.h"
#include "kernels/conv/paths.h"
#include "kernels/conv/simt_pointwise.h"
#include "kernels/conv/staging.h"
#include "kernels/launch.cuh"
#include "kernels/ptx/shared.cuh"
#include "kernels/registry.h"

namespace tcbench::conv_kernels {
namespace {

constexpr int kPixels = PointwiseTiling::kPixels, kDepth = PointwiseTiling::kDepth;
constexpr int kWarpFilters = PointwiseTiling::kWarpFilters;
constexpr int kStages = 4;
/// Each half of a warp sums all the pixels, for every other filter.
constexpr int kHalf = kWarpSize / 2, kOwnPixels = kPixels / kHalf, kOwnFilters = kWarpFilters / 2;
static_assert(kDepth == kHalf && kOwnPixels == 4);

/// A lane's pixels lie apart in the image, so that neighbouring lanes store neighbouring outputs,
/// but side by side in shared memory.
__device__ int pixel_in(int slot) { return slot / kOwnPixels + slot % kOwnPixels * kHalf; }

/// A stage is [channel][slot], and then [filter][channel].
__host__ __device__ constexpr int stage_floats(int warps) {
  return kDepth * (kPixels + warps * kWarpFilters);
}

struct Arguments {
  Geometry shape;
  Tensors tensors;
  int filter_tiles;
};

__global__ void __launch_bounds__(PointwiseTiling::kMostWarps* kWarpSize, 2)
    simt_pointwise(const __grid_constant__ Arguments args) {
  extern __shared__ float4 shared[];
  const Geometry& shape = args.shape;
  const int warps = blockDim.x / kWarpSize, warp = threadIdx.x / kWarpSize;
  const int lane = threadIdx.x % kWarpSize, in_half = lane % kHalf;
  const int first_pixel = blockIdx.x / args.filter_tiles * kPixels;
  const int filter_in_tile = warp * kWarpFilters + lane / kHalf;
  const int first_filter = blockIdx.x % args.filter_tiles * warps * kWarpFilters + filter_in_tile;
  const int own_weights = kDepth * (kPixels + filter_in_tile);
  const int steps = ceil_div(shape.c, kDepth);
  const auto stage_of = [&](int step) {
    return reinterpret_cast<float*>(shared) + step % kStages * stage_floats(warps);
  };

  // Pixels and filters past the end repeat the last one, and are not stored.
  const float *pixels[kPixels / kWarpSize], *filters[kOwnFilters];
#pragma unroll
  for (int i = 0; i < kPixels / kWarpSize; ++i) {
    const Pixel at =
        shape.order[min(first_pixel + pixel_in(i * kWarpSize + lane), shape.pixels - 1)];
    pixels[i] = static_cast<const float*>(args.tensors.images) +
                shape.image.at(at.n, 0, shape.top(at.p), shape.left(at.q));
  }
#pragma unroll
  for (int j = 0; j < kOwnFilters; ++j) {
    filters[j] = static_cast<const float*>(args.tensors.filters) +
                 min(first_filter + 2 * j, shape.k - 1) * shape.filter.n;
  }

  const auto load = [&](int step) {
    if (step < steps) {
      float* const stage = stage_of(step);
#pragma unroll 2
      for (int row = warp; row < kDepth; row += warps) {
        const int channel = step * kDepth + row;
        const int64_t offset = min(channel, shape.c - 1) * shape.image.c;
#pragma unroll
        for (int i = 0; i < kPixels / kWarpSize; ++i) {
          copy_float_async(channel < shape.c, stage + row * kPixels + i * kWarpSize + lane,
                           pixels[i] + offset);
        }
      }
      const int channel = step * kDepth + in_half;
#pragma unroll
      for (int j = 0; j < kOwnFilters; ++j) {
        copy_float_async(channel < shape.c, stage + own_weights + 2 * j * kDepth + in_half,
                         filters[j] + min(channel, shape.c - 1));
      }
    }
    commit_copies();
  };

  wait_for_previous_kernel(pixels[0]);
#pragma unroll 1
  for (int step = 0; step < kStages - 1; ++step) load(step);
  float sums[kOwnFilters][kOwnPixels] = {};
  for (int step = 0; step < steps; ++step) {
    wait_for_copies<kStages - 2>();
    __syncthreads();
    load(step + kStages - 1);
    const float* const stage = stage_of(step);
    const int depth = min(shape.c - step * kDepth, kDepth);
#pragma unroll 2
    for (int row = 0; row < depth; row += 4) {
      alignas(16) float values[4][kOwnPixels];
#pragma unroll
      for (int c = 0; c < 4; ++c) {
        *reinterpret_cast<float4*>(values[c]) =
            reinterpret_cast<const float4*>(stage + (row + c) * kPixels)[in_half];
      }
#pragma unroll
      for (int j = 0; j < kOwnFilters; ++j) {
        const float4 weights =
            *reinterpret_cast<const float4*>(stage + own_weights + 2 * j * kDepth + row);
#pragma unroll
        for (int i = 0; i < kOwnPixels; ++i) {
          sums[j][i] += values[0][i] * weights.x;
          sums[j][i] += values[1][i] * weights.y;
          sums[j][i] += values[2][i] * weights.z;
          sums[j][i] += values[3][i] * weights.w;
        }
      }
    }
  }
  allow_next_kernel();

#pragma unroll
  for (int i = 0; i < kOwnPixels; ++i) {
    const int pixel = first_pixel + pixel_in(in_half * kOwnPixels + i);
    if (pixel >= shape.pixels) return;
    float* out = static_cast<float*>(args.tensors.out.data) + shape.output_of(pixel) +
                 first_filter * shape.out.c;
#pragma unroll
    for (int j = 0; j < kOwnFilters; ++j, out += 2 * shape.out.c) {
      if (first_filter + 2 * j < shape.k) *out = sums[j][i];
    }
  }
}

const YieldingRegistration kRegistration(path_kernel("simt_pointwise", simt_pointwise_refusal,
                                                     plan_simt_pointwise));

}  // namespace

Plan plan_simt_pointwise(const Conv& problem, const DeviceInfo& device, Start start) {
  const PointwiseTiling tiling(problem);
  return plan_staged(problem, device, {.start = start},
                     [=](const Tensors& tensors, bool dependent, cudaStream_t stream) {
                       launch(simt_pointwise,
                              {.grid = dim3(tiling.blocks),
                               .block = dim3(tiling.warps * kWarpSize),
                               .shared_bytes = kStages * stage_floats(tiling.warps) * 4,
                               .dependent = dependent},
                              stream, Arguments{Geometry(problem), tensors, tiling.filter_tiles});
                     });
}

}  // namespace tcbench::conv_kernels
