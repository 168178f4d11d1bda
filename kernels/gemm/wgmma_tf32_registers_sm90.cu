// tf32 where A does not lie along K, with no transposing copy. wgmma can take its narrow operand
// from registers, which threads may load in any order. So the tiles are transposed: a consumer
// holds 64 rows of A in registers, and multiplies them by up to 256 columns of B.

#include "kernels/gemm/on_pipeline.cuh"
#include "kernels/gemm/rungs.h"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

constexpr int kPanelRows = kLineBytes / sizeof(float);

/// A lane's two rows are neighbours. Two warps share a panel of 32 rows, in such an order that a
/// load meets every bank once and a store fills whole sectors.
__device__ int row_in_panel() {
  const int g = lane_here() / 4;
  return g % 2 * 2 + g / 4 * 4 + threadIdx.x / kWarpSize % 2 * 8 + g / 2 % 2 * 16;
}

struct RegisterTf32 : AnyRows<kRegisterTileRange.step, kMostTileRows, 128> {
  static constexpr int kDepth = kPanelRows, kRegisters = kMostRows / 2 + 16;
  using AnyRows::AnyRows;

  __device__ __forceinline__ void sum(Consumer& consumer, const Stretch& work,
                                      float (&sums)[kMostRows / 2]) const {
    with_own_sums<kRegisterTileRange.step>(
        sums, [&](auto& own) TCBENCH_INLINE { add_steps(consumer, work.steps, own); });
  }

  template <int Count>
  __device__ __forceinline__ static void add_steps(Consumer& consumer, int steps,
                                                   float (&sums)[Count]) {
    Ring& ring = consumer.ring;
    const int row = row_in_panel(), t = threadIdx.x % 4;
    const uint32_t panel = consumer.warp % 4 / 2 * kDepth * kLineBytes + row % 4 * 4;
    const uint32_t offsets[2] = {panel + swizzled_offset(t, row / 4),
                                 panel + swizzled_offset(t + 4, row / 4)};
    int previous = 0;
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      const uint32_t narrow = consumer.b_tile();
      const uint64_t wide = wgmma_descriptor(consumer.a_tile());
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
                       : "r"(narrow + offsets[i % 2] + slice * 8 * kLineBytes)
                       : "memory");
        }
        wgmma_fence();
#pragma unroll
        for (int slice = first; slice < first + 2; ++slice)
          wgmma_tf32(sums, fragments[slice], wide + 2 * slice, true);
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
};

/// Stores straight from registers.
struct RegisterEpilogue {
  Output c;

  RegisterEpilogue(const Output& output, const Tiling& /*tiling*/, const Schedule& /*schedule*/,
                   const SharedLayout& /*layout*/, bool /*streams*/)
      : c(output) {}

  __device__ void prefetch() const {}

  __device__ Corner place_of(const Consumer& /*consumer*/, const Tiling& /*tiling*/,
                             const Tile& tile) const {
    return Corner(tile);
  }

  template <int Count>
  __device__ void store(const Consumer& consumer, const Tiling& tiling, const Corner& tile,
                        const float (&sums)[Count]) const {
    const int row = tile.col + consumer.warp / 2 * kPanelRows + row_in_panel(), layer = tile.layer;
    const int col = tile.row + threadIdx.x % 4 * 2;
    const int cols = row < c.m ? min(tile.row + tiling.rows, static_cast<int>(c.n)) - col : 0;
    const int64_t first = c.index(row, col, layer);
    const bool has_pair = row + 1 < c.m;
    if (c.is_scaled_sum() && has_pair &&
        (reinterpret_cast<uintptr_t>(c.data) | (c.ld | c.stride) * 4) % 8 == 0) {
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
      store_series_as<float>(c, first + i % 2 * c.ld + i / 2, 8 * c.ld, count, series,
                             InRow{row + i / 2});
    }
  }
};

Refusal supports(const Matmul& problem, const DeviceInfo& device) {
  if (!loads_a_to_registers(problem, {.transposed = true}) || problem.k <= kSmallDepth)
    return "takes tf32 with an aligned A that is not transposed, and K above 256, only";
  return persistent_refusal(problem, device);
}

const Registration kRegistration(specialist("wgmma_tf32_registers", "tf32", supports,
                                            [](const Choice& choice) {
                                              return choice.tiling.transposed;
                                            }));

}  // namespace

Multiply multiply_tf32_from_registers(const PipelinePlan& plan) {
  return plan.multiply<RegisterTf32, RegisterEpilogue>();
}

}  // namespace tcbench::gemm_kernels
