#include "benchmarks/validation/judge.h"

#include "benchmarks/validation/epilogue_bounds.cuh"
#include "init/parallel.cuh"
#include "init/places.h"

namespace tcbench {
namespace {

/// One of an output's sums, under the variation's magnitudes.
struct Sum {
  int64_t a_line;
  Interval interval;
  bool owes_nan;

  __host__ __device__ Interval with_sign(bool is_negative) const {
    return is_negative ? Interval{-interval.high, -interval.low} : interval;
  }
};

/// Most outputs have no epilogue, and checking them is much of a case's time.
template <bool kHasEpilogue>
struct JudgeOutput {
  Judgement judgement;
  EpilogueBounds bounds;
  bool needs_lines;  ///< They cost four divisions, and most variations treat them all alike.

  explicit JudgeOutput(const Judgement& of)
      : judgement(of),
        bounds(of.view.epilogue, of.types, of.tolerance),
        needs_lines(kHasEpilogue || !of.variation.a_lines.is_constant() ||
                    !of.variation.b_lines.is_constant()) {}

  /// The sum number `part` of the output at `position`, which is of these lines.
  __host__ __device__ Sum sum_of(int64_t position, int64_t a_line, int64_t b_line, int part) const {
    const ProductView& view = judgement.view;
    const Variation& variation = judgement.variation;
    if (kHasEpilogue && judgement.mistake == Mistake::gate_and_up_swapped) part = 1 - part;
    if (kHasEpilogue && judgement.mistake == Mistake::gate_and_up_interleaved) {
      const int64_t row = 2 * a_line + part;
      part = static_cast<int>(row / view.rows);
      position += row % view.rows - a_line;
      a_line = row % view.rows;
    }
    a_line += part * view.rows;
    const float factor =
        variation.a_lines.magnitude(a_line) * variation.b_lines.magnitude(b_line) * variation.scale;
    const Interval own =
        factor == 0 ? Interval{0, 0} : judgement.intervals[part * view.outputs() + position];
    // An output of no product, as in a convolution's padding, owes no NaN.
    return {
        a_line, {own.low * factor, own.high * factor}, factor != factor && own.low != -own.high};
  }

  __host__ __device__ Interval through_epilogue(Interval x, Interval up, int64_t row, int64_t col,
                                                int call) const {
    if (!has_bias(bounds.fusion) && judgement.mistake != Mistake::no_activation)
      return bounds.of(x, up, 0);
    const Arena& biases = judgement.bias;
    const int64_t index = judgement.mistake == Mistake::bias_along_columns ? col : row;
    if (index >= judgement.view.rows) return EpilogueBounds::anything();
    const float bias =
        !has_bias(bounds.fusion) || judgement.mistake == Mistake::no_bias
            ? 0
            : load_output(bounds.output, biases.base,
                          biases.start(call % static_cast<int>(biases.copies)) + index);
    EpilogueBounds adding = bounds;
    adding.fusion = Fusion::bias;
    if (judgement.mistake == Mistake::bias_after_activation)
      return adding.of(bounds.of(x, up, 0), up, bias);
    return (judgement.mistake == Mistake::no_activation ? adding : bounds).of(x, up, bias);
  }

  /// A thread's two loads wait for each other, so it sends for those of its next turn.
  __host__ __device__ void prefetch([[maybe_unused]] int64_t position) const {
#ifdef __CUDA_ARCH__
    const Arena& out = judgement.out;
    position += int64_t{gridDim.x} * blockDim.x;
    if (position >= judgement.view.outputs()) return;
    asm("prefetch.global.L2 [%0]; prefetch.global.L2 [%1];" ::"l"(judgement.intervals + position),
        "l"(out.base + (out.start(0) + position) * size_of(out.shape.element)));
#endif
  }

  /// `position` is in the packed output.
  __host__ __device__ void operator()(int64_t position, Mismatches& wrong) const {
    prefetch(position);
    const Arena& out = judgement.out;
    const Variation& variation = judgement.variation;
    const int64_t a_line = needs_lines ? judgement.view.a_line.of(position) : 0,
                  b_line = needs_lines ? judgement.view.b_line.of(position) : 0;
    const Sum first = sum_of(position, a_line, b_line, 0);
    Sum second = first;
    if (kHasEpilogue && judgement.view.parts() == 2) second = sum_of(position, a_line, b_line, 1);

    int64_t at =
        out.start(0) +
        (is_packed(out.shape) ? position : packed_place(out.shape, position).offset_in(out.shape));
    for (int call = 0, a_copy = 0, b_copy = 0; call < out.copies; ++call, at += out.stride) {
      const bool flips = variation.b_lines.is_negative(b_line, b_copy);
      const auto signed_interval = [&](const Sum& sum) {
        return sum.with_sign(variation.a_lines.is_negative(sum.a_line, a_copy) != flips);
      };
      Interval allowed = signed_interval(first);
      if (kHasEpilogue)
        allowed = through_epilogue(allowed, signed_interval(second), a_line, b_line, call);
      const float actual = load_output(bounds.output, out.base, at);
      const bool is_right = variation.has_nans()
                                ? !(first.owes_nan || second.owes_nan) || actual != actual
                                : bounds.admits(allowed, actual);
      if (!is_right) {
        const float middle = allowed.low / 2 + allowed.high / 2;
        wrong.merge({1, at, middle == 0 ? 0 : round_to(bounds.output, middle), actual});
      }
      if (++a_copy == variation.a_lines.copies) a_copy = 0;
      if (++b_copy == variation.b_lines.copies) b_copy = 0;
    }
  }
};

template <bool kHasEpilogue>
struct ExamineOutput {
  JudgeOutput<kHasEpilogue> judge;
  OutputAxes axes;

  __host__ __device__ void operator()(int64_t position, Symptoms& symptoms) const {
    Mismatches one;
    judge(position, one);
    if (one.count == 0) return;
    const double error = fabs(one.actual - one.expected);
    const double step = fabs(one.expected) / (1 << mantissa_bits(judge.bounds.output));
    const bool is_nan = one.actual != one.actual;
    symptoms.merge({{axes, position, is_nan},
                    is_nan ? 0 : error,
                    fabs(one.actual) < fabs(one.expected) && error <= step});
  }
};

template <class Function>
auto with_judge(const Judgement& judgement, const Function& function) {
  return judgement.view.epilogue == Fusion::none ? function(JudgeOutput<false>(judgement))
                                                 : function(JudgeOutput<true>(judgement));
}

}  // namespace

void log_wrong_outputs(const Device& device, const Judgement& judgement, const MismatchLog& log) {
  with_judge(judgement, [&]<class Judge>(const Judge& judge) {
    accumulate_into(device, log.slots(), MismatchLog::kSlots, judgement.view.outputs(),
                    MismatchLog::Noting<Judge>{judge, log.any()});
  });
}

Symptoms find_symptoms(const Device& device, const Judgement& judgement, const OutputAxes& axes) {
  return with_judge(judgement, [&]<bool kHasEpilogue>(const JudgeOutput<kHasEpilogue>& judge) {
    return accumulate<Symptoms>(device, judgement.view.outputs(),
                                ExamineOutput<kHasEpilogue>{judge, axes});
  });
}

}  // namespace tcbench
