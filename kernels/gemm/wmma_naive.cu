// Rung 2: tensor cores, at their simplest. A warp owns one 16 x 16 tile of C and loads its
// fragments straight from global memory, so each is used once and the tensor cores mostly wait.

#include "kernels/gemm/tiling.h"
#include "kernels/gemm/wmma_rung.cuh"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

constexpr int kWarps = 4;  // Two by two.
constexpr TileShape kTile{2 * kFragment, 2 * kFragment, kFragment};

template <class Fragment, class T>
__device__ void load(Fragment& fragment, const Input& input, int64_t first, int64_t k, T* staging) {
  const int64_t extent = input.extent - first, depth = input.depth - k;
  load_fragment(fragment, static_cast<const T*>(input.data) + input.index(first, k), input.ld,
                input.along_k ? depth : extent, input.along_k ? extent : depth, staging);
}

template <class T, bool AlongKA, bool AlongKB>
__global__ void __launch_bounds__(kWarps* kWarpSize)
    wmma_naive(Product product, Schedule schedule) {
  if constexpr (kHasTensorCores<T>) {
    __shared__ alignas(kFragmentAlignment) T edges[kWarps][kFragment * kFragment];
    __shared__ alignas(kFragmentAlignment) float results[kWarps][kFragment * kFragment];
    const Work work = schedule[blockIdx.x];
    const int warp = threadIdx.x / kWarpSize;
    const int64_t row = (int64_t{work.tile_m} * 2 + warp % 2) * kFragment;
    const int64_t col = (int64_t{work.tile_n} * 2 + warp / 2) * kFragment;
    if (row >= product.c.m || col >= product.c.n) return;

    FragmentA<T, AlongKA> a;
    FragmentB<T, !AlongKB> b;
    FragmentC<float> sums;
    wmma::fill_fragment(sums, 0.0f);
#pragma unroll 1
    for (int64_t k = 0; k < product.a.depth; k += kFragment) {
      load(a, product.a, row, k, edges[warp]);
      load(b, product.b, col, k, edges[warp]);
      wmma::mma_sync(sums, a, b, sums);
    }
    store_fragment(product.c, row, col, sums, results[warp]);
  }
}

Plan plan(const Matmul& problem, const DeviceInfo& device) {
  const TileKernel kernel = pick_variant(
      problem, []<class T>(T, auto a, auto b) -> TileKernel { return wmma_naive<T, a(), b()>; });
  return plan_tiles(problem, device, {}, kernel, tile_schedule(problem, kTile), kWarps * kWarpSize);
}

const Registration kRegistration(MatmulKernel{
    .op = Op::gemm, .name = "wmma_naive", .supports = needs_tensor_core_inputs, .plan = plan});

}  // namespace
}  // namespace tcbench::gemm_kernels
