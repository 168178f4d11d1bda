#pragma once

#include <deque>

#include "kernels/kernel.h"

namespace tcbench {

/// Every kernel linked into the program. References to them stay valid.
const std::deque<Kernel>& registered_kernels();

/// A kernel's file defines one of these at namespace scope; there is no other list.
struct Registration {
  explicit Registration(Kernel kernel);

  template <class ProblemType>
  explicit Registration(const KernelFor<ProblemType>& kernel)
      : Registration(for_any_problem(kernel)) {}
};

/// Registers a kernel that takes a GEMV as the GEMM with n = 1 for both operations.
struct MatmulRegistration {
  explicit MatmulRegistration(MatmulKernel kernel);
};

/// Why `kernel` cannot run `problem`, a problem of its operation, on `device`.
Refusal refusal(const Kernel& kernel, const Problem& problem, const DeviceInfo& device);

// Parts of a `supports` function.
Refusal needs_arch(int arch, const DeviceInfo& device);
Refusal needs_tensor_core_inputs(const Matmul& problem, const DeviceInfo& device);
Refusal needs_hopper_build(const DeviceInfo& device);

}  // namespace tcbench
