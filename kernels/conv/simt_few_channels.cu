// Path 6, on CUDA cores. A thread sums a column of outputs for four filters in registers, so
// each value that it loads serves up to R rows of every filter. Neighbouring lanes take
// neighbouring columns: all accesses coalesce, at any alignment, and L1 does the rest of the reuse.

#include "kernels/conv/paths.h"
#include "kernels/conv/staging.h"
#include "kernels/launch.cuh"
#include "kernels/ptx/banks.cuh"
#include "kernels/ptx/gather.cuh"
#include "kernels/ptx/predicated.cuh"
#include "kernels/registry.h"

namespace tcbench::conv_kernels {
namespace {

constexpr int kThreads = 128;
constexpr int kFilters = 4;
constexpr int kShort = 10, kTall = 17;  // The rows of a column.
constexpr int kMostInputs = kTall + 6;

struct Arguments {
  Geometry shape;
  PixelOrder order;  ///< Of the columns, which are as high as a thread's sums.
  int columns, filter_groups;
  int inputs;  ///< The rows that a column reads.
  int64_t to_next_channel;
  Divisor by_width;  ///< Of a filter.
  Gather<kMostInputs> rows{};
};

template <int Rows>
__device__ void store_column(const Geometry& shape, float* out, int rows, int filters,
                             const float (&sums)[Rows][kFilters]) {
  if (shape.out.c == 1 && shape.k % 4 == 0) {
#pragma unroll
    for (int y = 0; y < Rows; ++y, out += shape.out.h) {
      if (y < rows)
        *reinterpret_cast<float4*>(out) = {sums[y][0], sums[y][1], sums[y][2], sums[y][3]};
    }
    return;
  }
#pragma unroll
  for (int f = 0; f < kFilters; ++f, out += shape.out.c) {
    if (f >= filters) return;
    float* target = out;
#pragma unroll
    for (int y = 0; y < Rows; ++y, target += shape.out.h) store_if(y < rows, target, sums[y][f]);
  }
}

/// Adds one column of the filters, `quads`, times a column of the image. Each value makes way at
/// once for that of the next column, which `next(y)` loads.
template <int Height, int Rows, class Next>
__device__ void add_column(float (&sums)[Rows][kFilters], float (&values)[Rows + Height - 1],
                           const float4* quads, int inputs, Next next) {
  constexpr int kInputs = Rows + Height - 1, kGroup = 3;
  alignas(16) float weights[Height][kFilters];
#pragma unroll
  for (int i = 0; i < Height; ++i) reinterpret_cast<float4*>(weights)[i] = quads[i];
#pragma unroll
  for (int first = 0; first < kInputs; first += kGroup) {
    // The branch holds the assembler to this order, in which a value stays in the operand cache.
    // Its own order meets a bank conflict in every other FMA.
    if (first < inputs) {
#pragma unroll
      for (int i = 0; i < kGroup * Height; ++i) {
        const int input = first + i / Height, r = i % Height, y = input - r;
        if (y < 0 || y >= Rows) continue;
#pragma unroll
        for (int f = 0; f < kFilters; ++f) sums[y][f] += values[input] * weights[r][other_bank(f)];
      }
    }
#pragma unroll
    for (int y = first; y < first + kGroup && y < kInputs; ++y) values[y] = next(y);
  }
}

/// Filters lower than `Height` are padded with zeros. Unless `Guarded`, no load leaves the image.
template <int Height, int Rows, bool Guarded>
__global__ void __launch_bounds__(kThreads, Rows == kTall ? 3 : 4)
    simt_few_channels(const __grid_constant__ Arguments args, Tensors tensors) {
  constexpr int kInputs = Rows + Height - 1;
  extern __shared__ __align__(16) float weights[];  // By channel, column, row and filter.
  const Geometry& shape = args.shape;
  const int first_filter = blockIdx.x % args.filter_groups * kFilters;
  const int column = blockIdx.x / args.filter_groups * kThreads + threadIdx.x;
  const Pixel at = args.order[min(column, args.columns - 1)];
  // The last band moves up over its neighbour, which keeps it inside. Both store the same bits.
  const int first_row = min(at.p * Rows, max(shape.p - Rows, 0));
  const int top = shape.top(first_row), left = shape.left(at.q);
  const float* source =
      static_cast<const float*>(tensors.images) + shape.image.at(at.n, 0, top, left);
  const unsigned rows_inside =
      ~0U << min(max(-top, 0), 31) & ~(~0U << min(max(shape.h - top, 0), 31));
  int s = 0;
  const auto load = [&](int y) {
    if (!Guarded) return *args.rows.address(source, y);
    float value = 0;
    update_if(shape.has_col(left + s) ? rows_inside : 0, y, value, args.rows.address(source, y));
    return value;
  };

  wait_for_previous_kernel(source);
  float values[kInputs];
#pragma unroll
  for (int y = 0; y < kInputs; ++y) values[y] = load(y);
  const int taps = shape.c * shape.s;
#pragma unroll 2
  for (unsigned i = threadIdx.x; i < taps * Height * kFilters; i += kThreads) {
    const int k = first_filter + other_bank(i % kFilters), r = i / kFilters % Height,
              tap = i / (kFilters * Height);
    const int c = args.by_width.divide(tap);
    const auto* filters = static_cast<const float*>(tensors.filters);
    weights[i] =
        k < shape.k && r < shape.r ? filters[shape.filter.at(k, c, r, tap - c * shape.s)] : 0;
  }
  __syncthreads();

  float sums[Rows][kFilters] = {};
#pragma unroll 1
  for (int tap = 0; tap < taps; ++tap) {
    if (tap + 1 < taps) {
      s = s + 1 < shape.s ? s + 1 : 0;
      source += s > 0 ? shape.image.w : args.to_next_channel;
    }
    add_column<Height>(sums, values, reinterpret_cast<float4*>(weights) + tap * Height, args.inputs,
                       load);
  }
  allow_next_kernel();

  if (column >= args.columns) return;
  store_column(
      shape,
      static_cast<float*>(tensors.out.data) + shape.out.at(at.n, first_filter, first_row, at.q),
      shape.p - first_row, shape.k - first_filter, sums);
}

template <int Height>
auto kernel_for(bool tall, bool guarded) {
  if (tall)
    return guarded ? simt_few_channels<Height, kTall, true>
                   : simt_few_channels<Height, kTall, false>;
  return guarded ? simt_few_channels<Height, kShort, true>
                 : simt_few_channels<Height, kShort, false>;
}

const Registration kRegistration(path_kernel("simt_few_channels", simt_few_channels_refusal,
                                             plan_simt_few_channels));

}  // namespace

Plan plan_simt_few_channels(const Conv& problem, const DeviceInfo& device, Start start) {
  // A tall column loads less for each product, but fewer of them fit an SM.
  const bool tall = round_up(problem.p(), kTall) <= round_up(problem.p(), kShort) &&
                    problem.pixels() * problem.k > device.sm_count * (int64_t{1} << 16);
  const int rows = tall ? kTall : kShort, height = problem.r <= 3 ? 3 : problem.r <= 5 ? 5 : 7;
  const bool guarded =
      problem.pad_h + problem.pad_w > 0 || problem.r < height || problem.p() < rows;
  const auto kernel = (height == 3   ? kernel_for<3>
                       : height == 5 ? kernel_for<5>
                                     : kernel_for<7>)(tall, guarded);

  const Geometry shape(problem);
  const int64_t bands = ceil_div(shape.p, rows);
  Arguments args{shape,
                 PixelOrder(problem.layout, problem.n, bands, shape.q),
                 static_cast<int>(problem.n * bands * shape.q),
                 static_cast<int>(ceil_div(shape.k, kFilters)),
                 rows + shape.r - 1,
                 shape.image.at(0, 1, 0, 1 - shape.s),
                 Divisor(shape.s)};
  for (int y = 0; y < kMostInputs; ++y) args.rows.bytes[y] = 4 * y * shape.image.h;
  return plan_staged(problem, device, {.start = start},
                     [=](const Tensors& tensors, bool dependent, cudaStream_t stream) {
                       const Launch blocks{
                           .grid = dim3(ceil_div(args.columns, kThreads) * args.filter_groups),
                           .block = kThreads,
                           .shared_bytes = shape.c * shape.s * height * kFilters * 4,
                           .dependent = dependent};
                       launch(kernel, blocks, stream, args, tensors);
                     });
}

}  // namespace tcbench::conv_kernels
