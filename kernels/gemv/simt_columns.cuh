#pragma once

// Layout n on CUDA cores: y is a sum of contiguous columns, each scaled by one element of x.
//
//                 threadIdx.y = 0   1   2  ...  0   1   2  ...      (along K)
//     threadIdx.x = 0         [ ] [ ] [ ]      [ ] [ ] [ ]          16 bytes of rows each
//                   1         [ ] [ ] [ ]      [ ] [ ] [ ]

#include "kernels/gemv/split_k.cuh"
#include "kernels/ptx/packet.cuh"

namespace tcbench::gemv {

/// The columns whose packets lie wholly within A. A packet may run past the last row into padding
/// or the next column, which only spoils sums that are never stored.
struct PacketColumns {
  int64_t first, last;
};

inline PacketColumns packet_columns(const Matmul& problem, bool aligned) {
  const int size = kPacketBytes / size_of(problem.input());
  const int margin = aligned ? 0 : size;
  const int64_t overrun = round_up(problem.m, size) - problem.m + margin;
  const int64_t first = std::min(problem.offset == 0 ? 0 : ceil_div(margin, problem.lda), problem.k);
  return {first, std::max(first, problem.k - ceil_div(overrun, problem.lda))};
}

/// A thread sums one packet of rows and has `Depth` columns in flight.
template <class T, int Depth, bool Aligned>
__global__ void __launch_bounds__(1024, 1) sum_columns(Arguments<T> args, PacketColumns columns) {
  constexpr int kSize = Packet<T>::kSize;
  extern __shared__ float group_sums[];
  const int lanes = blockDim.x, stride = blockDim.y;
  const int block_rows = lanes * kSize;
  const int64_t block_row = int64_t{blockIdx.x} * block_rows;
  const int64_t row = block_row + threadIdx.x * kSize;

  allow_next_kernel();
  wait_for_previous_kernel();

  float sums[kSize] = {};
  const auto add = [&](const Packet<T>& a, float x) {
#pragma unroll
    for (int i = 0; i < kSize; ++i) sums[i] = fmaf(a[i], x, sums[i]);
  };
  if (row < args.m) {
    if (blockIdx.y == gridDim.y - 1) {
      for (int i = stride - 1 - threadIdx.y; i < columns.first + args.k - columns.last; i += stride) {
        const int64_t k = i < columns.first ? i : columns.last + (i - columns.first);
        add(load_elementwise(args.template at<false>(row, k), args.m - row), args.x[k]);
      }
    }

    const int64_t jump = stride * args.lda;
    for_each_step<Depth>(columns.first + threadIdx.y, columns.last, stride, [&](int64_t k, auto in_range) {
      const T* source = args.template at<false>(row, k);
      std::conditional_t<Aligned, Packet<T>, Straddle<T>> a[Depth] = {};
      T x[Depth] = {};
#pragma unroll
      for (int d = 0; d < Depth; ++d) {
        if (!in_range(d)) continue;
        if constexpr (Aligned) {
          a[d] = load_streaming(source + d * jump);
        } else {
          a[d] = Straddle<T>::load(source + d * jump);
        }
        x[d] = args.x[k + d * stride];
      }
#pragma unroll
      for (int d = 0; d < Depth; ++d) add(a[d].extract(misalignment(source + d * jump)), x[d]);
    });
  }

  // A group is a warp, or one threadIdx.y where that is wider.
  const int thread = threadIdx.y * lanes + threadIdx.x, group_size = max(lanes, kWarpSize);
  for (int bit = lanes; bit < kWarpSize; bit *= 2) {
#pragma unroll
    for (int i = 0; i < kSize; ++i) sums[i] += __shfl_xor_sync(kFullWarp, sums[i], bit);
  }
  if (thread % group_size < lanes) {
    auto* target = reinterpret_cast<float4*>(group_sums + thread / group_size * block_rows +
                                             threadIdx.x * kSize);
#pragma unroll
    for (int i = 0; i < kSize; i += 4) {
      target[i / 4] = {sums[i], sums[i + 1], sums[i + 2], sums[i + 3]};
    }
  }
  finish_rows(args, block_row, group_sums, lanes * stride / group_size, block_rows);
}

}  // namespace tcbench::gemv
