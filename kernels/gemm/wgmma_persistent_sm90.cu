// Rung 6: warps specialise, and blocks stay for the whole problem.
//
//     producer --TMA--> | stage | stage | stage | stage | --wgmma--> consumer 0 --> TMA store
//         ^                 `full` barriers                          consumer 1 --> TMA store
//         '------------------- `empty` barriers <-------------------------'
//
// The producer runs ahead into the next tile while the consumers store this one. The blocks of a
// cluster load the input that they share only once.

#include "kernels/gemm/ring.cuh"
#include "kernels/gemm/rungs.h"
#include "kernels/gemm/tile_queue.cuh"
#include "kernels/gemm/tile_store.cuh"
#include "kernels/registry.h"

namespace tcbench::gemm {
namespace {

/// What the producer needs comes first and together: each line of it is a cache miss at the start.
struct Arguments {
  Tiling tiling;
  SharedLayout layout;
  TileLoader a, b;
  Schedule schedule;
  int last_row, last_col;  ///< No tile starts later.
  TileQueue queue;
  Element element;
  bool store_by_tma, streams_output;
  Output c;
  const std::byte* prefetched;
  int prefetched_bytes;
  CUtensorMap a_map, b_map, c_map;
};

template <class Visit>
__device__ void for_each_tile(const Arguments& args, const Ring& ring, Visit visit) {
  int turn = 0;
  for_each_tile(args.tiling, args.schedule, visit, [&](int index) -> int {
    return args.queue.counter != nullptr ? ring.next_tile(turn++) : index + gridDim.y;
  });
}

/// With small tiles two warps take turns, since one needs longer to start a step than the consumers
/// need to finish it. With large ones they would only delay each other's first loads.
template <int Rows>
__device__ void produce(const Arguments& args, Ring ring, int warp) {
  const bool queued = args.queue.counter != nullptr;
  const int warps = ring.stage_bytes() < (20 << 10) && args.layout.stages > 1 && !queued ? 2 : 1;
  if (warp >= warps || !elect_one()) return;
  ring.advance(warp);
  int step = warp, turn = 0;
  for_each_tile(args, ring, [&](int row, int col, const Work& work) {
    const int k = (work.first_step + step) * kStepDepth;
    TileLoader::Slice a = args.a.slice(min(row, args.last_row), k, blockIdx.x),
                      b = args.b.slice(min(col, args.last_col), k, blockIdx.x);
    wait_for_previous_kernel(&args, a.x | a.y | b.x | b.y | work.steps);
#pragma unroll 1
    for (; step < work.steps; step += warps) {
      const Barrier full = ring.full(ring.stage);
      const uint32_t tiles = ring.tiles(ring.stage);
      ring.empty(ring.stage).wait(ring.parity ^ 1);
      const bool takes_next = queued && step == work.steps - 1;
      takes_next ? full.expect(ring.stage_bytes()) : full.arrive_expecting(ring.stage_bytes());
      args.a.load<ceil_div(Rows, kPanelLines)>(args.a_map, tiles + args.layout.b_lines * kLineBytes,
                                               a, full);
      args.b.load<2>(args.b_map, tiles, b, full);
      if (takes_next) {
        ring.next_tile(turn++) = args.queue.take(gridDim.y, args.schedule.count());
        full.arrive();
      }
      args.a.advance(a, warps * kStepDepth);
      args.b.advance(b, warps * kStepDepth);
      ring.advance(warps);
    }
    step -= work.steps;
  });
  // The block must not exit while another's arrival is still on its way to these barriers.
  for (; gridDim.x > 1 && step < args.layout.stages; step += warps) {
    ring.empty(ring.stage).wait(ring.parity ^ 1);
    ring.advance(warps);
  }
}

/// Opens the queue, and fetches B: reads that trickle in later would each interrupt DRAM's writes.
__device__ void prepare_queue(const Arguments& args) {
  constexpr int kPiece = 2048;
  wait_for_previous_kernel();
  const int thread = threadIdx.x % kWarpSize * gridDim.y + blockIdx.y;
  if (thread == 0) args.queue.open(gridDim.y);
  for (int at = thread * kPiece; at < args.prefetched_bytes; at += kWarpSize * gridDim.y * kPiece) {
    prefetch_to_l2(args.prefetched + at, min(args.prefetched_bytes - at, kPiece));
  }
}

/// `warp` counts the consumers' warps. They touch global memory only after a load has arrived, so
/// the producer's wait for the previous kernel covers them too.
template <int Rows>
__device__ void consume(const Arguments& args, Ring ring, int warp) {
  const int buffers = args.layout.store_buffers;
  const uint32_t a_offset = args.layout.b_lines * kLineBytes, b_offset = warp / 4 * kPanelBytes;
  WarpStore store(args.c, args.store_by_tma ? &args.c_map : nullptr,
                  ring.end() + warp * buffers * kPatchBytes, buffers, args.streams_output);

  for_each_tile(args, ring, [&](int row, int col, const Work& work) {
    float sums[Rows / 2];
    with_step_product(args.element, args.a.along_k, args.b.along_k, [&](auto multiply) {
      sum_steps(ring, work.steps, a_offset, b_offset, multiply, sums);
    });
    const int first_row = min(row, args.last_row),
              first_col = min(col, args.last_col) + warp * kPatchCols;
    if (first_col + kPatchCols > col)
      store.store(sums, first_row, row - first_row, first_col, work.split);
  });
  store.drain();
}

template <int Rows>
__global__ void __launch_bounds__(3 * kWarpgroupSize, Rows <= 64 ? 2 : 1)
    wgmma_persistent(const __grid_constant__ Arguments args) {
  extern __shared__ __align__(kTileAlignment) float memory[];
  const Ring ring(shared_address(memory), args.layout);
  // A shuffle tells the compiler that the value is the same in all lanes.
  const int warp = __shfl_sync(kFullWarp, threadIdx.x / kWarpSize, 0);

  // Setting up is on the critical path of a short call, so every warp takes a share.
  if (elect_one()) {
    if (warp == 2) prefetch_tensor_map(args.a_map);
    if (warp == 3) prefetch_tensor_map(args.b_map);
    ring.init_share(warp, args.tiling.cols / kPatchCols);
  }
  gridDim.x > 1 ? cluster_barrier() : __syncthreads();
  allow_next_kernel();

  if (warp < 4) [[likely]] {
    if constexpr (Rows > 160) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (warp == 3 && args.queue.counter != nullptr) prepare_queue(args);
    produce<Rows>(args, ring, warp);
  } else {
    if constexpr (Rows > 160) asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    if (warp == 4 && args.store_by_tma) prefetch_tensor_map(args.c_map);
    consume<Rows>(args, ring, warp - 4);
  }
}

/// TMA fills in zeros several times slower than it copies, so a tile that would reach past the edge
/// moves back over its neighbour instead. Both then store the same bits, which is harmless unless
/// the old C counts.
int last_start(int64_t extent, int tile, const Output& c) {
  return c.beta != 0 ? INT32_MAX
                     : static_cast<int>(round_up(std::max<int64_t>(extent - tile, 0), 8));
}

template <int Rows = kMostTileRows>
auto kernel_for(int rows) -> void (*)(Arguments) {
  if constexpr (Rows > kTileRowsStep) {
    if (rows < Rows) return kernel_for<Rows - kTileRowsStep>(rows);
  }
  return wgmma_persistent<Rows>;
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

Plan plan_persistent(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                     Start start) {
  const Schedule schedule = cluster_schedule(problem, tiling);
  const SharedLayout layout = shared_layout(problem, device, tiling);
  const bool queued = queues_tiles(problem, device, tiling);
  const dim3 grid(tiling.cluster(),
                  queued ? device.sm_count : launched_clusters(schedule, device, tiling));
  const bool prefetches = queued && !needs_repacking(problem, problem.b()) &&
                          problem.b().span() * 2 <= device.l2_bytes / 4;
  // Large bursts of evict-first stores push each other out, and so wait for DRAM.
  const bool streams_output = schedule.steps_per_split < 32 || problem.output() != Element::f32;
  const auto multiply = [=](const Product& product, bool dependent, cudaStream_t stream) {
    const TileLoader a(product.a, layout.a_lines, tiling.cluster_n, schedule.tiles_n == 1);
    const TileLoader b(product.b, layout.b_lines, tiling.cluster_m, schedule.tiles_m == 1);
    const bool store_by_tma = tma_can_store(product.c, tiling.rows, schedule.splits);
    const Arguments args{tiling,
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
                         prefetches ? static_cast<int>(product.b.span() / 8 * 16) : 0,
                         a.map_of(product.a),
                         b.map_of(product.b),
                         store_by_tma ? output_map(product.c, schedule.splits) : CUtensorMap{}};
    const Launch shape{.grid = grid,
                       .block = dim3(kWarpgroupSize * (1 + tiling.cols / 64)),
                       .shared_bytes = layout.bytes,
                       .cluster = dim3(grid.x),
                       .dependent = dependent};
    launch(kernel_for(tiling.rows), shape, stream, args);
  };
  return plan_product(problem, device,
                      {true, schedule.splits, start, queued ? TileQueue::kBytes : 0}, multiply);
}

}  // namespace tcbench::gemm
