// tf32: rung 6 with 32 numbers to a line. The tensor cores would truncate them, so TMA rounds them
// on the way. An input that does not lie along K is transposed first.

#include "kernels/gemm/rungs.h"
#include "kernels/gemm/wgmma_persistent.cuh"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

struct Tf32 {
  static constexpr int kDepth = kLineBytes / sizeof(float);
  template <int Rows>
  static constexpr int kRegisters = Rows / 2;

  template <int Count>
  __device__ static void sum(const PersistentArguments& args, Ring& ring, const Work& work,
                             uint32_t a_offset, uint32_t b_offset, float (&sums)[Count]) {
    sum_steps(ring, work.steps, a_offset, b_offset, StepProduct<float, true, true>{}, sums,
              {args.layout, work.steps, b_offset == 0});
  }
};

const Registration kRegistration(precision_kernel("wgmma_tf32", Types::tf32));

}  // namespace

PersistentKernel tf32_kernel(int rows) { return kernel_with_rows<Tf32, Types::tf32>(rows); }

}  // namespace tcbench::gemm_kernels
