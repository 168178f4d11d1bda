#pragma once

#include <type_traits>

#include "kernels/kernel.h"
#include "utils/element.h"

namespace tcbench {

template <class T>
constexpr Element element_of() {
  if constexpr (std::is_same_v<T, half>) {
    return Element::f16;
  } else if constexpr (std::is_same_v<T, bfloat16>) {
    return Element::bf16;
  } else if constexpr (std::is_same_v<T, float8>) {
    return Element::e4m3;
  } else {
    static_assert(std::is_same_v<T, float>,
                  "an element is float, half, __nv_bfloat16 or __nv_fp8_e4m3");
    return Element::f32;
  }
}

/// Why a kernel from `In` to `Out` does not take `types`. `declared` names its arithmetic, if that
/// is not the plain one.
template <class In, class Out>
Refusal types_refusal(Types types, std::optional<Types> declared) {
  for (const TypesInfo& own : kAllTypes) {  // The plain ones come first.
    if (own.input != element_of<In>() || own.output != element_of<Out>()) continue;
    if (declared.value_or(own.types) != own.types) continue;
    if (own.types == types) return std::nullopt;
    return "takes " + std::string(own.name) + " only";
  }
  return "has input, output and arithmetic types that no problem combines";
}

}  // namespace tcbench
