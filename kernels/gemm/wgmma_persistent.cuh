#pragma once

// The kernel of rung 6 and of every other precision: warps specialise, and blocks stay for the
// whole problem.
//
//     producer --TMA--> | stage | stage | stage | stage | --wgmma--> consumer 0 --> TMA store
//         ^                 `full` barriers                          consumer 1 --> TMA store
//         '------------------- `empty` barriers <-------------------------'
//
// The producer runs ahead into the next tile while the consumers store this one. The blocks of a
// cluster load the inputs that they share only once. There is a consumer for each 64 columns.

#include "kernels/gemm/ring.cuh"
#include "kernels/gemm/tile_queue.cuh"
#include "kernels/gemm/tile_store.cuh"

namespace tcbench::gemm_kernels {

/// What the producer needs comes first and together: each line of it is a cache miss at the start.
struct PersistentArguments {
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
  int depth;  ///< K
  Scales scales;
  CUtensorMap a_map, b_map, c_map;
};

template <class Visit>
__device__ void for_each_tile(const PersistentArguments& args, const Ring& ring, Visit visit) {
  int turn = 0;
  for_each_tile(args.tiling, args.schedule, visit, [&](int index) -> int {
    return args.queue.counter != nullptr ? ring.next_tile(turn++) : index + gridDim.y;
  });
}

enum class Loads { a, b, both };

/// `warp` is this one's place among the `warps` that take the steps in turn.
template <int Rows, int Cols, int Depth, Loads kLoads>
__device__ void load_tiles(const PersistentArguments& args, Ring ring, int warp, int warps) {
  constexpr int kPanel = Depth < kPanelLines ? Depth : kPanelLines;
  const bool queued = kLoads == Loads::both && args.queue.counter != nullptr;
  const int rank = blockIdx.x, place_m = args.tiling.place_m(rank),
            place_n = args.tiling.place_n(rank);
  ring.advance(warp);
  int step = warp, turn = 0;
  for_each_tile(args, ring, [&](int row, int col, const Work& work) {
    const int k = (work.first_step + step) * Depth;
    TileLoader::Slice a = args.a.slice(min(row, args.last_row), k, place_n, place_m),
                      b = args.b.slice(min(col, args.last_col), k, place_m, rank - place_m);
    wait_for_previous_kernel(&args, a.x | a.y | b.x | b.y | work.steps);
#pragma unroll 1
    for (; step < work.steps; step += warps) {
      const Barrier full = ring.full(ring.stage);
      const uint32_t tiles = ring.tiles(ring.stage);
      ring.empty(ring.stage).wait(ring.parity ^ 1);
      const bool takes_next = queued && step == work.steps - 1;
      if constexpr (kLoads != Loads::b) {
        takes_next ? full.expect(ring.stage_bytes()) : full.arrive_expecting(ring.stage_bytes());
        args.a.load<ceil_div(Rows, kPanelLines)>(args.a_map,
                                                 tiles + args.layout.b_lines * kLineBytes, a, full);
      }
      if constexpr (kLoads != Loads::a)
        args.b.load<Cols / kPanel, kPanel>(args.b_map, tiles, b, full);
      if (takes_next) {
        ring.next_tile(turn++) = args.queue.take(gridDim.y, args.schedule.count());
        full.arrive();
      }
      args.a.advance(a, warps * Depth);
      args.b.advance(b, warps * Depth);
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

/// One thread needs longer to start a step than the consumers need to finish a small one. So two
/// warps take the smallest steps in turn, and an input each of the middling ones.
template <int Rows, int Cols, int Depth>
__device__ void produce(const PersistentArguments& args, const Ring& ring, int warp) {
  const bool may_share = args.layout.stages > 1 && args.queue.counter == nullptr;
  if constexpr (Rows <= 160) {
    if (may_share && args.layout.has_middling_steps()) {
      if (warp == 0 && elect_one()) load_tiles<Rows, Cols, Depth, Loads::a>(args, ring, 0, 1);
      if (warp == 1 && elect_one()) load_tiles<Rows, Cols, Depth, Loads::b>(args, ring, 0, 1);
      return;
    }
  }
  const int warps = may_share && args.layout.has_small_steps() ? 2 : 1;
  if (warp < warps && elect_one())
    load_tiles<Rows, Cols, Depth, Loads::both>(args, ring, warp, warps);
}

/// Opens the queue, and fetches B: reads that trickle in later would each interrupt DRAM's writes.
__device__ inline void prepare_queue(const PersistentArguments& args) {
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
template <class Arithmetic, int Rows>
__device__ void consume(const PersistentArguments& args, Ring ring, int warp) {
  const int buffers = args.layout.store_buffers;
  const uint32_t a_offset = args.layout.b_lines * kLineBytes, b_offset = warp / 4 * kPanelBytes;
  WarpStore store(args.c, args.store_by_tma ? &args.c_map : nullptr,
                  ring.end() + warp * buffers * kPatchBytes, buffers, args.streams_output);

  for_each_tile(args, ring, [&](int row, int col, const Work& work) {
    float sums[Rows / 2];
    Arithmetic::sum(args, ring, work, a_offset, b_offset, sums);
    const int first_row = min(row, args.last_row),
              first_col = min(col, args.last_col) + warp * kPatchCols;
    if constexpr (requires { Arithmetic::store(args.c, sums, 0, 0, 0); }) {
      Arithmetic::store(args.c, sums, first_row, first_col, work.split);
    } else if (first_col + kPatchCols > col) {
      store.store(sums, first_row, row - first_row, first_col, work.split);
    }
  });
  store.drain();
}

/// An `Arithmetic` has `kDepth`, the K of one step; `kRegisters<Rows>`, those that hold a thread's
/// sums; and `sum`, which takes one tile's steps from the ring. It may have a `store` of its own.
/// The tiles may be narrower than `Cols`.
template <class Arithmetic, int Rows, int Cols = 128>
__global__ void __launch_bounds__((1 + Cols / 64) * kWarpgroupSize,
                                  Arithmetic::template kRegisters<Rows> <= 32 ? 2 : 1)
    wgmma_persistent(const __grid_constant__ PersistentArguments args) {
  constexpr bool kNeedsRegisters = Arithmetic::template kRegisters<Rows> > (Cols == 128 ? 80 : 64);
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
    if constexpr (kNeedsRegisters) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (warp == 3 && args.queue.counter != nullptr) prepare_queue(args);
    produce<Rows, Cols, Arithmetic::kDepth>(args, ring, warp);
  } else {
    if constexpr (kNeedsRegisters)
      asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Cols == 128 ? 232 : 152));
    if (warp == 4 && args.store_by_tma) prefetch_tensor_map(args.c_map);
    consume<Arithmetic, Rows>(args, ring, warp - 4);
  }
}

using PersistentKernel = void (*)(PersistentArguments);

template <class Arithmetic, Types kTypes, int Cols = 128, int Rows = kMostTileRows>
PersistentKernel kernel_with_rows(int rows) {
  if constexpr (Rows == 0) {
    throw InputError("no kernel has tiles of " + std::to_string(rows) + " rows");
  } else {
    if constexpr (has_tile(kTypes, Rows, Cols)) {
      if (rows == Rows) return wgmma_persistent<Arithmetic, Rows, Cols>;
    }
    return kernel_with_rows<Arithmetic, kTypes, Cols, Rows - kTileRowsStep>(rows);
  }
}

/// The launch of `kernel`, for a product with the sizes of `problem`.
Multiply persistent_launch(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                           PersistentKernel kernel);

// Each has a file of its own.
PersistentKernel bf16x3_kernel(const Matmul& problem, int rows);
PersistentKernel tf32_kernel(int rows);
PersistentKernel fp8_kernel(int rows);
PersistentKernel acc16_kernel(int rows);

}  // namespace tcbench::gemm_kernels
