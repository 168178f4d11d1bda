// Rung 1: a warp takes 16 rows and walks along K, loading each 16 x 16 fragment of A straight from
// global memory. With one fragment in flight for every 16 rows, it spends its time waiting.

#include "kernels/gemv/wmma_rung.cuh"
#include "kernels/registry.h"

namespace tcbench::gemv_kernels {
namespace {

template <class T, bool Transposed>
__global__ void __launch_bounds__(kWmmaThreads) wmma_naive(Arguments<T> args) {
  if constexpr (kHasTensorCores<T>) {
    __shared__ alignas(kFragmentAlignment) T edges[kWmmaWarps][kFragment * kFragment];
    __shared__ alignas(kFragmentAlignment) T b_tiles[kWmmaWarps][kFragment * kFragment];
    const int warp = threadIdx.x / kWarpSize, lane = threadIdx.x % kWarpSize;
    const int64_t row = int64_t{blockIdx.x} * kWmmaRows + warp * kFragment;
    if (row >= args.m) return;

    T* b_tile = b_tiles[warp];
    for (int i = lane; i < kFragment * kFragment; i += kWarpSize) b_tile[i] = T(0.0f);

    FragmentA<T, Transposed> a;
    FragmentB<T, false> b;
    FragmentC<float> sums;
    wmma::fill_fragment(sums, 0.0f);
    for (int64_t k = 0; k < args.k; k += kFragment) {
      const int64_t rows = args.m - row, depth = args.k - k;
      load_fragment(a, args.template at<Transposed>(row, k), args.lda, Transposed ? depth : rows,
                    Transposed ? rows : depth, edges[warp]);
      if (lane < kFragment) b_tile[lane] = lane < depth ? args.x[k + lane] : T(0.0f);
      __syncwarp();
      wmma::load_matrix_sync(b, b_tile, kFragment);
      __syncwarp();
      wmma::mma_sync(sums, a, b, sums);
    }
    store_live_column(sums, row, args);
  }
}

Plan plan(const Matmul& problem, const DeviceInfo& /*device*/) {
  return with_16_bit_type(problem.input(), [&]<class T>(T) {
    return plan_wmma_rung<T>(problem.trans_a ? wmma_naive<T, true> : wmma_naive<T, false>, problem);
  });
}

const Registration kRegistration(MatmulKernel{
    .op = Op::gemv, .name = "wmma_naive", .supports = needs_tensor_core_inputs, .plan = plan});

}  // namespace
}  // namespace tcbench::gemv_kernels
