// Rung 3: the block stages 128 x 32 tiles of both inputs in shared memory, and each warp multiplies
// 4 x 2 fragments from there. Loads and arithmetic still take turns.

#include "kernels/gemm/rungs.h"
#include "kernels/gemm/wmma_rung.cuh"
#include "kernels/registry.h"
#include "kernels/stage.cuh"

namespace tcbench::gemm_kernels {
namespace {

constexpr int kSide = 128, kDepth = 32;
constexpr int kWarps = 8, kThreads = kWarps * kWarpSize;
constexpr int kDown = 4, kAcross = 2;  // A warp's fragments.

template <class T, bool AlongK>
struct alignas(kFragmentAlignment) SharedTile {
  static constexpr int kLength = AlongK ? kDepth : kSide, kLines = AlongK ? kSide : kDepth;
  static constexpr int kPitch = kLength + 8;  // Shifts each line by four banks.
  T values[kLines * kPitch];

  __device__ void stage(const Input& input, int64_t first, int64_t k) {
    const int64_t extent = input.extent - first, depth = input.depth - k;
    stage_tile<kLength, kLines, kPitch, kThreads>(
        values, static_cast<const T*>(input.data) + input.index(first, k), input.ld,
        AlongK ? depth : extent, AlongK ? extent : depth);
  }

  template <class Fragment>
  __device__ void load(Fragment& fragment, int position, int k) const {
    wmma::load_matrix_sync(
        fragment, values + (AlongK ? position * kPitch + k : k * kPitch + position), kPitch);
  }
};

template <class T, bool AlongKA, bool AlongKB>
__global__ void __launch_bounds__(kThreads) wmma_shared(Product product, Schedule schedule) {
  if constexpr (kHasTensorCores<T>) {
    __shared__ SharedTile<T, AlongKA> a_tile;
    __shared__ SharedTile<T, AlongKB> b_tile;
    __shared__ alignas(kFragmentAlignment) float results[kWarps][kFragment * kFragment];
    const Work work = schedule[blockIdx.x];
    const int64_t first_row = int64_t{work.tile_m} * kSide,
                  first_col = int64_t{work.tile_n} * kSide;
    const int warp = threadIdx.x / kWarpSize;
    const int row = warp % 2 * kDown * kFragment, col = warp / 2 * kAcross * kFragment;

    FragmentC<float> sums[kDown * kAcross];
#pragma unroll
    for (auto& sum : sums) wmma::fill_fragment(sum, 0.0f);
#pragma unroll 1
    for (int64_t first_k = 0; first_k < product.a.depth; first_k += kDepth) {
      a_tile.stage(product.a, first_row, first_k);
      b_tile.stage(product.b, first_col, first_k);
      __syncthreads();
#pragma unroll
      for (int k = 0; k < kDepth; k += kFragment) {
        FragmentA<T, AlongKA> a;
        FragmentB<T, !AlongKB> b[kAcross];
#pragma unroll
        for (int j = 0; j < kAcross; ++j) b_tile.load(b[j], col + j * kFragment, k);
#pragma unroll
        for (int i = 0; i < kDown; ++i) {
          a_tile.load(a, row + i * kFragment, k);
#pragma unroll
          for (int j = 0; j < kAcross; ++j)
            wmma::mma_sync(sums[j * kDown + i], a, b[j], sums[j * kDown + i]);
        }
      }
      __syncthreads();
    }

#pragma unroll 1
    for (int current = 0; current < kDown * kAcross; ++current) {
      FragmentC<float> chosen = sums[0];
#pragma unroll
      for (int i = 1; i < kDown * kAcross; ++i) {
        if (i == current) chosen = sums[i];
      }
      store_fragment(product.c, first_row + row + current % kDown * kFragment,
                     first_col + col + current / kDown * kFragment, chosen, results[warp]);
    }
  }
}

const Registration kRegistration(MatmulKernel{.op = Op::gemm,
                                              .name = "wmma_shared",
                                              .supports = needs_tensor_core_inputs,
                                              .plan = plan_wmma_shared});

}  // namespace

Plan plan_wmma_shared(const Matmul& problem, const DeviceInfo& device) {
  const TileKernel kernel = pick_variant(
      problem, []<class T>(T, auto a, auto b) -> TileKernel { return wmma_shared<T, a(), b()>; });
  return plan_tiles(problem, device, {}, kernel, tile_schedule(problem, {kSide, kSide, kDepth}),
                    kThreads);
}

}  // namespace tcbench::gemm_kernels
