#include "kernels/conv/geometry.h"

namespace tcbench::conv_kernels {

Geometry::Geometry(const Conv& problem)
    : c(static_cast<int>(problem.c)),
      h(static_cast<int>(problem.h)),
      w(static_cast<int>(problem.w)),
      k(static_cast<int>(problem.k)),
      r(static_cast<int>(problem.r)),
      s(static_cast<int>(problem.s)),
      p(static_cast<int>(problem.p())),
      q(static_cast<int>(problem.q())),
      pad_h(static_cast<int>(problem.pad_h)),
      pad_w(static_cast<int>(problem.pad_w)),
      stride_h(static_cast<int>(problem.stride_h)),
      stride_w(static_cast<int>(problem.stride_w)),
      pixels(static_cast<int>(problem.pixels())),
      depth(static_cast<int>(problem.depth())),
      image(problem.images().strides()),
      filter(problem.filters().strides()),
      out(problem.outputs().strides()),
      order(problem.layout, problem.n, p, q) {}

}  // namespace tcbench::conv_kernels
