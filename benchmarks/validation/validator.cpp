#include "benchmarks/validation/validator.h"

#include <algorithm>
#include <cmath>

#include "benchmarks/activity.h"
#include "benchmarks/validation/compare.h"
#include "benchmarks/validation/integrity.h"
#include "benchmarks/validation/misreading.h"
#include "utils/text.h"

namespace tcbench {
namespace {

std::string coordinates(const Axes& axes, int64_t index) {
  std::vector<std::string> parts(axes.size());
  for (std::size_t i = axes.size(); i-- > 0; index /= axes[i].second) {
    parts[i] = concat(axes[i].first, " ", index % axes[i].second);
  }
  return join(parts, ", ");
}

/// Says where an arena's element lies, in the operand's own terms.
std::string locate(const Arena& arena, const Axes& axes, int64_t index) {
  const MatrixShape& shape = arena.shape;
  int64_t copy = std::min(index / arena.stride, arena.copies - 1);
  if (copy > 0 && index - copy * arena.stride < arena.lead / 2) --copy;  // The nearer neighbour.
  const int64_t at = index - arena.start(copy);
  std::string place = concat("index ", at);
  if (at < 0) {
    place += " (before the start)";
  } else if (at >= shape.span()) {
    place += " (past the end)";
  } else if (at % shape.ld >= shape.rows) {
    place += concat(" (padding of column ", at / shape.ld, ")");
  } else if (!axes.empty()) {
    place += concat(" (", coordinates(axes, at), ")");
  } else if (shape.cols > 1) {
    place += concat(" (row ", at % shape.ld, ", column ", at / shape.ld, ")");
  }
  return copy == 0 ? place : concat(place, " of buffer set ", copy);
}

void require_none(const Mismatches& found, const Arena& arena, const std::string& check,
                  const Axes& axes = {}, const std::string& diagnosis = "") {
  if (found.count == 0) return;
  const auto text = [](double value) {
    return std::isnan(value) ? "NaN" : shortest(static_cast<float>(value));
  };
  throw WrongKernel(concat(check, ": ", found.count, " wrong, first at ",
                           locate(arena, axes, found.first), ": expected ", text(found.expected),
                           ", actual ", text(found.actual), diagnosis));
}

Problem solved_by(const Plan& plan, const Testbed& testbed) {
  return plan.stand_in ? *plan.stand_in : testbed.problem();
}

/// The copies that `calls` calls use. A stand-in's operand has the same size but another shape.
Arena viewed_as(const MatrixShape& shape, const Arena& arena, int calls) {
  Arena view = arena.first(calls);
  view.shape = shape;
  return view;
}

/// Some calls of a kernel, from filling the buffers that they use to judging them.
class Trial {
 public:
  Trial(const Testbed& testbed, const Plan& plan, Probe probe, int calls)
      : testbed_(testbed),
        device_(testbed.device()),
        probe_(std::move(probe)),
        problem_(solved_by(plan, testbed)),
        workload_(describe(problem_)),
        a_(viewed_as(workload_.a, testbed.a(), calls)),
        b_(viewed_as(workload_.b, testbed.b(), calls)),
        out_(testbed.out().first(calls)),
        workspace_(testbed.workspace(plan)) {}

  Accuracy run(const Step& kernel) const {
    const Activity activity("the " + probe_.name);
    fill(device_, a_, probe_.a);
    fill(device_, b_, probe_.b);
    fill(device_, out_, probe_.out);
    fill(device_, workspace_, {.kind = Pattern::Kind::poison});
    const uint64_t a_checksum = checksum(device_, a_);
    const uint64_t b_checksum = checksum(device_, b_);
    try {
      kernel();
      device_.synchronize();
    } catch (const CudaError& error) {
      throw CudaError(concat(probe_.name, ": ", error.what()));
    }
    check_input("A", a_, workload_.a_axes, probe_.a, a_checksum);
    check_input("B", b_, workload_.b_axes, probe_.b, b_checksum);
    require_none(damaged_guards(device_, out_), out_, probe_.name + ", guard of the output");
    require_none(damaged_guards(device_, workspace_), workspace_,
                 probe_.name + ", guard of the workspace");
    return check_outputs();
  }

