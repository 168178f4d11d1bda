// e4m3: rung 6 with 128 numbers to a line. The tensor cores keep only about 14 bits of an fp8 sum,
// so each step starts from 0, and CUDA cores add its result to fp32 sums. While one consumer adds,
// the other multiplies.

#include "kernels/gemm/rungs.h"
#include "kernels/gemm/wgmma_persistent.cuh"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

struct PromotedFp8 {
  static constexpr int kDepth = kLineBytes;
  /// There are no registers for a whole second set of sums, so a tall tile goes in two parts.
  static constexpr int kPartRows = 128;
  template <int Rows>
  static constexpr int kRegisters = Rows / 2 + (Rows < kPartRows ? Rows : kPartRows) / 2;

  template <int Count>
  __device__ static void sum(const PersistentArguments& args, Ring& ring, const Work& work,
                             uint32_t a_offset, uint32_t b_offset, float (&sums)[Count]) {
    constexpr int kPart = Count < kPartRows / 2 ? Count : kPartRows / 2;
    ring.full(ring.stage).wait(ring.parity);  // Now the previous kernel has finished.
    const float scale = args.scales.product();
#pragma unroll
    for (float& sum : sums) sum = 0;
#pragma unroll 1
    for (int step = 0; step < work.steps; ++step) {
      const uint32_t tiles = ring.tiles(ring.stage);
      ring.full(ring.stage).wait(ring.parity);
#pragma unroll
      for (int first = 0; first < Count; first += kPart) {
        float part[kPart];
        StepProduct<float8, true, true>{}(part, tiles + a_offset + 2 * first * kLineBytes,
                                          tiles + b_offset, false);
        wgmma_wait<0>();
        pin_registers(part);
        if (first + kPart == Count) ring.release(ring.stage);
#pragma unroll
        for (int i = 0; i < kPart; ++i) sums[first + i] += part[i];
      }
      ring.advance();
    }
#pragma unroll
    for (float& sum : sums) sum *= scale;
  }
};

const Registration kRegistration(precision_kernel("wgmma_fp8", Types::e4m3_bf16));

}  // namespace

PersistentKernel fp8_kernel(int rows) {
  return kernel_with_rows<PromotedFp8, Types::e4m3_bf16>(rows);
}

}  // namespace tcbench::gemm_kernels
