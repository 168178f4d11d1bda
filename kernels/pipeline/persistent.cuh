#pragma once

// The one Hopper pipeline, of GEMM in every precision and of implicit convolution. Warps
// specialise, and blocks stay for the whole problem.
//
//     producer --TMA--> | stage | stage | stage | stage | --wgmma--> consumer 0 --> store
//         ^                 `full` barriers                          consumer 1 --> store
//         '------------------- `empty` barriers <-------------------------'
//
// The producer runs ahead into the next tile while the consumers store this one. There is a
// consumer warpgroup for each 64 columns of a tile. What varies comes as four parts:
//
//     Scheduler    which tiles a block takes, and which of their steps: see schedulers.cuh
//     Loader       `prefetch(warp)`, and `produce<Arithmetic>(scheduler, layout, ring, warp)`
//     Arithmetic   `sum(consumer, work, sums)` drains one tile's steps. `kMostRows` and `kMostCols`
//                  bound its tiles, and `kRegisters` hold a thread's sums. It may name a
//                  `kStageUse`
//     Epilogue     `prefetch()`; `place_of(consumer, tiling, tile)` says where the sums will go,
//                  and `store(consumer, tiling, place, sums)` puts them there

#include "kernels/pipeline/held_rows.cuh"
#include "kernels/pipeline/ping_pong.cuh"
#include "kernels/pipeline/schedulers.cuh"
#include "kernels/pipeline/sum_steps.cuh"

