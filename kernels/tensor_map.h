#pragma once

#include <cuda.h>

#include <vector>

#include "utils/problem/conv.h"

namespace tcbench {

struct TensorAxis {
  int64_t size;
  int64_t stride;  ///< In elements. The first axis is contiguous.
  int box;
};

/// Describes a tensor to the copy engine. Its boxes have lines of 128, 64 or 32 bytes, swizzled in
/// shared memory. The address and the strides must be multiples of 16 bytes. tf32 is rounded on its
/// way. If not `swizzled`, the lines are of any length, and lie as they are.
CUtensorMap make_tensor_map(const void* data, Element element, const std::vector<TensorAxis>& axes,
                            bool swizzled = true);

/// Describes a problem's images, which are 16-bit and nhwc. A box is `rows` by `cols` pixels of one
/// image, with 64 channels each.
CUtensorMap make_patch_map(const void* images, const Conv& problem, int rows, int cols);

/// Describes the windows of a problem's images, which are 16-bit and nhwc. A box is one tap of
/// `pixels` successive windows, with 64, 32 or 16 channels each.
CUtensorMap make_window_map(const void* images, const Conv& problem, int pixels, int channels);

}  // namespace tcbench
