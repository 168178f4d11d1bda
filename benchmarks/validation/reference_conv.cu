#include "benchmarks/validation/reference.h"
#include "init/parallel.cuh"
#include "utils/element.h"

namespace tcbench {
namespace {

/// The definition, one output at a time. It shares no code with any kernel.
template <class T>
struct SumWindow {
  Conv problem;
  TensorShape outputs;
  Strides image_strides, filter_strides;
  const T* images;
  const T* filters;
  Panel panel;

  /// Where the filter is the fastest index, a warp takes 4 filters of 8 pixels and so reads a third
  /// as many cache lines.
  __host__ __device__ int64_t regrouped(int64_t index) const {
    const int64_t size = 8 * problem.k, within = index % size, first = index - within;
    if (problem.layout != Layout::nhwc || first + size > panel.rows) return index;
    return first + within % 8 * problem.k + within / 8;
  }

  __host__ __device__ void operator()(int64_t index) const {
    index = regrouped(index);
    const auto [n, k, p, q] = outputs.position(panel.first_row + index);
    double sum = 0, squares = 0;
    for (int r = 0; r < problem.r; ++r) {
      for (int s = 0; s < problem.s; ++s) {
        const int64_t y = p * problem.stride_h - problem.pad_h + r;
        const int64_t x = q * problem.stride_w - problem.pad_w + s;
        if (y < 0 || y >= problem.h || x < 0 || x >= problem.w) continue;
        const T* a = images + image_strides.at(n, 0, y, x);
        const T* b = filters + filter_strides.at(k, 0, r, s);
        for (int c = problem.c; c > 0; --c, a += image_strides.c, b += filter_strides.c) {
          const double product =
              static_cast<double>(static_cast<float>(*a)) * static_cast<float>(*b);
          sum += product;
          squares += product * product;
        }
      }
    }
    panel.sums[index] = sum;
    if (panel.squares != nullptr) panel.squares[index] = squares;
  }
};

}  // namespace

void compute_reference(const Device& device, const Conv& problem, const Operands& operands,
                       const Panel& panel) {
  with_type(info(problem.types).input, [&]<class T>(T) {
    for_each_index(device, panel.rows,
                   SumWindow<T>{problem, problem.outputs(), problem.images().strides(),
                                problem.filters().strides(), static_cast<const T*>(operands.a),
                                static_cast<const T*>(operands.b), panel});
  });
}

}  // namespace tcbench
