#pragma once

// Configurations of one kernel, such as tile sizes and stages. Their values are constants, so that
// they can be a kernel's template arguments.

#include <tuple>

#include "kernels/registration.h"

namespace tcbench {

template <auto... Values>
struct Configuration {
  std::string name;
};

template <auto... Values>
struct Axis {
  std::string name;
};

/// The configurations that are listed: `sweep(Configuration<128, 3>{"large"}, ...)`.
template <auto... Values, class... Others>
auto sweep(const Configuration<Values...>& first, const Others&... others) {
  return std::tuple(first, others...);
}

/// One for each value. `sweep(Axis<64, 128>{"tile"})` names them tile64 and tile128.
template <auto... Values>
auto sweep(const Axis<Values...>& axis) {
  return std::tuple(
      Configuration<Values>{axis.name + std::to_string(static_cast<int64_t>(Values))}...);
}

namespace detail {

template <auto... Outer, auto... Inner>
auto joined(const Configuration<Outer...>& outer, const Configuration<Inner...>& inner) {
  return Configuration<Outer..., Inner...>{outer.name + "_" + inner.name};
}

template <class Outer, class... Inner>
auto with_each(const Outer& outer, const std::tuple<Inner...>& inner) {
  return std::tuple(joined(outer, std::get<Inner>(inner))...);
}

template <class... Outer, class Inner>
auto product(const std::tuple<Outer...>& outer, const Inner& inner) {
  return std::tuple_cat(with_each(std::get<Outer>(outer), inner)...);
}

/// `traits` are those of all configurations, or a function that makes them of one's values.
template <class Traits, class Call, auto... Values, class Given, class Launch, class Wrap>
auto configured(const Configuration<Values...>& configuration, const Given& traits,
                const Launch& launch, const Wrap& wrap) {
  Traits own;
  if constexpr (std::is_same_v<Given, Traits>) {
    own = traits;
  } else {
    own = traits(Values...);
  }
  auto kernel = wrap(own, [launch](const Call& call) {
    launch(call, std::integral_constant<decltype(Values), Values>{}...);
  });
  kernel.name += "." + configuration.name;
  kernel.wrapping.configuration = configuration.name;
  return kernel;
}

/// Registers a kernel for each configuration, named NAME.CONFIGURATION.
template <class Traits, class Call, class Given, class... Configurations, class Launch, class Wrap>
[[gnu::visibility("hidden")]] std::vector<Registration> register_each(
    const Given& traits, const std::tuple<Configurations...>& configurations, const Launch& launch,
    const Wrap& wrap) {
  return {Registration(
      configured<Traits, Call>(std::get<Configurations>(configurations), traits, launch, wrap))...};
}

}  // namespace detail

/// One for each combination of the axes' values, such as tile64_stages2.
template <auto... First, auto... Second, class... Others>
auto sweep(const Axis<First...>& first, const Axis<Second...>& second, const Others&... others) {
  return detail::product(sweep(first), sweep(second, others...));
}

}  // namespace tcbench
