#pragma once

// The pipeline of the warp-specialised kernels: a producer fills stages, and consumers drain them.

#include "kernels/gemm/wgmma_tile.cuh"
#include "kernels/launch.cuh"

namespace tcbench::gemm_kernels {

/// A position in the ring of stages. Producer and consumers each go round with their own.
class Ring {
 public:
  __device__ Ring(uint32_t base, const SharedLayout& layout)
      : base_(base),
        barriers_(base + layout.bytes - SharedLayout::kBarrierBytes),
        stage_bytes_(layout.stage_bytes()),
        stages_(layout.stages) {}

  __device__ Barrier full(int stage) const { return {barriers_ + stage * Barrier::kBytes}; }
  __device__ Barrier empty(int stage) const { return full(SharedLayout::kMostStages + stage); }
  /// Where the producer tells the consumers which tile follows their tile number `turn`.
  __device__ volatile int& next_tile(unsigned turn) const {
    constexpr int kSlots = 2 * SharedLayout::kMostStages;
    return static_cast<int*>(__cvta_shared_to_generic(full(kSlots).address))[turn % kSlots];
  }
  /// B's tile, then A's.
  __device__ uint32_t tiles(int stage) const { return base_ + stage * stage_bytes_; }
  __device__ uint32_t end() const { return tiles(stages_); }
  __device__ int stage_bytes() const { return stage_bytes_; }

  /// One thread of every warp calls this, and a barrier follows. The grid is one cluster wide.
  __device__ void init_share(int warp, int consumer_warps) const {
#pragma unroll 1
    for (int i = warp; i < stages_; i += blockDim.x / kWarpSize) {
      full(i).init(1);
      empty(i).init(consumer_warps * gridDim.x);
    }
    fence_barrier_init();
  }

  /// Any of the cluster's producers may write to this block's stage, so all must hear that a warp
  /// is done with it.
  __device__ void release(int stage) const {
    const int lane = threadIdx.x % kWarpSize;
    if (lane < gridDim.x) empty(stage).arrive_in_block(lane);
  }

  /// By one lap at most.
  __device__ void advance(int count = 1) {
    stage += count;
    if (stage >= stages_) stage -= stages_, parity ^= 1;
  }

  int stage = 0, parity = 0;

 private:
  uint32_t base_, barriers_;
  int stage_bytes_, stages_;
};

/// Calls `visit(row, col, work)` for each of this block's tiles. `next` leads from one's number to
/// the next one's.
template <class Visit, class Next>
__device__ void for_each_tile(const Tiling& tiling, const Schedule& schedule, Visit visit,
                              Next next) {
  const int rank = blockIdx.x;
#pragma unroll 1
  for (int index = blockIdx.y; index < schedule.count(); index = next(index)) {
    const Work work = schedule[index];
    visit((work.tile_m * tiling.cluster_m + tiling.place_m(rank)) * tiling.rows,
          (work.tile_n * tiling.cluster_n + tiling.place_n(rank)) * tiling.cols, work);
  }
}

/// The same where all clusters take equal shares.
template <class Visit>
__device__ void for_each_tile(const Tiling& tiling, const Schedule& schedule, Visit visit) {
  for_each_tile(tiling, schedule, visit, [](int index) { return index + gridDim.y; });
}

/// Two consumers that end a tile together leave the tensor cores idle while they store it. So the
/// second waits before its last steps until the first has started all of its own. Each then
/// stores while the other multiplies.
struct Stagger {
  static constexpr int kLag = 3;
  int step = -1;
  bool leads = false;

  Stagger() = default;
  /// Each step that the second waits for must fit the ring beside the one that it still holds.
  __device__ Stagger(const SharedLayout& layout, int steps, bool is_first) : leads(is_first) {
    if (blockDim.x == 3 * kWarpgroupSize && layout.stages > kLag && steps > 2 * layout.stages)
      step = leads ? steps - 1 : steps - kLag;
  }

  __device__ void before(int current) const {
    const NamedBarrier kTurn{3, 2 * kWarpgroupSize};
    if (current == step) leads ? kTurn.arrive() : kTurn.sync();
  }
};

/// A consumer's main loop for one tile. The offsets lead from a stage to its operands.
template <class Multiply, class Sum, int Count>
__device__ void sum_steps(Ring& ring, int steps, uint32_t a_offset, uint32_t b_offset,
                          Multiply multiply, Sum (&sums)[Count], Stagger stagger = {}) {
  if constexpr (std::is_same_v<Sum, float>) define_registers(sums);
  int previous = 0;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    ring.full(ring.stage).wait(ring.parity);
    if constexpr (Count >= 96) stagger.before(step);  // A short step has no time for the test.
    multiply(sums, ring.tiles(ring.stage) + a_offset, ring.tiles(ring.stage) + b_offset, step > 0);
    wgmma_wait<1>();  // The step before is done; this one keeps the tensor cores busy.
    if (step > 0) ring.release(previous);
    previous = ring.stage;
    ring.advance();
  }
  wgmma_wait<0>();
  pin_registers(sums);
  ring.release(previous);
}

}  // namespace tcbench::gemm_kernels
