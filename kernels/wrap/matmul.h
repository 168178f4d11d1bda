#pragma once

// Registers an existing GEMV or GEMM from a list of what it takes and a function that launches it.

#include "kernels/wrap/sweep.h"
#include "kernels/wrap/types.h"

namespace tcbench {

/// A product in the kernel's own terms: row-major, if that is what it declared.
struct MatmulSizes {
  int64_t m, n, k;
  int64_t lda, ldb, ldc;
  bool trans_a, trans_b;
  float alpha, beta;
};

/// For a GEMV, `b` is x and `c` is y.
template <class In, class Out>
struct MatmulCall : MatmulSizes {
  const In* a;
  const In* b;
  Out* c;
  void* workspace;
  cudaStream_t stream;
  Scales input_scales;
};

/// What a kernel takes. The defaults promise least.
struct MatmulTraits {
  struct Multiples {
    int64_t m = 1, n = 1, k = 1;
  };

  std::string name;
  bool row_major = false;
  std::string layouts{};  ///< Such as "nn,tn". Empty: "nn", or "n" for a GEMV.
  Multiples multiple_of{};
  bool scales = false;   ///< Whether it applies alpha and beta.
  bool strided = false;  ///< Whether it takes any leading dimension, and unaligned pointers.
  std::function<bool(const MatmulSizes&)> takes = nullptr;  ///< Any further condition.
  std::function<int64_t(const MatmulSizes&)> workspace_bytes = nullptr;
  std::optional<Types> types = std::nullopt;
  Processor processor = Processor::gpu;

  /// A row-major C = A B is the column-major C' = B' A', in the same memory.
  bool swaps_inputs(const Matmul& problem) const { return row_major && problem.op == Op::gemm; }

  MatmulSizes sizes_of(Matmul problem) const {
    if (swaps_inputs(problem)) {
      std::swap(problem.m, problem.n);
      std::swap(problem.lda, problem.ldb);
      std::swap(problem.trans_a, problem.trans_b);
    } else if (row_major) {
      problem.trans_a = !problem.trans_a;
    }
    return {problem.m,   problem.n,       problem.k,       problem.lda,   problem.ldb,
            problem.ldc, problem.trans_a, problem.trans_b, problem.alpha, problem.beta};
  }

  Refusal layout_refusal(const Matmul& problem) const {
    const MatmulSizes sizes = sizes_of(problem);
    std::string layout(1, sizes.trans_a ? 't' : 'n');
    if (problem.op == Op::gemm) layout += sizes.trans_b ? 't' : 'n';
    const std::string taken = layouts.empty() ? std::string(layout.size(), 'n') : layouts;
    if (taken.find(layout) == std::string::npos)
      return "takes the " + std::string(row_major ? "row-major " : "") + "layout " + taken +
             " only";
    return std::nullopt;
  }

  /// See Wrapping.
  std::vector<Problem> units(Op op, Types own) const {
    std::vector<Problem> problems;
    if (multiple_of.m < 1 || multiple_of.n < 1 || multiple_of.k < 1) return problems;
    for (int layout = 0; layout < 4; layout += op == Op::gemm ? 1 : 2) {
      Matmul unit{op,
                  own,
                  layout >= 2,
                  layout % 2 == 1,
                  multiple_of.m,
                  op == Op::gemm ? multiple_of.n : 1,
                  multiple_of.k};
      if (swaps_inputs(unit)) std::swap(unit.m, unit.n);
      const bool exists = has_layout(own, std::array{"nn", "nt", "tn", "tt"}[layout]);
      if (exists && !layout_refusal(unit)) problems.emplace_back(unit.packed());
    }
    return problems;
  }

