#pragma once

// Convolution as a plain matrix product. Unrolling (im2col) copies each pixel's window into a row
// of a matrix, the product multiplies that by the filters, and a permutation puts the sums in
// place.

#include "kernels/kernel.h"

namespace tcbench::conv_kernels {

/// Plans one piece's product: unrolled windows times filters, into fp32.
using PlanProduct = std::function<Plan(const Matmul&)>;

/// Works through the pixels in pieces, so that the workspace is bounded whatever the batch.
/// With `factor` other than the inputs' type, both matrices are converted before the product.
Plan plan_unrolled(const Conv& problem, Element factor, const PlanProduct& plan_product);

}  // namespace tcbench::conv_kernels