 private:
  void check_input(const char* operand, const Arena& arena, const Axes& axes,
                   const Pattern& pattern, uint64_t expected_checksum) const {
    if (checksum(device_, arena) == expected_checksum) return;
    const std::string check = concat(probe_.name, ", input ", operand, " modified");
    require_none(changed_values(device_, arena, pattern), arena, check, axes);
    require_none(damaged_guards(device_, arena), arena, check);
    throw WrongKernel(check + ": its checksum changed");
  }

  Accuracy check_outputs() const {
    Comparison total;
    Region region;
    for (Panel panel : testbed_.reference_memory().panels()) {
      if (!needs_squares(workload_, probe_)) panel.squares = nullptr;
      // All sets hold the same data, so one reference serves them all.
      std::visit(
          [&](const auto& problem) {
            compute_reference(device_, problem, testbed_.operands(0), panel);
          },
          problem_);
      const Comparison found = compare(device_, workload_, probe_, out_, panel);
      if (found.wrong.count > 0)
        region.merge(locate_wrong(device_, workload_, probe_, out_, panel));
      total.merge(found);
    }
    if (total.wrong.count > 0) {
      std::string diagnosis = "; " + describe(region, OutputAxes(workload_));
      if (4 * region.count > out_.shape.rows * out_.shape.cols) {
        const std::string advice = explain_misreading(testbed_, probe_);
        if (!advice.empty()) diagnosis += "; " + advice;
      }
      require_none(total.wrong, out_, probe_.name, workload_.out_axes, diagnosis);
    }
    return {
        total.squared_reference > 0 ? std::sqrt(total.squared_error / total.squared_reference) : 0,
        total.bound_used};
  }

  const Testbed& testbed_;
  const Device& device_;
  Probe probe_;
  Problem problem_;
  Workload workload_;
  Arena a_, b_, out_, workspace_;
};

}  // namespace

void check_exact_probes(const Testbed& testbed, const Plan& plan) {
  const Workload workload = describe(solved_by(plan, testbed));
  for (const Probe& probe : exact_probes(workload, testbed.settings().seed, plan.transforms)) {
    Trial(testbed, plan, probe, 1).run([&] {
      plan.run(testbed.operands(0), testbed.device().stream());
    });
  }
}

Accuracy check_burst(const Testbed& testbed, const Plan& plan, const Burst& burst, Moment moment) {
  const int outputs = static_cast<int>(testbed.out().copies);
  if (testbed.workload().beta != 0 && burst.calls() > outputs) {
    // A second call on a set would build on the first one's output.
    return check_burst(testbed, plan, testbed.burst(plan, outputs), moment);
  }
  const bool after = moment == Moment::after_timing;
  Probe probe =
      random_probe(testbed.workload(), testbed.settings().seed, after ? 2 : 1, plan.transforms);
  if (after) probe.name += " after timing";
  return Trial(testbed, plan, probe, burst.calls()).run([&] { burst.launch(); });
}

Accuracy check_one_call(const Testbed& testbed, const Plan& plan, const Step& call) {
  const Probe probe = random_probe(testbed.workload(), testbed.settings().seed, 1, plan.transforms);
  return Trial(testbed, plan, probe, 1).run(call);
}

void fill_for_timing(const Testbed& testbed) {
  Workload workload = testbed.workload();
  workload.data = Distribution::gaussian;
  const Probe probe = random_probe(workload, testbed.settings().seed, 0);
  fill(testbed.device(), testbed.a(), probe.a);
  fill(testbed.device(), testbed.b(), probe.b);
  fill(testbed.device(), testbed.out(), probe.out);
}

}  // namespace tcbench
