// e4m3: rung 6 with 128 numbers to a line. The tensor cores keep only about 14 bits of an fp8 sum,
// so each step starts from 0, and CUDA cores add its result to fp32 sums. While one consumer adds,
// the other multiplies.

#include "kernels/gemm/on_pipeline.cuh"
#include "kernels/gemm/rungs.h"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

template <int Count>
__device__ __forceinline__ void add_in_order(Consumer& consumer, int steps, float (&sums)[Count]) {
  // There are no registers for a whole second set of a tall tile's sums, so it goes in halves.
  constexpr int kPart = Count <= 104 ? Count : Count / 2;
  Ring& ring = consumer.ring;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    ring.full(ring.stage).wait(ring.parity);
#pragma unroll
    for (int first = 0; first < Count; first += kPart) {
      float part[kPart];
      StepProduct<float8, true, true>{}(part, consumer.a_tile() + 2 * first * kLineBytes,
                                        consumer.b_tile(), false);
      wgmma_wait<0>();
      pin_registers(part);
      if (first + kPart == Count) ring.release(ring.stage);
#pragma unroll
      for (int i = 0; i < kPart; ++i) sums[first + i] += part[i];
    }
    ring.advance();
  }
}

/// With registers for two steps' results, a consumer adds one while the next is multiplied. The
/// assembler allows that in straight code only, so it goes in runs. Returns the steps left over.
template <int Count>
__device__ __forceinline__ int add_overlapped(Consumer& consumer, int steps, float (&sums)[Count]) {
  constexpr int kRun = 4;
  Ring& ring = consumer.ring;
#pragma unroll 1
  for (; steps >= kRun; steps -= kRun) {
    float parts[2][Count];
    int stages[2];
#pragma unroll
    for (int step = 0; step <= kRun; ++step) {
      const int next = step % 2, last = 1 - next;
      if (step < kRun) {
        ring.full(stages[next] = ring.stage).wait(ring.parity);
        StepProduct<float8, true, true>{}(parts[next], consumer.a_tile(), consumer.b_tile(), false);
        ring.advance();
      }
      if (step == 0) continue;
      step < kRun ? wgmma_wait<1>() : wgmma_wait<0>();
      pin_registers(parts[last]);
      ring.release(stages[last]);
#pragma unroll
      for (int i = 0; i < Count; ++i) sums[i] += parts[last][i];
      pin_registers(sums);
    }
  }
  return steps;
}

template <int LeastRows, int MostRows, int MostCols>
struct PromotedFp8 : AnyRows<LeastRows, MostRows, MostCols> {
  static constexpr int kDepth = kLineBytes, kRegisters = MostRows;
  Scales scales;

  PromotedFp8(const PipelinePlan& plan, const Product& product)
      : AnyRows<LeastRows, MostRows, MostCols>(plan, product), scales(product.scales) {}

  __device__ __forceinline__ void sum(Consumer& consumer, const Stretch& work,
                                      float (&sums)[MostRows / 2]) const {
    Ring& ring = consumer.ring;
    ring.full(ring.stage).wait(ring.parity);  // Now the previous kernel has finished.
    const float scale = scales.product();
    this->template with_own_sums<tile_range(Types::e4m3_bf16).step>(
        sums, [&]<int Count>(float(&own)[Count]) TCBENCH_INLINE {
          int steps = work.steps;
          // Three consumers have fewer registers each.
          if constexpr (Count <= (MostCols == kWideTileCols ? 40 : 64))
            steps = add_overlapped(consumer, steps, own);
          add_in_order(consumer, steps, own);
      // Written again, so that their registers are free until now.
#pragma unroll
          for (int i = Count; i < MostRows / 2; ++i) sums[i] = 0;
        });
#pragma unroll
    for (float& sum : sums) sum *= scale;
  }
};

const Registration kRegistration(precision_kernel("wgmma_fp8", Types::e4m3_bf16));

}  // namespace

Multiply multiply_fp8(const PipelinePlan& plan) {
  return plan.multiply_in_any_tile<Types::e4m3_bf16, PromotedFp8, MatrixEpilogue<bfloat16>>();
}

}  // namespace tcbench::gemm_kernels
