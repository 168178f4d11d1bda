#include "kernels/gemm/on_pipeline.cuh"
#include "kernels/gemm/rungs.h"

namespace tcbench::gemm_kernels {
namespace {

Multiply multiply_for(const PipelinePlan& plan) {
  const Types types = plan.problem.types;
  if (loads_a_to_registers(plan.problem, plan.tiling)) return multiply_tf32_from_registers(plan);
  if (types == Types::f32) return multiply_bf16x3(plan);
  if (types == Types::tf32) return multiply_tf32(plan);
  if (types == Types::e4m3_bf16) return multiply_fp8(plan);
  if (types == Types::f16_acc16) return multiply_acc16(plan);
  Multiply together =
      plan.problem.input() == Element::f16 ? multiply_f16(plan) : multiply_bf16(plan);
  if (!plan.tiling.ping_pong) return together;
  // The library may bring a C off a 16-byte boundary, for which ping-pong has no store.
  return [plan, together, in_turns = multiply_in_turns(plan)](const Product& product,
                                                              bool dependent, cudaStream_t stream) {
    const StoreWay way = store_way(product.c, plan.tiling, plan.schedule, plan.layout);
    (is_among(way, StoreWay::lean) ? in_turns : together)(product, dependent, stream);
  };
}

}  // namespace

PipelinePlan::PipelinePlan(const Matmul& product, const DeviceInfo& device, const Tiling& chosen)
    : problem(product),
      tiling(chosen),
      schedule(cluster_schedule(problem, tiling)),
      layout(shared_layout(problem, device, tiling)),
      queued(queues_tiles(problem, device, tiling)) {
  clusters = queued ? device.sm_count : launched_clusters(schedule.count(), device, tiling);
  producers = queued ? 1 : producer_warps(problem, tiling, layout);
  prefetches = queued && !as_read(problem, inputs_of(problem)[1]).padded &&
               problem.b().span() * size_of(problem.input()) <= device.l2_bytes / 4;
}

int PipelinePlan::scratch_bytes() const {
  if (tiling.summing == Summing::stream_k)
    return static_cast<int>(Handover::bytes(tiling, clusters));
  return queued ? TileQueue::kBytes : 0;
}

BalancedShares PipelinePlan::scheduler(const Product& product) const {
  const bool streams = tiling.summing == Summing::stream_k;
  // Tiles that overlap store the same bits, unless the old C counts or they cut K differently.
  const auto last_start = [&](int64_t extent, int tile) {
    if (product.c.beta != 0 || streams) return INT32_MAX;
    return static_cast<int>(round_up(std::max<int64_t>(extent - tile, 0), 8));
  };
  TileQueue queue;
  if (queued) queue.counter = static_cast<unsigned long long*>(product.scratch);
  if (prefetches) {
    queue.prefetched = static_cast<const std::byte*>(product.b.data);
    queue.prefetched_bytes =
        static_cast<int>(product.b.span() * size_of(product.element) / 16 * 16);
  }
  return {{tiling, schedule, last_start(product.a.extent, tiling.rows),
           last_start(product.b.extent, tiling.cols)},
          queue,
          StreamK(schedule, streams ? clusters : 0, steps_per_group(problem.types)),
          streams ? Handover(product.scratch, tiling, clusters) : Handover()};
}

MatrixLoader PipelinePlan::loader(const Product& product) const {
  return {product.a, product.b, product.element, tiling,
          schedule,  layout,    producers,       gates(problem, tiling)};
}

Plan plan_persistent(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                     Start start) {
  const PipelinePlan plan(problem, device, tiling);
  const Needs needs{.aligned_inputs = true,
                    .splits = workspace_splits(tiling, plan.schedule),
                    .start = start,
                    .scratch_bytes = plan.scratch_bytes(),
                    .takes_a_as_stored = loads_a_to_registers(problem, tiling),
                    .fusing = fusing_of(problem, tiling)};
  return plan_product(problem, device, needs, multiply_for(plan));
}

}  // namespace tcbench::gemm_kernels
