#include "benchmarks/validation/compare.h"

#include <cfloat>
#include <cmath>

#include "init/parallel.cuh"
#include "init/random.cuh"

namespace tcbench {
namespace {

/// Half the distance between `element`'s numbers at `value`.
__host__ __device__ double half_step(Element element, double value) {
  const float magnitude =
      fmaxf(fabsf(static_cast<float>(value)), element == Element::f16 ? 0x1p-14F : FLT_MIN);
  uint32_t bits;
  memcpy(&bits, &magnitude, sizeof(bits));
  bits &= 0x7F800000;
  float power;
  memcpy(&power, &bits, sizeof(bits));
  return static_cast<double>(power) * (1.0F / static_cast<float>(2 << mantissa_bits(element)));
}

struct CompareOutput {
  Arena out;
  ProductView view;
  Panel panel;
  Interval* intervals;
  Pattern old_values;
  double alpha, beta;
  double tolerance, least_slack;
  bool scaling_rounds;

  __host__ __device__ void operator()(int64_t index, Comparison& result) const {
    const int64_t col = index / panel.rows;
    const int64_t position =
        view.position(panel.first_row + index - col * panel.rows, panel.first_col + col);
    const int64_t out_col = position / out.shape.rows,
                  out_row = position - out_col * out.shape.rows;
    const double scaled = alpha * panel.sums[index];
    const double kept = beta == 0 ? 0 : beta * filled_value(out, old_values, out_row, out_col);
    const double expected = scaled + kept;

    const double q = panel.squares == nullptr ? 0 : fabs(alpha) * sqrt(panel.squares[index]);
    double slack = tolerance * q + least_slack;
    // A kernel may scale the sum, its parts or an input, and may or may not fuse the addition.
    if (scaling_rounds) slack += 0x1p-22 * (fabs(scaled) + 4 * q + fabs(kept)) + FLT_MIN;

    const Element element = out.shape.element;
    const auto rounded = [&](double value) -> double {
      return round_to(element, static_cast<float>(value));
    };
    double low = scaled - slack, high = scaled + slack;
    if (beta != 0) {  // cuBLAS rounds the scaled sum to the output's type before it adds to it.
      low = fmin(low, rounded(low)) + kept;
      high = fmax(high, rounded(high)) + kept;
    }
    if (intervals != nullptr)
      intervals[position] = {static_cast<float>(low), static_cast<float>(high)};

    const float actual =
        load_element(element, out.base, out.start(0) + out_col * out.shape.ld + out_row);
    // Rounding the interval's ends, rather than widening it by an ulp, exposes truncation.
    if (!(rounded(low) <= actual && actual <= rounded(high))) {  // In this form NaN fails too.
      ++result.wrong;
    } else if (fabsf(actual) <= FLT_MAX) {
      result.squared_error += (actual - expected) * (actual - expected);
      result.squared_reference += expected * expected;
      // What the output's own rounding may explain does not count.
      const double excess = fabs(actual - expected) - half_step(element, actual) -
                            (beta != 0 ? half_step(element, scaled) : 0);
      if (excess > slack * result.bound_used && slack > 0)
        result.bound_used = fmin(excess / slack, 1.0);
    }
  }
};

bool is_power_of_two(float value) {
  int exponent = 0;
  return std::fabs(std::frexp(value, &exponent)) == 0.5F;
}

bool scaling_rounds(const Workload& workload) {
  return workload.beta != 0 || !is_power_of_two(workload.alpha);
}

}  // namespace

Comparison compare(const Device& device, const Problem& problem, const Probe& probe,
                   const Operands& operands, const Arena& out, const std::vector<Panel>& panels,
                   Interval* intervals) {
  const Workload workload = describe(problem);
  const bool rounds = scaling_rounds(workload);
  std::vector<Comparison> parts(device.is_gpu() ? Device::kScratchBytes / sizeof(Comparison) : 1);
  const auto bytes = static_cast<int64_t>(parts.size() * sizeof(Comparison));
  device.set_bytes(device.scratch(), 0, bytes);
  for (Panel panel : panels) {
    if (probe.tolerance == 0 && !rounds) panel.squares = nullptr;  // No error is allowed.
    std::visit([&](const auto& concrete) { compute_reference(device, concrete, operands, panel); },
               problem);
    accumulate_into(
        device, static_cast<Comparison*>(device.scratch()), std::ssize(parts),
        panel.rows * panel.cols,
        CompareOutput{out, product_view(problem), panel, intervals, probe.out, workload.alpha,
                      workload.beta, probe.tolerance, probe.slack, rounds});
  }
  device.copy(parts.data(), device.scratch(), bytes);
  Comparison total;
  for (const Comparison& part : parts) total.merge(part);
  return total;
}

}  // namespace tcbench
