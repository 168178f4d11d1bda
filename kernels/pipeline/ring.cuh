#pragma once

// The pipeline's stages in shared memory: a producer fills them, and consumers drain them.

#include "kernels/launch.cuh"
#include "kernels/pipeline/mailbox.cuh"
#include "kernels/pipeline/swizzle.cuh"
#include "kernels/ptx/shared.cuh"
#include "kernels/ptx/tma.cuh"
#include "kernels/ptx/wgmma.cuh"

// For a lambda that holds a main loop, however large: across a call, wgmma is serialised.
#define TCBENCH_INLINE __attribute__((always_inline))

namespace tcbench::pipeline {

/// Who takes part in a stage.
enum class StageUse {
  /// TMA fills it, and every consumer warp drains it. One lane arrives for each.
  shared,
  /// Only one of the two consumers drains it: see ping_pong.cuh.
  in_turns,
  /// A producer warp's lanes write to it too. Then every lane arrives for itself, on both sides.
  by_lanes,
};

/// A position in the ring of stages. Producer and consumers each go round with their own.
class Ring {
 public:
  __device__ Ring(uint32_t base, const SharedLayout& layout)
      : base_(base),
        barriers_(base + layout.bytes - SharedLayout::kBarrierBytes),
        stage_bytes_(layout.stage_bytes()),
        stages_(layout.stages) {
    asm("" : "+r"(barriers_));  // Or the sum is kept twice, with and without its constant.
  }

  __device__ Barrier full(int stage) const { return {barriers_ + stage * Barrier::kBytes}; }
  __device__ Barrier empty(int stage) const { return full(SharedLayout::kMostStages + stage); }
  __device__ Mailbox mailbox() const {
    return Mailbox(full(2 * SharedLayout::kMostStages).address);
  }
  /// B's tile, then A's.
  __device__ uint32_t tiles(int stage) const { return base_ + stage * stage_bytes_; }
  __device__ uint32_t end() const { return tiles(stages_); }
  __device__ int stage_bytes() const { return stage_bytes_; }

  /// One thread of every warp calls this, and a barrier follows.
  template <StageUse kUse>
  __device__ void init_share(int warp) const {
    constexpr int kOtherLanes = kUse == StageUse::by_lanes ? kWarpSize - 1 : 0;
    const int warps = blockDim.x / kWarpSize, readers = kUse == StageUse::in_turns ? 4 : warps - 4;
#pragma unroll 1
    for (int i = warp; i < stages_; i += warps) {
      full(i).init(1 + kOtherLanes);
      empty(i).init(readers * (gridDim.x + kOtherLanes));
    }
    if (warp < 8) mailbox().init_share(warp);
    fence_barrier_init();
  }

  /// The cluster's rank of the first of the gridDim.x blocks that share loads with this one.
  __device__ static int first_sharer() { return blockIdx.z * gridDim.x; }

  /// Any of their producers may write to this block's stage, so all must hear that a warp is done
  /// with it.
  __device__ void release(int stage) const {
    const int lane = threadIdx.x % kWarpSize;
    if (lane < gridDim.x) empty(stage).arrive_in_block(first_sharer() + lane);
  }

  /// The same for `StageUse::by_lanes`.
  __device__ void release_by_lanes(int stage) const {
    empty(stage).arrive();
    if (threadIdx.x % kWarpSize != blockIdx.x) release(stage);
  }

  /// By one lap at most.
  __device__ void advance(int count = 1) {
    stage += count;
    if (stage >= stages_) stage -= stages_, parity ^= 1;
  }

  /// By any number of laps.
  __device__ void skip(unsigned count) {
    const unsigned laps = count / stages_;
    parity ^= laps & 1;
    advance(count - laps * stages_);
  }

  /// A producer's end: the block must not exit while another's arrival is still on its way to these
  /// barriers. It waits for every `stride`th stage, from number `first` after its last load.
  __device__ void await_sharers(int first = 0, int stride = 1) {
    for (int i = first; gridDim.x > 1 && i < stages_; i += stride) {
      empty(stage).wait(parity ^ 1);
      advance(stride);
    }
  }

  int stage = 0, parity = 0;

 private:
  uint32_t base_, barriers_;
  int stage_bytes_, stages_;
};

/// One of the warps that drain the ring. Four make a warpgroup, which sums 64 columns of a tile.
struct Consumer {
  // Hardware barriers. Numbers 1 to 3 are the warpgroups' own.
  static constexpr int kStaggerBarrier = 4, kAllBarrier = 5, kFirstTurnBarrier = 6;

  const SharedLayout& layout;
  Ring ring;
  int warp;
  unsigned stores = 0;  ///< So far, to take the store buffers in turn.

  __device__ int group() const { return warp / 4; }
  __device__ NamedBarrier group_barrier() const { return {1 + group(), kWarpgroupSize}; }

  // In the present stage.
  __device__ uint32_t a_tile() const {
    return ring.tiles(ring.stage) + layout.b_lines * kLineBytes;
  }
  __device__ uint32_t b_tile() const { return ring.tiles(ring.stage) + group() * kPanelBytes; }

  /// The first store buffer of warp `which`.
  __device__ uint32_t buffers(int which) const {
    return ring.end() + which * layout.store_buffers * SharedLayout::kBufferBytes;
  }
};

__device__ inline float* shared_floats(uint32_t address) {
  return static_cast<float*>(__cvta_shared_to_generic(address));
}

}  // namespace tcbench::pipeline
