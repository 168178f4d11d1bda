#pragma once

// Layout n on CUDA cores: y is a sum of contiguous columns, each scaled by one element of x.
//
//     thread / Lanes =  0   1   2  ...  0   1   2  ...      (along K)
//     lane 0           [ ] [ ] [ ]     [ ] [ ] [ ]          16 bytes of rows each
//     lane 1           [ ] [ ] [ ]     [ ] [ ] [ ]

#include "kernels/gemv/split_k.cuh"
#include "kernels/ptx/packet.cuh"

namespace tcbench::gemv {

/// The columns whose packets lie wholly within A. A packet may run past the last row into padding
/// or the next column, which only spoils sums that are never stored.
struct PacketColumns {
  int64_t first, last;
};

inline PacketColumns packet_columns(const Matmul& problem) {
  if (is_aligned(problem)) return {0, problem.k};
  const int size = kPacketBytes / size_of(problem.input());
  const int64_t overrun = round_up(problem.m, size) - problem.m + size;
  const int64_t first = std::min(problem.offset == 0 ? 0 : ceil_div(size, problem.lda), problem.k);
  return {first, std::max(first, problem.k - ceil_div(overrun, problem.lda))};
}

/// Adds the sums of the warp's threads that hold the same rows, and writes them to `rows`. At each
/// step a thread gives away half of its sums, which takes a third of a plain butterfly's shuffles.
template <int Lanes, int Bit = kWarpSize / 2, int Count>
__device__ void store_warp_sums(float (&sums)[Count], float* rows, bool stores = true) {
  if constexpr (Bit < Lanes) {
    if (!stores) return;
#pragma unroll
    for (int i = 0; i < Count; ++i) rows[i] = sums[i];
  } else if constexpr (Count == 1) {
    sums[0] += __shfl_xor_sync(kFullWarp, sums[0], Bit);
    store_warp_sums<Lanes, Bit / 2>(sums, rows, stores && !(threadIdx.x & Bit));
  } else {
    const bool upper = threadIdx.x & Bit;
    float kept[Count / 2];
#pragma unroll
    for (int i = 0; i < Count / 2; ++i) {
      const float low = sums[i], high = sums[i + Count / 2];
      kept[i] = (upper ? high : low) + __shfl_xor_sync(kFullWarp, upper ? low : high, Bit);
    }
    store_warp_sums<Lanes, Bit / 2>(kept, rows + (upper ? Count / 2 : 0));
  }
}

/// A thread sums one packet of rows and has `Depth` columns in flight.
template <class T, int Lanes, int Depth, bool Aligned>
__global__ void __launch_bounds__(1024, 1) sum_columns(Arguments<T> args, PacketColumns columns) {
  constexpr int kSize = Packet<T>::kSize, kRows = Lanes * kSize;
  __shared__ float warp_sums[kWarpSize * kRows];
  const int lane = threadIdx.x % Lanes, group = threadIdx.x / Lanes, groups = blockDim.x / Lanes;
  const int64_t first_row = int64_t{blockIdx.x} * kRows;
  // A lane past the last row repeats the first lane's loads; its sums are never stored.
  const int64_t row = first_row + (first_row + lane * kSize < args.m ? lane * kSize : 0);
  const int64_t jump = groups * args.lda;

  wait_for_previous_kernel();

  float sums[kSize] = {};
  const auto add = [&](const Packet<T>& a, float x) {
#pragma unroll
    for (int i = 0; i < kSize; ++i) sums[i] = fmaf(a[i], x, sums[i]);
  };
  if (!Aligned && blockIdx.y == gridDim.y - 1) {
    // The threads that get the fewest packets take the other columns.
    for (int i = groups - 1 - group; i < columns.first + args.k - columns.last; i += groups) {
      const int64_t k = i < columns.first ? i : columns.last + (i - columns.first);
      add(load_elementwise(args.template at<false>(row, k), args.m - row), args.x[k]);
    }
  }
  for_each_step<Depth>(columns.first + group, columns.last, groups, [&](int64_t k, auto in_range) {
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
      x[d] = args.x[k + d * groups];
    }
    keep_loads_together();
#pragma unroll
    for (int d = 0; d < Depth; ++d) add(a[d].extract(misalignment(source + d * jump)), x[d]);
  });
  allow_next_kernel();

  store_warp_sums<Lanes>(sums, warp_sums + threadIdx.x / kWarpSize * kRows + lane * kSize);
  finish_rows<kRows>(args, first_row, warp_sums);
}

}  // namespace tcbench::gemv
