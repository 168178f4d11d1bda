// f16_acc16: rung 6 with fp16 sums. On Hopper they are no faster; it shows what they lose.

#include "kernels/gemm/rungs.h"
#include "kernels/gemm/wgmma_persistent.cuh"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

struct HalfSums {
  static constexpr int kDepth = kStepDepth;
  template <int Rows>
  static constexpr int kRegisters = Rows / 2 + 16;  // Some of the pairs outlive the first sums.

  template <int Count>
  __device__ static void sum(const PersistentArguments& args, Ring& ring, const Work& work,
                             uint32_t a_offset, uint32_t b_offset, float (&sums)[Count]) {
    HalfPair pairs[Count / 2] = {};  // Left undefined, they would stay live during the store.
    with_step_product<half>(args.a.along_k, args.b.along_k, [&](auto multiply) {
      sum_steps(ring, work.steps, a_offset, b_offset, multiply, pairs);
    });
#pragma unroll
    for (int i = 0; i < Count; ++i)
      sums[i] = __half2float(__ushort_as_half(pairs[i / 2] >> (i % 2 * 16)));
  }
};

const Registration kRegistration(precision_kernel("wgmma_acc16", Types::f16_acc16));

}  // namespace

PersistentKernel acc16_kernel(int rows) {
  return kernel_with_rows<HalfSums, Types::f16_acc16>(rows);
}

}  // namespace tcbench::gemm_kernels
