#pragma once

#include <cuda.h>

#include <vector>

#include "utils/integers.h"

namespace tcbench {

struct TensorAxis {
  int64_t size;
  int64_t stride;  ///< In elements. The first axis is contiguous.
  int box;
};

/// Describes a tensor to the copy engine. Its boxes have lines of 128 bytes, swizzled in shared
/// memory. The address and the strides must be multiples of 16 bytes.
CUtensorMap make_tensor_map(const void* data, int element_bytes,
                            const std::vector<TensorAxis>& axes);

}  // namespace tcbench