namespace tcbench::pipeline {

/// What the producer needs comes first: each line of it is a cache miss at the start.
template <class Scheduler, class Loader, class Arithmetic, class Epilogue>
struct Parts {
  SharedLayout layout;
  Scheduler scheduler;
  Loader loader;
  Arithmetic arithmetic;
  Epilogue epilogue;
};

template <class Arithmetic>
__device__ constexpr StageUse stage_use() {
  if constexpr (requires { Arithmetic::kStageUse; }) {
    return Arithmetic::kStageUse;
  } else {
    return StageUse::shared;
  }
}

/// Every launch starts with an empty instruction cache, so a short call would end by waiting for
/// its store's code. An epilogue may therefore rehearse while the first load is on its way: it gets
/// a first tile that has no steps, and nothing to store.
template <class AllParts, class Visit>
__device__ __forceinline__ void for_each_tile(const AllParts& parts, const Consumer& consumer,
                                              Visit visit) {
  if constexpr (requires { parts.epilogue.rehearses(consumer); }) {
    parts.scheduler.for_each_tile(
        consumer.ring, [&](const Tile& tile) TCBENCH_INLINE { visit(tile, tile.work.steps == 0); },
        parts.epilogue.rehearses(consumer));
  } else {
    parts.scheduler.for_each_tile(consumer.ring,
                                  [&](const auto& tile) TCBENCH_INLINE { visit(tile, false); });
  }
}

template <class AllParts>
__device__ __forceinline__ void consume(const AllParts& parts, Consumer& consumer) {
  const auto& scheduler = parts.scheduler;
  for_each_tile(parts, consumer, [&](const auto& tile, bool is_rehearsal) TCBENCH_INLINE {
    const auto place = parts.epilogue.place_of(consumer, scheduler.tiling, tile);
    float sums[decltype(parts.arithmetic)::kMostRows / 2];
    is_rehearsal ? clear(sums) : parts.arithmetic.sum(consumer, tile.work, sums);
    if (scheduler.gather(tile.work, consumer.warp, sums))
      parts.epilogue.store(consumer, scheduler.tiling, place, sums);
  });
}

/// For an arithmetic with `kHoldsRows`: see held_rows.cuh. It has `add(consumer, work, done, steps,
/// sums)`, and the epilogue `store_held`.
template <class AllParts>
__device__ __forceinline__ void consume_holding_rows(const AllParts& parts, Consumer& consumer) {
  const auto& scheduler = parts.scheduler;
  HeldRows held{};
  const auto store_held = [&]() TCBENCH_INLINE {
    if (held.strip.end > 0) parts.epilogue.store_held(consumer, held);
    held.strip.end = 0;
  };
  for_each_tile(parts, consumer, [&](const auto& tile, bool is_rehearsal) TCBENCH_INLINE {
    const auto place = parts.epilogue.place_of(consumer, scheduler.tiling, tile);
    float sums[kMostTileRows / 2];
    clear(sums);
    // A loop, so that the main loops are not there twice.
#pragma unroll 1
    for (int done = 0, steps = held.pause_for(consumer, tile.work.steps);;) {
      if (steps > 0) parts.arithmetic.add(consumer, tile.work, done, steps, sums);
      if ((done += steps) == tile.work.steps) break;
      store_held();
      steps = tile.work.steps - done;
    }
    if (scheduler.gather(tile.work, consumer.warp, sums))
      parts.epilogue.store(consumer, scheduler.tiling, place, sums, held);
    if (is_rehearsal) held.strip.end = 0;
  });
  store_held();
}

template <class Scheduler, class Loader, class Arithmetic, class Epilogue>
__global__ void __launch_bounds__((1 + Arithmetic::kMostCols / kConsumerCols) * kWarpgroupSize,
                                  Arithmetic::kRegisters <= 32 ? 2 : 1)
    persistent(const __grid_constant__ Parts<Scheduler, Loader, Arithmetic, Epilogue> parts) {
  constexpr bool kIsWide = Arithmetic::kMostCols == kWideTileCols;
  constexpr bool kNeedsRegisters = Arithmetic::kRegisters > (kIsWide ? 64 : 96);
  extern __shared__ __align__(kTileAlignment) float memory[];
  const Scheduler& scheduler = parts.scheduler;
  const Ring ring(shared_address(memory), parts.layout);
  // A shuffle tells the compiler that the value is the same in all lanes.
  const int warp = __shfl_sync(kFullWarp, threadIdx.x / kWarpSize, 0);

  // Setting up is on the critical path of a short call, so every warp takes a share.
  if (elect_one()) {
    parts.loader.prefetch(warp);
    ring.init_share<stage_use<Arithmetic>()>(warp);
  }
  gridDim.x > 1 ? cluster_barrier() : __syncthreads();
  allow_next_kernel();

  if (warp < 4) [[likely]] {
    if constexpr (kNeedsRegisters) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    scheduler.prepare(ring, warp);
    parts.loader.template produce<Arithmetic>(scheduler, parts.layout, ring, warp);
    // Nothing may follow, or the one thread that loads loses its uniform registers.
  } else {
    if constexpr (kNeedsRegisters)
      asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kIsWide ? 152 : 232));
    if (warp == 4) parts.epilogue.prefetch();
    // Consumers touch global memory only after a load has arrived, so the producer's wait for the
    // previous kernel covers them too.
    Consumer consumer{parts.layout, ring, warp - 4};
    if constexpr (requires { requires Arithmetic::kHoldsRows; }) {
      consume_holding_rows(parts, consumer);
    } else if constexpr (stage_use<Arithmetic>() == StageUse::in_turns) {
      consume_in_turns(parts, consumer);
    } else {
      consume(parts, consumer);
    }
    if constexpr (requires { scheduler.finish(); }) scheduler.finish();
    wait_for_store_sources<0>();  // Before the block exits and its shared memory goes.
  }
}

/// `clusters` is what `launched_clusters` says.
template <class Scheduler, class Loader, class Arithmetic, class Epilogue>
void launch_persistent(const Parts<Scheduler, Loader, Arithmetic, Epilogue>& parts, int clusters,
                       bool dependent, cudaStream_t stream) {
  const Tiling& tiling = parts.scheduler.tiling;
  const int depth = tiling.summing == Summing::in_cluster ? tiling.splits : 1;
  const Launch shape{.grid = dim3(tiling.cluster(), clusters / depth, depth),
                     .block = dim3(kWarpgroupSize * (1 + tiling.cols / kConsumerCols)),
                     .shared_bytes = parts.layout.bytes,
                     .cluster = dim3(tiling.cluster(), 1, depth),
                     .dependent = dependent};
  launch(persistent<Scheduler, Loader, Arithmetic, Epilogue>, shape, stream, parts);
}

}  // namespace tcbench::pipeline
