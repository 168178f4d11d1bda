// f32 on tensor cores: rung 6 on inputs that `restage` has split into three bf16 pieces. Its error
// is meant to be no larger than cublasSgemm's.

#include "kernels/gemm/rungs.h"
#include "kernels/gemm/sum_pieces.cuh"
#include "kernels/gemm/wgmma_persistent.cuh"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

template <bool Compensated>
struct ThreePieces {
  static constexpr int kDepth = kStepDepth;
  template <int Rows>
  static constexpr int kRegisters = 3 * Rows / 2;

  template <int Count>
  __device__ static void sum(const PersistentArguments& args, Ring& ring, const Work& work,
                             uint32_t a_offset, uint32_t b_offset, float (&sums)[Count]) {
    // Over a longer K, fp32's own additions lose more than emptying half as often does.
    constexpr int kMostShortGroups = 4;
    PieceSums<Count, Compensated> pieces(ring, a_offset, b_offset, sums);
    const int groups = work.steps / kPieces;
    const int last_depth = args.depth - (work.first_step / kPieces + groups - 1) * kStepDepth;
    const int last_slices = min((last_depth - 1) / pieces.kSliceDepth + 1, pieces.kSlices);
    if (groups == 1 && (Compensated || last_slices < 4)) {
      pieces.add_only_group(last_slices);
    } else if (Compensated && groups > kMostShortGroups) {
      pieces.template add_groups<2>(groups);
    } else {
      pieces.template add_groups<1>(last_slices == 4 ? groups : groups - 1);
      if (last_slices == 3) pieces.template add_short_group<3>();
      if (last_slices < 3) pieces.template add_short_group<2>();
    }
    pieces.finish();
  }
};

/// Plain additions of 16 products at a time have a quarter of the error of a sum in order. That is
/// not enough where outputs are so few that cublasSgemm cuts K into many parts.
bool needs_compensation(const Matmul& problem) {
  return problem.m * problem.n < 512 * std::max<int64_t>(problem.k, 8192);
}

const Registration kRegistration(precision_kernel("wgmma_bf16x3", Types::f32));

}  // namespace

PersistentKernel bf16x3_kernel(const Matmul& problem, int rows) {
  if (rows == 128 && !needs_compensation(problem)) return wgmma_persistent<ThreePieces<false>, 128>;
  return kernel_with_rows<ThreePieces<true>, Types::f32>(rows);
}

}  // namespace tcbench::gemm_kernels
