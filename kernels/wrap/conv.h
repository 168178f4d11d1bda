#pragma once

// Registers an existing convolution from a list of what it takes and a function that launches it.

#include "kernels/wrap/sweep.h"
#include "kernels/wrap/types.h"

namespace tcbench {

template <class In, class Out>
struct ConvCall {
  Conv shape;
  const In* images;
  const In* filters;
  Out* outputs;
  void* workspace;
  cudaStream_t stream;
};

/// What a kernel takes. The defaults promise least.
struct ConvTraits {
  std::string name;
  Layout layout = Layout::nchw;
  bool pads = false;
  bool strided = false;
  bool transforms = false;                           ///< Winograd or FFT: see Plan.
  std::function<bool(const Conv&)> takes = nullptr;  ///< Any further condition.
  std::function<int64_t(const Conv&)> workspace_bytes = nullptr;
  std::optional<Types> types = std::nullopt;
  Processor processor = Processor::gpu;

  Refusal refusal(const Conv& problem) const {
    if (problem.layout != layout) return "takes " + std::string(name_of(layout)) + " only";
    if (!pads && problem.pad_h + problem.pad_w > 0) return "takes no padding (see .pads)";
    if (!strided && problem.is_strided()) return "takes stride 1 only (see .strided)";
    if (takes && !takes(problem)) return "does not take these sizes (see .takes)";
    return std::nullopt;
  }
};

template <class In, class Out>
using ConvLaunch = std::type_identity_t<std::function<void(const ConvCall<In, Out>&)>>;

template <class In, class Out>
ConvKernel wrapped_conv(const ConvTraits& traits, const ConvLaunch<In, Out>& launch) {
  const auto supports = [=](const Conv& problem, const DeviceInfo&) {
    const Refusal refusal = types_refusal<In, Out>(problem.types, traits.types);
    return refusal ? refusal : traits.refusal(problem);
  };
  const auto plan = [=](const Conv& problem, const DeviceInfo&) {
    const auto run = [=](const Operands& operands, cudaStream_t stream) {
      launch({problem, static_cast<const In*>(operands.a), static_cast<const In*>(operands.b),
              static_cast<Out*>(operands.out), operands.workspace, stream});
    };
    return Plan{run, traits.workspace_bytes ? traits.workspace_bytes(problem) : 0,
                traits.transforms};
  };
  Wrapping wrapping{traits.name};
  if (const std::optional<Types> own = types_of<In, Out>(traits.types))
    wrapping.units.emplace_back(Conv{*own, traits.layout});
  return {Op::conv, traits.name, traits.processor, Role::contender, supports, plan, wrapping};
}

template <class In, class Out = In>
[[gnu::visibility("hidden")]] Registration wrap_conv(const ConvTraits& traits,
                                                     const ConvLaunch<In, Out>& launch) {
  return Registration(wrapped_conv<In, Out>(traits, launch));
}

/// The same for each configuration of a `sweep`. `launch` gets its values as constants.
template <class In, class Out = In, class Traits = ConvTraits, class... Configurations,
          class Launch>
[[gnu::visibility("hidden")]] std::vector<Registration> wrap_conv(
    const Traits& traits, const std::tuple<Configurations...>& configurations,
    const Launch& launch) {
  return detail::register_each<ConvTraits, ConvCall<In, Out>>(traits, configurations, launch,
                                                              &wrapped_conv<In, Out>);
}

}  // namespace tcbench
