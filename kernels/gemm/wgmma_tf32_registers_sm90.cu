// tf32 where A does not lie along K, with no transposing copy. wgmma can take its narrow operand
// from registers, which threads may load in any order. So A and B swap roles: a consumer holds 64
// rows of A in registers, and multiplies them by up to 256 columns of B.

#include "kernels/gemm/cost_model.h"
#include "kernels/gemm/rungs.h"
#include "kernels/gemm/wgmma_persistent.cuh"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

struct RegisterTf32 {
  static constexpr int kDepth = kLineBytes / sizeof(float);
  template <int Rows>
  static constexpr int kRegisters = Rows / 2 + 16;

  /// A lane's two rows are neighbours. Two warps share a panel of 32 rows, in such an order that a
  /// load meets every bank once and a store fills whole sectors.
  __device__ static int row_in_panel() {
    const int g = threadIdx.x % kWarpSize / 4;
    return g % 2 * 2 + g / 4 * 4 + threadIdx.x / kWarpSize % 2 * 8 + g / 2 % 2 * 16;
  }

  template <int Count>
  __device__ static void sum(const PersistentArguments& /*args*/, Ring& ring, const Work& work,
                             uint32_t wide_offset, uint32_t narrow_offset, float (&sums)[Count]) {
    const int row = row_in_panel(), t = threadIdx.x % 4;
    const uint32_t panel =
        narrow_offset + threadIdx.x / kWarpSize % 4 / 2 * kDepth * kLineBytes + row % 4 * 4;
    const uint32_t offsets[2] = {panel + swizzled_offset(t, row / 4),
                                 panel + swizzled_offset(t + 4, row / 4)};
    define_registers(sums);
    int previous = 0;
#pragma unroll 1
    for (int step = 0; step < work.steps; ++step) {
      const uint32_t tiles = ring.tiles(ring.stage);
      const uint64_t wide = wgmma_descriptor(tiles + wide_offset);
      ring.full(ring.stage).wait(ring.parity);
      // One half's registers are loaded while the other's are multiplied.
      uint32_t fragments[4][4];
#pragma unroll
      for (int first = 0; first < 4; first += 2) {
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          const int slice = first + i / 2;
          asm volatile("ld.shared.v2.b32 {%0, %1}, [%2];"
                       : "=r"(fragments[slice][i % 2 * 2]), "=r"(fragments[slice][i % 2 * 2 + 1])
                       : "r"(tiles + offsets[i % 2] + slice * 8 * kLineBytes)
                       : "memory");
        }
        wgmma_fence();
#pragma unroll
        for (int slice = first; slice < first + 2; ++slice)
          wgmma_tf32(sums, fragments[slice], wide + 2 * slice, step > 0 || slice > 0);
        wgmma_commit();
        wgmma_wait<1>();
        if (first == 0 && step > 0) ring.release(previous);
      }
      previous = ring.stage;
      ring.advance();
    }
    wgmma_wait<0>();
    pin_registers(sums);
    ring.release(previous);
  }

  /// Straight from registers. `warp_row` is where the warp's 16 rows would be in the usual order.
  template <int Count>
  __device__ static void store(const Output& c, const float (&sums)[Count], int tile_col,
                               int warp_row, int split) {
    const int row = warp_row - threadIdx.x / kWarpSize % 2 * kPatchCols + row_in_panel();
    const int col = tile_col + threadIdx.x % 4 * 2, cols = row < c.m ? c.n - col : 0;
    const int64_t first = c.index(row, col, split);
    const bool has_pair = row + 1 < c.m;
    if (c.beta == 0 && has_pair && (reinterpret_cast<uintptr_t>(c.data) | c.ld * 4) % 8 == 0) {
      float* const target = static_cast<float*>(c.data) + first;
#pragma unroll
      for (int i = 0; i < Count / 2; ++i) {
        const int at = i / 2 * 4 + i % 2, ahead = i / 2 * 8 + i % 2;
        if (ahead < cols)
          *reinterpret_cast<float2*>(target + ahead * c.ld) = {c.alpha * sums[at],
                                                               c.alpha * sums[at + 2]};
      }
      return;
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {  // Each of a block's four sums, across all blocks.
      float series[Count / 4];
#pragma unroll
      for (int j = 0; j < Count / 4; ++j) series[j] = sums[4 * j + i];
      const int count = i / 2 == 0 || has_pair ? (cols - i % 2 + 7) / 8 : 0;
      store_series_as<float>(c, first + i % 2 * c.ld + i / 2, 8 * c.ld, count, series);
    }
  }
};

/// The 16-bit problem that has the same tiles and steps, and is wide enough for the narrowest tile.
Matmul swapped(const Matmul& problem) {
  Matmul result = gemm_problem(Types::bf16_f32, "tt", std::max<int64_t>(problem.n, 33), problem.m,
                               2 * problem.k);
  result.lda = round_up(result.lda, kPanelLines);
  result.ldb = round_up(result.ldb, kPanelLines);
  return result;
}

const Registration kRegistration(MatmulKernel{
    .op = Op::gemm,
    .name = "wgmma_tf32_registers",
    .supports = tf32_registers_refusal,
    .plan = [](const Matmul& problem, const DeviceInfo& device) {
      return plan_tf32_registers(problem, device, Start::in_order);
    }});

}  // namespace

Refusal tf32_registers_refusal(const Matmul& problem, const DeviceInfo& device) {
  // Its store does not overlap the next tile, which only a long K makes up for.
  if (problem.types != Types::tf32 || problem.trans_a || problem.k <= kSmallDepth ||
      needs_repacking(problem, problem.a()))
    return "takes tf32 with an aligned A that is not transposed, and K above 256, only";
  return persistent_refusal(swapped(problem), device);
}

Plan plan_tf32_registers(const Matmul& problem, const DeviceInfo& device, Start start) {
  const Matmul tiled = swapped(problem);
  const Tiling tiling =
      cheapest_tiling(tiled, device, [](const Tiling& candidate) {
        return has_tile(Types::tf32, candidate.rows, candidate.cols) && candidate.cluster() <= 2;
      }).value();
  const Multiply launch = persistent_launch(
      tiled, device, tiling, kernel_with_rows<RegisterTf32, Types::tf32>(tiling.rows));
  const Needs needs{.aligned_inputs = true,
                    .splits = cluster_schedule(tiled, tiling).splits,
                    .start = start,
                    .takes_a_as_stored = true};
  return plan_product(problem, device, needs,
                      [=](Product product, bool dependent, cudaStream_t stream) {
                        std::swap(product.a, product.b);
                        launch(product, dependent, stream);
                      });
}

}  // namespace tcbench::gemm_kernels
