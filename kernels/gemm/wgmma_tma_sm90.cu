// Rung 5: Hopper's two asynchronous engines. One thread asks TMA for whole tiles, and wgmma reads
// them straight from shared memory, so no thread moves any input. Two blocks share an SM, and each
// covers the other's start and end.

#include "kernels/gemm/output.cuh"
#include "kernels/gemm/rungs.h"
#include "kernels/gemm/tile_loader.cuh"
#include "kernels/pipeline/step_product.cuh"
#include "kernels/pipeline/swizzle.cuh"
#include "kernels/ptx/shared.cuh"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

constexpr int kSide = 128;
constexpr int kThreads = 2 * kWarpgroupSize;
constexpr int kStages = 3;
constexpr int kTileBytes = kSide * kLineBytes, kStageBytes = 2 * kTileBytes;

struct Arguments {
  TileLoader a, b;
  Element element;
  Output c;
  Schedule schedule;
  CUtensorMap a_map, b_map;
};

__global__ void __launch_bounds__(kThreads, 2) wgmma_tma(const __grid_constant__ Arguments args) {
  extern __shared__ __align__(kTileAlignment) float memory[];
  const uint32_t ring = shared_address(memory);
  const Work work = args.schedule[blockIdx.x];
  const int row = work.tile_m * kSide, col = work.tile_n * kSide;
  const auto full = [&](int step) {
    return Barrier{ring + kStages * kStageBytes + step % kStages * Barrier::kBytes};
  };
  const auto stage = [&](int step) { return ring + step % kStages * kStageBytes; };
  const auto load = [&](int step) {
    if (threadIdx.x >= kWarpSize || step >= work.steps || !elect_one()) return;
    full(step).arrive_expecting(kStageBytes);
    args.a.load<kSide / kPanelLines>(args.a_map, stage(step), args.a.slice(row, step * kStepDepth),
                                     full(step));
    args.b.load<kSide / kPanelLines>(args.b_map, stage(step) + kTileBytes,
                                     args.b.slice(col, step * kStepDepth), full(step));
  };

  if (threadIdx.x < kStages) full(threadIdx.x).init(1);
  fence_barrier_init();
  __syncthreads();
  wait_for_previous_kernel();
  for (int step = 0; step < kStages; ++step) load(step);

  float sums[kSide / 2];
  const uint32_t b_offset = kTileBytes + threadIdx.x / kWarpgroupSize * kPanelBytes;
  with_step_product(args.element, args.a.along_k, args.b.along_k, [&](auto multiply) {
    define_registers(sums);
#pragma unroll 1
    for (int step = 0; step < work.steps; ++step) {
      full(step).wait(step / kStages % 2);
      multiply(sums, stage(step), stage(step) + b_offset, step > 0);
      wgmma_wait<0>();
      __syncthreads();
      load(step + kStages);
    }
    pin_registers(sums);
  });

  const int warp = threadIdx.x / kWarpSize;
  store_warp_tile<kSide / kPatchRows>(args.c, row, col + warp * kPatchCols, 0, sums,
                                      memory + warp * kPatchRows * kPatchCols);
}

Plan plan(const Matmul& problem, const DeviceInfo& device) {
  const Schedule schedule = tile_schedule(problem, {kSide, kSide, kStepDepth});
  return plan_product(
      problem, device, {.aligned_inputs = true},
      [=](const Product& product, bool dependent, cudaStream_t stream) {
        const Launch shape{.grid = dim3(schedule.count()),
                           .block = kThreads,
                           .shared_bytes = kStages * (kStageBytes + Barrier::kBytes),
                           .dependent = dependent};
        const TileLoader a(product.a, kSide), b(product.b, kSide);
        launch(
            wgmma_tma, shape, stream,
            Arguments{a, b, product.element, product.c, schedule,
                      a.map_of(product.a, product.element), b.map_of(product.b, product.element)});
      });
}

const Registration kRegistration(MatmulKernel{
    .op = Op::gemm, .name = "wgmma_tma", .supports = needs_hopper, .plan = plan});

}  // namespace

}  // namespace tcbench::gemm_kernels
