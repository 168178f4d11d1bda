#pragma once

// What runs around a convolving kernel, inside the timed call.

#include "kernels/conv/geometry.h"
#include "kernels/gemm/product.h"

namespace tcbench::conv_kernels {

/// The tensor-core kernels read nhwc in 16-byte packets. This is the problem as they get it,
/// folded where that pays, and for f32 with three bf16 pieces of each channel.
Conv packed(const Conv& problem);
/// Its geometry, with the outputs where `problem` wants them.
Geometry packed_geometry(const Conv& problem);

struct Tensors {
  const void* images;
  const void* filters;
  gemm_kernels::Output out;  ///< One column, or one for each split.
};

/// Enqueues the kernel that convolves. `dependent` asks for a dependent launch.
using Convolve = std::function<void(const Tensors&, bool dependent, cudaStream_t)>;

struct Needs {
  bool packed_inputs = false;  ///< Inputs in any other form are converted first.
  int splits = 1;              ///< With more than one, a last kernel adds the partial sums.
  Start start = Start::in_order;
};

Plan plan_staged(const Conv& problem, const DeviceInfo& device, const Needs& needs,
                 Convolve convolve);

}  // namespace tcbench::conv_kernels
