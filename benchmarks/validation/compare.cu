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
  Panel panel;
  Pattern old_values;
  double alpha, beta;
  double tolerance, least_slack;
  bool scaling_rounds;

  __host__ __device__ void operator()(int64_t index, Comparison& result) const {
    const int64_t col = index / panel.rows, row = index - col * panel.rows;
    const int64_t out_row = panel.first_row + row, out_col = panel.first_col + col;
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
    // Rounding the interval's ends, rather than widening it by an ulp, exposes truncation.
    const double lowest = rounded(low), highest = rounded(high);
    for (int64_t copy = 0; copy < out.copies; ++copy) {
      const int64_t at = out.start(copy) + out_col * out.shape.ld + out_row;
      const float actual = load_element(element, out.base, at);
      if (!(lowest <= actual && actual <= highest)) {  // In this form NaN fails too.
        result.wrong.merge({1, at, rounded(expected), actual});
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
  }
};

struct LocateWrong {
  CompareOutput compare;
  OutputAxes axes;

  __host__ __device__ void operator()(int64_t index, Region& region) const {
    Comparison one;
    compare(index, one);
    if (one.wrong.count == 0) return;
    const Panel& panel = compare.panel;
    const int64_t row = panel.first_row + index % panel.rows,
                  col = panel.first_col + index / panel.rows;
    region.merge({axes, col * compare.out.shape.rows + row, one.wrong.actual != one.wrong.actual});
  }
};

bool is_power_of_two(float value) {
  int exponent = 0;
  return std::fabs(std::frexp(value, &exponent)) == 0.5F;
}

bool scaling_rounds(const Workload& workload) {
  return workload.beta != 0 || !is_power_of_two(workload.alpha);
}

CompareOutput comparing(const Workload& workload, const Probe& probe, const Arena& out,
                        const Panel& panel) {
  return {out,           panel,           probe.out,   workload.alpha,
          workload.beta, probe.tolerance, probe.slack, scaling_rounds(workload)};
}

}  // namespace

bool needs_squares(const Workload& workload, const Probe& probe) {
  return probe.tolerance > 0 || scaling_rounds(workload);
}

Comparison compare(const Device& device, const Workload& workload, const Probe& probe,
                   const Arena& out, const Panel& panel) {
  return accumulate<Comparison>(device, panel.rows * panel.cols,
                                comparing(workload, probe, out, panel));
}

Region locate_wrong(const Device& device, const Workload& workload, const Probe& probe,
                    const Arena& out, const Panel& panel) {
  return accumulate<Region>(
      device, panel.rows * panel.cols,
      LocateWrong{comparing(workload, probe, out, panel), OutputAxes(workload)});
}

}  // namespace tcbench
