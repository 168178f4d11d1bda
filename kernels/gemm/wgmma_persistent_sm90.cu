// Rung 6: the pipeline of wgmma_persistent.cuh, on fp16 and bf16. Its launch serves every
// precision.

#include "kernels/gemm/rungs.h"
#include "kernels/gemm/wgmma_persistent.cuh"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

struct SixteenBits {
  static constexpr int kDepth = kStepDepth;
  template <int Rows>
  static constexpr int kRegisters = Rows / 2;

  template <int Count>
  __device__ static void sum(const PersistentArguments& args, Ring& ring, const Work& work,
                             uint32_t a_offset, uint32_t b_offset, float (&sums)[Count]) {
    with_step_product(args.element, args.a.along_k, args.b.along_k, [&](auto multiply) {
      sum_steps(ring, work.steps, a_offset, b_offset, multiply, sums,
                {args.layout, work.steps, b_offset == 0});
    });
  }
};

/// TMA fills in zeros several times slower than it copies, so a tile that would reach past the edge
/// moves back over its neighbour instead. Both then store the same bits, which is harmless unless
/// the old C counts.
int last_start(int64_t extent, int tile, const Output& c) {
  return c.beta != 0 ? INT32_MAX
                     : static_cast<int>(round_up(std::max<int64_t>(extent - tile, 0), 8));
}

PersistentKernel kernel_for(const Matmul& problem, const Tiling& tiling) {
  const Types types = problem.types;
  const int rows = tiling.rows;
  if (types == Types::f32) return bf16x3_kernel(problem, rows);
  if (types == Types::tf32) return tf32_kernel(rows);
  if (types == Types::e4m3_bf16) return fp8_kernel(rows);
  if (types == Types::f16_acc16) return acc16_kernel(rows);
  return tiling.cols == kWideTileCols
             ? kernel_with_rows<SixteenBits, Types::f16, kWideTileCols>(rows)
             : kernel_with_rows<SixteenBits, Types::f16>(rows);
}

const Registration kRegistration(MatmulKernel{
    .op = Op::gemm,
    .name = "wgmma_persistent",
    .supports = needs_hopper,
    .plan = [](const Matmul& problem, const DeviceInfo& device) {
      return plan_persistent(problem, device, {.rows = 256, .cols = 128, .cluster_n = 2},
                             Start::in_order);
    }});

}  // namespace

Multiply persistent_launch(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                           PersistentKernel kernel) {
  const Schedule schedule = cluster_schedule(problem, tiling);
  const SharedLayout layout = shared_layout(problem, device, tiling);
  const bool queued = queues_tiles(problem, device, tiling);
  const dim3 grid(tiling.cluster(),
                  queued ? device.sm_count : launched_clusters(schedule, device, tiling));
  const bool prefetches = queued && !as_read(problem, inputs_of(problem)[1]).padded &&
                          problem.b().span() * size_of(problem.input()) <= device.l2_bytes / 4;
  // Large bursts of evict-first stores push each other out, and so wait for DRAM.
  const bool streams_output = schedule.steps_per_split < 32 || problem.output() != Element::f32;
  return [=](const Product& product, bool dependent, cudaStream_t stream) {
    const TileLoader a(product.a, layout.a_lines, {tiling.cluster_n, tiling.cluster_m},
                       schedule.tiles_n == 1);
    const TileLoader b(product.b, layout.b_lines, {tiling.cluster_m}, schedule.tiles_m == 1,
                       kLineBytes / size_of(product.element));
    const bool store_by_tma = tma_can_store(product.c, tiling.rows, schedule.splits);
    const PersistentArguments args{
        tiling,
        layout,
        a,
        b,
        schedule,
        last_start(problem.m, tiling.rows, product.c),
        last_start(problem.n, tiling.cols, product.c),
        {static_cast<unsigned long long*>(queued ? product.scratch : nullptr)},
        product.element,
        store_by_tma,
        streams_output,
        product.c,
        static_cast<const std::byte*>(product.b.data),
        prefetches ? static_cast<int>(product.b.span() * size_of(product.element) / 16 * 16) : 0,
        static_cast<int>(problem.k),
        product.scales,
        a.map_of(product.a, product.element),
        b.map_of(product.b, product.element),
        store_by_tma ? output_map(product.c, schedule.splits) : CUtensorMap{}};
    const Launch shape{.grid = grid,
                       .block = dim3(kWarpgroupSize * (1 + tiling.cols / 64)),
                       .shared_bytes = layout.bytes,
                       .cluster = dim3(grid.x),
                       .dependent = dependent};
    launch(kernel, shape, stream, args);
  };
}

Plan plan_persistent(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                     Start start) {
  const Needs needs{true, cluster_schedule(problem, tiling).splits, start,
                    queues_tiles(problem, device, tiling) ? TileQueue::kBytes : 0};
  return plan_product(problem, device, needs,
                      persistent_launch(problem, device, tiling, kernel_for(problem, tiling)));
}

}  // namespace tcbench::gemm_kernels
