// The CPU's convolutions. Like its products, they are here to exercise the harness.

#include "kernels/conv/definition.h"
#include "kernels/registry.h"

namespace tcbench::cpu {
namespace {

void convolve_by_output(const Conv& problem, const Operands& operands) {
  const conv_kernels::Definition definition{problem, operands};
  for (int64_t i = 0; i < definition.outputs.count(); ++i) definition(i);
}

/// A row of outputs at a time, so that each weight is converted once a row.
void convolve_by_row(const Conv& problem, const Operands& operands) {
  const TypesInfo& types = info(problem.types);
  const Strides image = problem.images().strides(), out = problem.outputs().strides();
  const TensorShape filters = problem.filters();
  const TensorShape rows{types.output, Layout::nchw, problem.n, problem.k, problem.p(), 1};
  const TensorShape taps{types.input, Layout::nchw, 1, problem.c, problem.r, problem.s};
  const auto load = [&](const void* data, int64_t at) {
    return round_to(types.factor, load_element(types.input, data, at));
  };
  std::vector<float> sums;
  for (int64_t row = 0; row < rows.count(); ++row) {
    const auto at = rows.position(row);
    sums.assign(problem.q(), 0);
    for (int64_t i = 0; i < taps.count(); ++i) {
      const auto tap = taps.position(i);
      const int64_t y = at.h * problem.stride_h - problem.pad_h + tap.h;
      if (y < 0 || y >= problem.h) continue;
      const float weight = load(operands.b, filters.strides().at(at.c, tap.c, tap.h, tap.w));
      for (int64_t q = 0; q < std::ssize(sums); ++q) {
        const int64_t x = q * problem.stride_w - problem.pad_w + tap.w;
        if (x >= 0 && x < problem.w)
          sums[q] += weight * load(operands.a, image.at(at.n, tap.c, y, x));
      }
    }
    for (int64_t q = 0; q < std::ssize(sums); ++q)
      store_element(types.output, operands.out, out.at(at.n, at.c, at.h, q), sums[q]);
  }
}

ConvKernel kernel(const char* name, Role role, void (*convolve)(const Conv&, const Operands&)) {
  return {
      .op = Op::conv,
      .name = name,
      .processor = Processor::cpu,
      .role = role,
      .plan = [=](const Conv& problem, const DeviceInfo& /*device*/) {
        return Plan{[=](const Operands& operands, cudaStream_t) { convolve(problem, operands); }};
      }};
}

const Registration kNaive(kernel("naive", Role::baseline, convolve_by_output));
const Registration kBest(kernel("best", Role::contender, convolve_by_row));

}  // namespace
}  // namespace tcbench::cpu
