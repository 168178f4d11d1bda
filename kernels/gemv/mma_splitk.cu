// Rung 3: tensor cores, tuned. Lanes load 16 bytes straight into mma fragments, one step ahead of
// the arithmetic, and both warps and blocks divide K. A product does not care in which order it
// meets K, or which row is called which, so a lane's packet can fill whatever slots it owns.
// Every column of B holds x; column 0 of the result is kept.

#include "kernels/gemv/split_k.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/ptx/packet.cuh"
#include "kernels/registry.h"

namespace tcbench::gemv_kernels {
namespace {

/// Layout t: a warp's step is 16 rows x 64 of K. Lane (g, t) reads from rows g and g + 8.
template <class T>
struct RowStep {
  static constexpr int kRows = mma_rows(true), kDepth = mma_depth(true);
  Packet<T> a[2][2], x[2];

  template <bool Whole>
  __device__ void load(const Arguments<T>& args, int64_t first_row, int64_t first_k, int g, int t) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int64_t k = first_k + half * 32 + t * 8;
#pragma unroll
      for (int r = 0; r < 2; ++r) {
        const T* source = args.template at<true>(min(first_row + g + r * 8, args.m - 1), k);
        a[half][r] = Whole ? load_streaming(source) : load_elementwise(source, args.k - k);
      }
      x[half] = Whole ? load_cached(args.x + k) : load_elementwise(args.x + k, args.k - k);
    }
  }

  __device__ void multiply(float (&sums)[kRows / 16][4]) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const auto &upper = a[i / 2][0].words, &lower = a[i / 2][1].words, &b = x[i / 2].words;
      const int w = i % 2 * 2;
      mma_16x8x16<T>(sums[0], {upper[w], lower[w], upper[w + 1], lower[w + 1]}, {b[w], b[w + 1]});
    }
  }

  /// The row that product number `i` has in its row g + 8 * half.
  __device__ static int row(int /*i*/, int g, int half) { return g + 8 * half; }
};

/// Layout n: a warp's step is 64 rows x 16 of K. Lane (g, t) reads 8 rows of four columns.
template <class T>
struct ColumnStep {
  static constexpr int kRows = mma_rows(false), kDepth = mma_depth(false);
  Packet<T> a[4], x;

  template <bool Whole>
  __device__ void load(const Arguments<T>& args, int64_t first_row, int64_t first_k, int g, int t) {
    const int64_t row = first_row + g * 8, k = first_k + t * 4;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const T* source = args.template at<false>(row, k + i);
      a[i] = Whole ? load_streaming(source)
                   : load_elementwise(source, k + i < args.k ? args.m - row : 0);
    }
    if constexpr (Whole) {
      const uint2 four = *reinterpret_cast<const uint2*>(args.x + k);
      x = {{four.x, four.y}};
    } else {
      x = load_elementwise(args.x + k, min(args.k - k, int64_t{4}));
    }
  }

  __device__ void multiply(float (&sums)[kRows / 16][4]) const {
    // A word holds two rows of one column, but a fragment wants two columns of one row.
    constexpr int kEvenRow = 0x5410, kOddRow = 0x7632;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const auto pair = [&](int column, int which) {
        return __byte_perm(a[column].words[i], a[column + 1].words[i], which);
      };
      mma_16x8x16<T>(sums[i],
                     {pair(0, kEvenRow), pair(0, kOddRow), pair(2, kEvenRow), pair(2, kOddRow)},
                     {x.words[0], x.words[1]});
    }
  }

  __device__ static int row(int i, int g, int half) { return g * 8 + i * 2 + half; }
};

template <class T, class Step>
__global__ void __launch_bounds__(kMmaWarps* kWarpSize, kMmaBlocksPerSm)
    mma_splitk(Arguments<T> args, bool aligned) {
  __shared__ float warp_sums[kMmaWarps * Step::kRows];
  const int warp = threadIdx.x / kWarpSize, warps = blockDim.x / kWarpSize;
  const int g = threadIdx.x % kWarpSize / 4, t = threadIdx.x % 4;
  const int64_t first_row = int64_t{blockIdx.x} * Step::kRows;
  const int64_t stride = int64_t{gridDim.y} * warps * Step::kDepth;
  const bool whole_rows = aligned && first_row + Step::kRows <= args.m;
  const int64_t whole_k = whole_rows ? args.k / Step::kDepth * Step::kDepth : 0;
  int64_t k = (int64_t{blockIdx.y} * warps + warp) * Step::kDepth;

  float sums[Step::kRows / 16][4] = {};
  Step even, odd;
  if (k < whole_k) even.template load<true>(args, first_row, k, g, t);
  const auto advance = [&](const Step& current, Step& next) {
    k += stride;
    if (k < whole_k) next.template load<true>(args, first_row, k, g, t);
    current.multiply(sums);
  };
  while (k < whole_k) {
    advance(even, odd);
    if (k < whole_k) advance(odd, even);
  }
  for (; k < args.k; k += stride) {  // Edges and unaligned problems.
    even.template load<false>(args, first_row, k, g, t);
    even.multiply(sums);
  }

  allow_next_kernel();

  if (t == 0) {
#pragma unroll
    for (int i = 0; i < Step::kRows / 16; ++i) {
      warp_sums[warp * Step::kRows + Step::row(i, g, 0)] = sums[i][0];
      warp_sums[warp * Step::kRows + Step::row(i, g, 1)] = sums[i][2];
    }
  }
  finish_rows<Step::kRows>(args, first_row, warp_sums);
}

Plan plan(const Matmul& problem, const DeviceInfo& device) {
  return with_16_bit_type(problem.input(), [&]<class T>(T) {
    return plan_split_k(problem.trans_a ? mma_splitk<T, RowStep<T>> : mma_splitk<T, ColumnStep<T>>,
                        problem, device, mma_partition(problem, device), Start::in_order,
                        mma_rows(problem.trans_a), is_aligned(problem));
  });
}

const Registration kRegistration(MatmulKernel{
    .op = Op::gemv, .name = "mma_splitk", .supports = needs_tensor_core_inputs, .plan = plan});

}  // namespace
}  // namespace tcbench::gemv_kernels
