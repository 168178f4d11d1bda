// e4m3: rung 6 with 128 numbers to a line. The tensor cores keep only about 14 bits of an fp8 sum,
// so each step starts from 0, and CUDA cores add its result to fp32 sums. While one consumer adds,
// the other multiplies.

#include "kernels/gemm/on_pipeline.cuh"
#include "kernels/gemm/rungs.h"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

/// The present step's products for `Size` of the sums.
template <int First, int Size, int Count>
__device__ __forceinline__ void add_part(const Consumer& consumer, float (&sums)[Count]) {
  float part[Size];
  StepProduct<float8, true, true>{}(part, consumer.a_tile() + 2 * First * kLineBytes,
                                    consumer.b_tile(), false);
  wgmma_wait<0>();
  pin_registers(part);
  if (First + Size == Count) consumer.ring.release(consumer.ring.stage);
#pragma unroll
  for (int i = 0; i < Size; ++i) sums[First + i] += part[i];
}

template <int Count>
__device__ __forceinline__ void add_in_order(Consumer& consumer, int steps, float (&sums)[Count]) {
  constexpr int kPart = 2 * Count <= kMostWholeFp8Rows ? Count : Count / 2;
  Ring& ring = consumer.ring;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    ring.full(ring.stage).wait(ring.parity);
    add_part<0, kPart>(consumer, sums);
    if constexpr (kPart < Count) add_part<kPart, kPart>(consumer, sums);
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
    const auto main_loop = [&]<int Count>(float(&own)[Count]) TCBENCH_INLINE {
      int steps = work.steps;
      // Three consumers have fewer registers each.
      if constexpr (Count <= (MostCols == kWideTileCols ? 40 : 64))
        steps = add_overlapped(consumer, steps, own);
      add_in_order(consumer, steps, own);
#pragma unroll
      for (int i = 0; i < MostRows / 2; ++i)  // The unused ones' registers are free until now.
        sums[i] = i < Count ? scale * sums[i] : 0;
    };
    constexpr int kStep = kTileRowsStep,
                  kMostWhole = MostRows < kMostWholeFp8Rows ? MostRows : kMostWholeFp8Rows;
    if constexpr (MostRows > kMostWhole) {
      if (this->rows > kMostWhole)
        return with_rows<kMostWhole + 2 * kStep, MostRows, 2 * kStep>(this->rows, sums, main_loop);
    }
    with_rows<LeastRows, kMostWhole, kStep>(this->rows, sums, main_loop);
  }
};

const Registration kRegistration(precision_kernel("wgmma_fp8", Types::e4m3_bf16));

}  // namespace

Multiply multiply_fp8(const PipelinePlan& plan) {
  return plan.multiply_in_any_tile<Types::e4m3_bf16, PromotedFp8, MatrixEpilogue<bfloat16>>();
}

}  // namespace tcbench::gemm_kernels
