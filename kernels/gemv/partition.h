#pragma once

// How the tuned GEMV kernels divide a problem. Plain functions, tested with no GPU.

#include "utils/device_info.h"
#include "utils/matmul.h"

namespace tcbench::gemv {

struct Partition {
  int threads = 256;      ///< In a block.
  int lanes = 32;         ///< Threads side by side in the direction in which A is contiguous.
  int rows_per_lane = 1;  ///< Layout t: rows that share each load of x.
  int splits = 1;         ///< Blocks that share the same rows and divide K.
  bool clustered = false; ///< Those blocks form a cluster and meet in shared memory.
  int depth = 4;
};

/// Whether every column of A, and x, starts on a 16-byte boundary.
bool is_aligned(const Matmul& problem);

Partition simt_partition(const Matmul& problem, const DeviceInfo& device);
Partition mma_partition(const Matmul& problem, const DeviceInfo& device);

/// The rows that a block of the tensor-core kernel covers, and the K that a warp takes in a step.
constexpr int mma_rows(bool transposed) { return transposed ? 16 : 64; }
constexpr int mma_depth(bool transposed) { return transposed ? 64 : 16; }

}  // namespace tcbench::gemv
