// What the dispatchers link with in a build that leaves out the *_sm90.cu files. No card runs such
// a build as a Hopper, so they never choose these paths.

#include "kernels/conv/paths.h"
#include "kernels/gemm/experts.h"
#include "kernels/gemm/rungs.h"
#include "kernels/peak/peak.h"
#include "kernels/quantised/rungs.h"
#include "utils/errors.h"

namespace tcbench {
namespace {

constexpr const char* kReason = "needs a build for sm_90 (Hopper)";

}  // namespace

Plan gemm_kernels::plan_persistent(const Matmul&, const DeviceInfo&, const Tiling&, Start) {
  throw CudaError(kReason);
}

Plan gemm_kernels::plan_expert_pipeline(const Matmul&, const DeviceInfo&, const Tiling&, Start) {
  throw CudaError(kReason);
}

Plan quantised_kernels::plan_4_bit_pipeline(const Matmul&, const DeviceInfo&, const Tiling&,
                                            Start) {
  throw CudaError(kReason);
}

Plan quantised_kernels::plan_fp8_pipeline(const Matmul&, const DeviceInfo&, const Tiling&, Start) {
  throw CudaError(kReason);
}

Plan conv_kernels::plan_halo_streamed(const Packing&, const DeviceInfo&, Start) {
  throw CudaError(kReason);
}

Plan conv_kernels::plan_halo_wgmma(const Packing&, const DeviceInfo&, Start) {
  throw CudaError(kReason);
}

Plan conv_kernels::plan_implicit_wgmma(const Packing&, const DeviceInfo&, const pipeline::Tiling&,
                                       Start) {
  throw CudaError(kReason);
}

peak::Load peak::wgmma_multiplying(const DeviceInfo&, Element, const Memory&) {
  throw CudaError(kReason);
}

}  // namespace tcbench
