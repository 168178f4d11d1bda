// Path 6, on tensor cores: one kernel reads each image once and writes each output once.
//
// In shared memory a row of the image has its channels interleaved, so a window's row is a run of
// elements. An MMA multiplies 8 such runs by one row of 16 filters. With fewer filters, shifted
// copies take the free rows and give the neighbouring pixels:
//
//     filter 0, shift 0   | w0 w1 w2  0  0 |       | x0 x2 x4 ..
//     filter 0, shift 1   |  0 w0 w1 w2  0 |   *   | x1 x3 x5
//     filter 1, shift 0   | v0 v1 v2  0  0 |       | x2 x4 x6
//     ..                                           | ..
//
// A warp sums a band of output rows at once, so each run that it loads serves up to R of them.

#include "kernels/conv/band_products.cuh"
#include "kernels/conv/paths.h"
#include "kernels/registry.h"

namespace tcbench::conv_kernels {
namespace {

using namespace band;

/// Sums and stages 8 groups of pixels, from number `first` on, each for a band of rows.
template <class Products>
__device__ void sum_groups(const Arguments& args, const Products& products, const uint2* quads,
                           float* staged, int first, int groups, int filters) {
  const BandTiling& tiling = args.tiling;
  const int g = threadIdx.x % kWarpSize / 4, t = threadIdx.x % 4;
  const auto locate = [&](int group) {
    const int band = args.by_groups.divide(group);
    return int2{(group - band * args.groups_per_row) * tiling.shifts, band * kBandRows};
  };
  // In this order a lane's sums are groups t and t + 4, so neighbouring lanes stage neighbours.
  const int2 own = locate(min(first + g / 2 + g % 2 * 4, groups - 1));
  const uint2* run = quads + own.y * tiling.quads_per_row + (own.x << tiling.channel_shift) / 4 + t;
  float sums[kBandRows][4] = {};
  tiling.height == 3 ? products.template sum<3>(tiling, run, sums)
                     : products.template sum<kHighest>(tiling, run, sums);

  const int log_shifts = __ffs(tiling.shifts) - 1;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int group = first + t + i % 2 * 4, row = g + i / 2 * 8, filter = row >> log_shifts;
    const int2 at = locate(group);
    const int x = at.x + (row & (tiling.shifts - 1));
    if (group >= groups || x >= tiling.cols || filter >= filters) continue;
    float* target =
        staged + filter * tiling.filter_pitch + at.y * tiling.row_pitch + x * tiling.pixel_pitch;
#pragma unroll
    for (int y = 0; y < kBandRows; ++y, target += tiling.row_pitch) *target = sums[y][i];
  }
}

template <class Products>
__global__ void __launch_bounds__(kThreads, Products::kBlocksPerSm)
    mma_few_channels(const __grid_constant__ Arguments args) {
  using Stored = typename Products::Stored;
  extern __shared__ __align__(16) uint2 quads[];
  float* const staged = reinterpret_cast<float*>(quads) + args.tiling.input_bytes / 4;
  const Geometry& shape = args.shape;
  const BandTiling& tiling = args.tiling;
  const int first_filter = blockIdx.x * tiling.filters();
  const int filters = min(tiling.filters(), shape.k - first_filter);

  wait_for_previous_kernel();
  Stored inputs[kQuads][4];
  const Products products(args, first_filter, quads);
  // Each turn loads a tile, and meanwhile sums and stores the one before.
#pragma unroll 1
  for (int next = blockIdx.y, warp = threadIdx.x / kWarpSize;; next += gridDim.y) {
    if (next < args.tiles) load_inputs(args, next, inputs);
    if (next >= gridDim.y) {
      const Pixel at = args.order[next - gridDim.y];
      const int p = at.p * tiling.rows, q = at.q * tiling.cols;
      const int rows = min(tiling.rows, shape.p - p), cols = min(tiling.cols, shape.q - q);
      const int groups = (rows + kBandRows - 1) / kBandRows * args.groups_per_row;
      warp = (warp + 1) % 4;  // The four tensor cores take turns at the groups left over.
#pragma unroll 1
      for (int first = warp * 8; first < groups; first += kThreads / 4)
        sum_groups(args, products, quads, staged, first, groups, filters);
      __syncthreads();

      const bool merged = tiling.runs.count == 1;
      const int3 extent = args.channels_last ? int3{merged ? cols * filters : filters, cols, rows}
                                             : int3{merged ? rows * cols : cols, rows, filters};
      Stored* const out =
          static_cast<Stored*>(args.tensors.out.data) + shape.out.at(at.n, first_filter, p, q);
      tiling.runs.vector == 4 ? store_runs<4>(args, staged, out, extent)
                              : store_runs<1>(args, staged, out, extent);
    }
    if (next >= args.tiles) break;
    const int per_pass = tiling.rows_per_pass * tiling.quads_per_row;
    if (threadIdx.x < per_pass) {
#pragma unroll
      for (int i = 0; i < kQuads; ++i)
        Products::stage(inputs[i], quads + i * per_pass + threadIdx.x);
    }
    __syncthreads();
  }
  allow_next_kernel();
}

const Registration kRegistration(path_kernel("mma_few_channels", mma_few_channels_refusal,
                                             plan_mma_few_channels));

}  // namespace

Plan plan_mma_few_channels(const Conv& problem, const DeviceInfo& device, Start start) {
  const BandTiling tiling = band_tiling(problem, device);
  const auto kernel = with_type(info(problem.types).input, [&]<class T>(T) {
    if (problem.types == Types::f32) return mma_few_channels<SplitProducts>;
    if (tiling.steps == 1) return mma_few_channels<PlainProducts<T, 1>>;
    return tiling.steps == 2 ? mma_few_channels<PlainProducts<T, 2>>
                             : mma_few_channels<PlainProducts<T, 4>>;
  });
  const int tiles = problem.n * tiling.tiles_down * tiling.tiles_across;
  const int groups_per_row = ceil_div(tiling.cols, tiling.shifts),
            filter_groups = ceil_div(problem.k, tiling.filters());
  // A block loads its filters once, but SMs that are ahead should find more blocks to take.
  const int resident = device.sm_count * (problem.types == Types::f32 || tiling.steps == 4 ? 2 : 3);
  const int waves = std::clamp<int64_t>(int64_t{tiles} * filter_groups / (8 * resident), 1, 4);
  const dim3 grid(filter_groups, std::clamp(waves * resident / filter_groups, 1, tiles));
  const auto convolve = [=](const Tensors& tensors, bool dependent, cudaStream_t stream) {
    const Arguments args{
        Geometry(problem),
        tiling,
        PixelOrder(Layout::nchw, problem.n, tiling.tiles_down, tiling.tiles_across),
        tiles,
        groups_per_row,
        Divisor(tiling.quads_per_row),
        Divisor(groups_per_row),
        Divisor(tiling.runs.count),
        problem.layout == Layout::nhwc,
        tensors};
    launch(kernel,
           {.grid = grid,
            .block = kThreads,
            .shared_bytes = tiling.shared_bytes,
            .dependent = dependent},
           stream, args);
  };
  return plan_staged(problem, device, {.start = start}, convolve);
}

}  // namespace tcbench::conv_kernels
