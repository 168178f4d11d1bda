#include "kernels/gemv/partition.h"

namespace tcbench::gemv {

bool is_aligned(const Matmul& problem) { return problem.column_alignment(problem.a()) >= 16; }

Partition simt_partition(const Matmul& problem, const DeviceInfo& device) {
  return {.splits = problem.k > 100 * problem.m ? device.sm_count / 8 : 1};
}
Partition mma_partition(const Matmul& problem, const DeviceInfo& device) {
  return simt_partition(problem, device);
}

}  // namespace tcbench::gemv
