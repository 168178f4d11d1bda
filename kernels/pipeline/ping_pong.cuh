#pragma once

// Ping-pong: the two consumers take alternate tiles, whole. One has the tensor cores to itself
// while the other finishes and stores its tile, so a slow epilogue costs nothing until the last.
//
//     consumer 0   | steps of tile 0 | store 0 |       | steps of tile 2 | store 2 |
//     consumer 1                     | steps of tile 1 | store 1 |       | steps of tile 3 |
//
// A consumer then holds both halves of a tile's 128 columns, which leaves registers for 192 rows.

#include "kernels/pipeline/schedulers.cuh"
#include "kernels/pipeline/sum_steps.cuh"

namespace tcbench::pipeline {

/// The right to drain the ring. A stage's barrier tells only odd laps from even ones, so a consumer
/// must not wait on it before the other has passed.
__device__ inline NamedBarrier turn_of(int group) {
  return {Consumer::kFirstTurnBarrier + group, 2 * kWarpgroupSize};
}

/// Adds a tile's steps to its two halves, which the caller must then pin, and ends the turn.
template <class Multiply, int Count>
__device__ __forceinline__ void sum_turn(Consumer& consumer, int steps, Multiply multiply,
                                         float (&left)[Count], float (&right)[Count]) {
  Ring& ring = consumer.ring;
  int previous = 0;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    ring.full(ring.stage).wait(ring.parity);
    const uint32_t b_tile = ring.tiles(ring.stage);
    multiply(left, consumer.a_tile(), b_tile, true);
    wgmma_wait<1>();
    if (step > 0) ring.release(previous);
    multiply(right, consumer.a_tile(), b_tile + kPanelBytes, true);
    previous = ring.stage;
    ring.advance();
  }
  turn_of(1 - consumer.group()).arrive();
  wgmma_wait<0>();
  ring.release(previous);
}

/// For an arithmetic with `StageUse::in_turns`. It has `sum(consumer, work, left, right)`.
template <class AllParts>
__device__ __forceinline__ void consume_in_turns(const AllParts& parts, Consumer& consumer) {
  constexpr int kCount = kMostPingPongRows / 2;
  const auto& scheduler = parts.scheduler;
  unsigned turn = 0;
  scheduler.for_each_tile(consumer.ring, [&](const Tile& tile) TCBENCH_INLINE {
    if (turn++ % 2 != consumer.group()) return consumer.ring.skip(tile.work.steps);
    float left[kCount], right[kCount];
    clear(left), clear(right);
    if (turn > 1) turn_of(consumer.group()).sync();
    parts.arithmetic.sum(consumer, tile.work, left, right);
    // A loop, so that the stores are not there twice.
#pragma unroll 1
    for (int half = 0; half < 2; ++half) {
      const Consumer owner{consumer.layout, consumer.ring, 4 * half + consumer.warp % 4};
      parts.epilogue.store(consumer, scheduler.tiling,
                           parts.epilogue.place_of(owner, scheduler.tiling, tile), left);
#pragma unroll
      for (int i = 0; i < kCount; ++i) left[i] = right[i];
    }
  });
}

}  // namespace tcbench::pipeline
