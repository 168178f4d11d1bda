// Rung 2: the block first copies a 64 x 128 tile of A and its part of x to shared memory, with
// 16-byte loads that are all in flight together. The warps then take their fragments from there.

#include "kernels/gemv/wmma_rung.cuh"
#include "kernels/registry.h"
#include "kernels/stage.cuh"

namespace tcbench::gemv_kernels {
namespace {

constexpr int kDepth = 128;
constexpr int kPadding = 8;  // Shifts each line by four banks.
static_assert(kDepth == kWmmaThreads, "each thread stages one element of x");

template <class T, bool Transposed>
__global__ void __launch_bounds__(kWmmaThreads) wmma_shared(Arguments<T> args) {
  if constexpr (kHasTensorCores<T>) {
    constexpr int kLength = Transposed ? kDepth : kWmmaRows;
    constexpr int kLines = Transposed ? kWmmaRows : kDepth;
    constexpr int kPitch = kLength + kPadding;
    constexpr int kPitchB = kDepth + kPadding;
    __shared__ alignas(kFragmentAlignment) T a_tile[kLines * kPitch];
    __shared__ alignas(kFragmentAlignment) T b_tile[kFragment * kPitchB];
    const int64_t block_row = int64_t{blockIdx.x} * kWmmaRows;
    const int warp_row = threadIdx.x / kWarpSize * kFragment;

    for (int i = threadIdx.x; i < kFragment * kPitchB; i += kWmmaThreads) b_tile[i] = T(0.0f);

    FragmentA<T, Transposed> a;
    FragmentB<T, false> b;
    FragmentC<float> sums;
    wmma::fill_fragment(sums, 0.0f);
    for (int64_t k = 0; k < args.k; k += kDepth) {
      const int64_t rows = args.m - block_row, depth = args.k - k;
      const T x = threadIdx.x < depth ? args.x[k + threadIdx.x] : T(0.0f);
      stage_tile<kLength, kLines, kPitch, kWmmaThreads>(
          a_tile, args.template at<Transposed>(block_row, k), args.lda, Transposed ? depth : rows,
          Transposed ? rows : depth);
      b_tile[threadIdx.x] = x;
      __syncthreads();
#pragma unroll
      for (int step = 0; step < kDepth; step += kFragment) {
        const int at = Transposed ? warp_row * kPitch + step : step * kPitch + warp_row;
        wmma::load_matrix_sync(a, a_tile + at, kPitch);
        wmma::load_matrix_sync(b, b_tile + step, kPitchB);
        wmma::mma_sync(sums, a, b, sums);
      }
      __syncthreads();
    }
    store_live_column(sums, block_row + warp_row, args);
  }
}

Plan plan(const Matmul& problem, const DeviceInfo& /*device*/) {
  return with_16_bit_type(problem.input(), [&]<class T>(T) {
    return plan_wmma_rung<T>(problem.trans_a ? wmma_shared<T, true> : wmma_shared<T, false>,
                             problem);
  });
}

const Registration kRegistration(MatmulKernel{
    .op = Op::gemv, .name = "wmma_shared", .supports = needs_tensor_core_inputs, .plan = plan});

}  // namespace
}  // namespace tcbench::gemv_kernels
