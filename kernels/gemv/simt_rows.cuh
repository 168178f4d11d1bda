#pragma once

// Layout t on CUDA cores: every output is the dot product of x and one contiguous row.
//
//            <------------------------- K ------------------------->
//     row 0  | lane 0 | lane 1 | ... | lane 0 | lane 1 | ...            16 bytes a lane
//     row 1  (the next threadIdx.y)

#include "kernels/gemv/split_k.cuh"
#include "kernels/ptx/packet.cuh"

namespace tcbench::gemv {

template <class T>
__device__ float dot(const Packet<T>& a, const Packet<T>& x, float sum) {
#pragma unroll
  for (int i = 0; i < Packet<T>::kSize; ++i) sum = fmaf(a[i], x[i], sum);
  return sum;
}

/// A thread covers `Rows` rows and has Rows * Depth loads of A in flight. Unless `Aligned`, it
/// peels elements off the row until A is aligned, and shifts x to match.
template <class T, int Rows, int Depth, bool Aligned>
__global__ void __launch_bounds__(1024, 1) dot_rows(Arguments<T> args) {
  static_assert(Aligned || Rows == 1, "each row is peeled differently");
  constexpr int kSize = Packet<T>::kSize;
  extern __shared__ float warp_sums[];
  const int lanes = blockDim.x, lane = threadIdx.x;
  const int block_rows = blockDim.y * Rows;
  const int64_t block_row = int64_t{blockIdx.x} * block_rows;

  const T* rows[Rows];
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    const int64_t row = block_row + r * blockDim.y + threadIdx.y;
    rows[r] = args.template at<true>(min(row, args.m - 1), 0);
  }

  // [first, last) is read in packets. Shifting x reads up to a packet beyond either end.
  int64_t first = 0, last = args.k / kSize * kSize;
  if constexpr (!Aligned) {
    first = (kPacketBytes - misalignment(rows[0])) % kPacketBytes / sizeof(T);
    if (misalignment(args.x) != 0) first += kSize;
    first = min(first, args.k);
    last = first + max((args.k - first) / kSize - 1, int64_t{0}) * kSize;
  }
  const int x_shift = misalignment(args.x + first);
  const int stride = lanes * kSize;

  allow_next_kernel();
  wait_for_previous_kernel();

  float sums[Rows] = {};
  if (blockIdx.y == 0) {
    for (int i = lane; i < first + args.k - last; i += lanes) {
      const int64_t k = i < first ? i : last + (i - first);
#pragma unroll
      for (int r = 0; r < Rows; ++r) sums[r] = fmaf(rows[r][k], args.x[k], sums[r]);
    }
  }

  for_each_step<Depth>(first + lane * kSize, last, stride, [&](int64_t k, auto in_range) {
    Packet<T> a[Depth][Rows] = {};
    std::conditional_t<Aligned, Packet<T>, Straddle<T>> x[Depth] = {};
#pragma unroll
    for (int d = 0; d < Depth; ++d) {
      if (!in_range(d)) continue;
#pragma unroll
      for (int r = 0; r < Rows; ++r) a[d][r] = load_streaming(rows[r] + k + d * stride);
      if constexpr (Aligned) {
        x[d] = load_cached(args.x + k + d * stride);
      } else {
        x[d] = Straddle<T>::load(args.x + k + d * stride);
      }
    }
#pragma unroll
    for (int d = 0; d < Depth; ++d) {
#pragma unroll
      for (int r = 0; r < Rows; ++r) sums[r] = dot(a[d][r], x[d].extract(x_shift), sums[r]);
    }
  });

#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    const float sum = sum_lanes(sums[r], 1, min(lanes, kWarpSize));
    if (lane % kWarpSize == 0) {
      warp_sums[lane / kWarpSize * block_rows + r * blockDim.y + threadIdx.y] = sum;
    }
  }
  finish_rows(args, block_row, warp_sums, ceil_div(lanes, kWarpSize), block_rows);
}

}  // namespace tcbench::gemv