  Refusal refusal(const Matmul& problem) const {
    if (Refusal refusal = layout_refusal(problem)) return refusal;
    const MatmulSizes sizes = sizes_of(problem);
    if (multiple_of.m < 1 || multiple_of.n < 1 || multiple_of.k < 1)
      return "has a multiple_of below 1";
    if (sizes.m % multiple_of.m + sizes.n % multiple_of.n + sizes.k % multiple_of.k != 0) {
      return "takes m, n and k in multiples of " + std::to_string(multiple_of.m) + ", " +
             std::to_string(multiple_of.n) + " and " + std::to_string(multiple_of.k) + " only";
    }
    if (!scales && (problem.alpha != 1 || problem.beta != 0))
      return "takes alpha = 1 and beta = 0 only (see .scales)";
    if (!strided && (problem != problem.packed() || problem.offset != 0))
      return "takes packed, aligned operands only (see .strided)";
    if (takes && !takes(sizes)) return "does not take these sizes (see .takes)";
    return std::nullopt;
  }
};

template <class In, class Out>
using MatmulLaunch = std::type_identity_t<std::function<void(const MatmulCall<In, Out>&)>>;

template <class In, class Out>
MatmulKernel wrapped_matmul(Op op, const MatmulTraits& traits,
                            const MatmulLaunch<In, Out>& launch) {
  const auto supports = [=](const Matmul& problem, const DeviceInfo&) {
    const Refusal refusal = types_refusal<In, Out>(problem.types, traits.types);
    return refusal ? refusal : traits.refusal(problem);
  };
  const auto plan = [=](const Matmul& problem, const DeviceInfo&) {
    const MatmulSizes sizes = traits.sizes_of(problem);
    const bool swaps = traits.swaps_inputs(problem);
    const auto run = [=](const Operands& operands, cudaStream_t stream) {
      launch({sizes, static_cast<const In*>(swaps ? operands.b : operands.a),
              static_cast<const In*>(swaps ? operands.a : operands.b),
              static_cast<Out*>(operands.out), operands.workspace, stream,
              swaps ? Scales{operands.scales.b, operands.scales.a} : operands.scales});
    };
    return Plan{.run = run,
                .workspace_bytes = traits.workspace_bytes ? traits.workspace_bytes(sizes) : 0,
                .row_major = traits.row_major};
  };
  Wrapping wrapping{traits.name};
  if (const std::optional<Types> own = types_of<In, Out>(traits.types))
    wrapping.units = traits.units(op, *own);
  return {op, traits.name, traits.processor, Role::contender, supports, plan, wrapping};
}

template <class In, class Out = In>
[[gnu::visibility("hidden")]] Registration wrap_gemv(const MatmulTraits& traits,
                                                     const MatmulLaunch<In, Out>& launch) {
  return Registration(wrapped_matmul<In, Out>(Op::gemv, traits, launch));
}

template <class In, class Out = In>
[[gnu::visibility("hidden")]] Registration wrap_gemm(const MatmulTraits& traits,
                                                     const MatmulLaunch<In, Out>& launch) {
  return Registration(wrapped_matmul<In, Out>(Op::gemm, traits, launch));
}

// The same for each configuration of a `sweep`. `launch` gets its values as constants.

template <class In, class Out = In, class Traits = MatmulTraits, class... Configurations,
          class Launch>
[[gnu::visibility("hidden")]] std::vector<Registration> wrap_gemv(
    const Traits& traits, const std::tuple<Configurations...>& configurations,
    const Launch& launch) {
  return detail::register_each<MatmulTraits, MatmulCall<In, Out>>(
      traits, configurations, launch, std::bind_front(wrapped_matmul<In, Out>, Op::gemv));
}

template <class In, class Out = In, class Traits = MatmulTraits, class... Configurations,
          class Launch>
[[gnu::visibility("hidden")]] std::vector<Registration> wrap_gemm(
    const Traits& traits, const std::tuple<Configurations...>& configurations,
    const Launch& launch) {
  return detail::register_each<MatmulTraits, MatmulCall<In, Out>>(
      traits, configurations, launch, std::bind_front(wrapped_matmul<In, Out>, Op::gemm));
}

}  // namespace tcbench
