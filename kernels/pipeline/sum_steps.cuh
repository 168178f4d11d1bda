#pragma once

// A consumer's main loop, for the arithmetic that tensor cores do whole.

#include "kernels/pipeline/ring.cuh"
#include "kernels/pipeline/step_product.cuh"

namespace tcbench::pipeline {

/// Two consumers that end a tile together leave the tensor cores idle while they store it. So the
/// second waits before its last steps until the first has started all of its own. Each then
/// stores while the other multiplies.
struct Stagger {
  static constexpr int kLag = 3;
  int step = -1;
  bool leads = false;

  Stagger() = default;
  /// Each step that the second waits for must fit the ring beside the one that it still holds.
  /// Of the tile's steps, the first `done` are not counted.
  __device__ Stagger(const Consumer& consumer, int steps, int done = 0) : leads(consumer.warp < 4) {
    const int stages = consumer.layout.stages;
    if (blockDim.x == 3 * kWarpgroupSize && stages > kLag && steps > 2 * stages)
      step = (leads ? steps - 1 : steps - kLag) - done;
  }

  __device__ void before(int current) const {
    const NamedBarrier turn{Consumer::kStaggerBarrier, 2 * kWarpgroupSize};
    if (current == step) leads ? turn.arrive() : turn.sync();
  }
};

/// Adds `steps` steps to the sums, which the caller must then pin.
template <class Multiply, class Sum, int Count>
__device__ __forceinline__ void sum_steps(Consumer& consumer, int steps, Multiply multiply,
                                          Sum (&sums)[Count], Stagger stagger = {}) {
  Ring& ring = consumer.ring;
  int previous = 0;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    ring.full(ring.stage).wait(ring.parity);
    if constexpr (Count >= 96) stagger.before(step);  // A short step has no time for the test.
    multiply(sums, consumer.a_tile(), consumer.b_tile(), true);
    wgmma_wait<1>();  // The step before is done; this one keeps the tensor cores busy.
    if (step > 0) ring.release(previous);
    previous = ring.stage;
    ring.advance();
  }
  wgmma_wait<0>();
  ring.release(previous);
}

template <int Least, int Most, int Step, int Count, class MainLoop>
__device__ __forceinline__ void find_rows(int rows, float (&sums)[Count], MainLoop main_loop) {
  if constexpr (Least == Most) {
    main_loop(reinterpret_cast<float(&)[Least / 2]>(sums));
  } else {
    constexpr int kMiddle = Least + (Most - Least) / Step / 2 * Step;
    rows <= kMiddle ? find_rows<Least, kMiddle, Step>(rows, sums, main_loop)
                    : find_rows<kMiddle + Step, Most, Step>(rows, sums, main_loop);
  }
}

template <int Count>
__device__ __forceinline__ void clear(float (&sums)[Count]) {
#pragma unroll
  for (float& sum : sums) sum = 0;
}

/// Calls `main_loop` with as many of the sums as a tile of `rows` needs, where `rows` is one of
/// Least, Least + Step ... Most. The width is part of the instruction, but the loop around it is so
/// short that one kernel holds them all.
template <int Least, int Most, int Step, int Count, class MainLoop>
__device__ __forceinline__ void add_with_rows(int rows, float (&sums)[Count], MainLoop main_loop) {
  static_assert(Least <= Most && (Most - Least) % Step == 0 && Most <= 2 * Count);
  // Or the assembler defines them among the products, which it then serialises.
  pin_registers(sums);
  find_rows<Least, Most, Step>(rows, sums, main_loop);
  pin_registers(sums);
}

/// The same from zeros.
template <int Least, int Most, int Step, int Count, class MainLoop>
__device__ __forceinline__ void with_rows(int rows, float (&sums)[Count], MainLoop main_loop) {
  clear(sums);
  add_with_rows<Least, Most, Step>(rows, sums, main_loop);
}

}  // namespace tcbench::pipeline
