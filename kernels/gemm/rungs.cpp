#include "kernels/gemm/rungs.h"

#include <algorithm>

#include "kernels/registry.h"

namespace tcbench::gemm {

Refusal needs_hopper(const Matmul& problem, const DeviceInfo& device) {
  if (Refusal refusal = needs_hopper_build(device)) return refusal;
  // TMA's coordinates and the tiles' numbers are 32-bit, and a last tile may reach past the end.
  if (std::max({problem.m, problem.n, problem.k}) > INT32_MAX - 4096 ||
      problem.m * problem.n > int64_t{1} << 40) {
    return "takes sizes below 2^31, and up to 2^40 outputs, only";
  }
  return needs_tensor_core_inputs(problem, device);
}

}  // namespace tcbench::gemm
