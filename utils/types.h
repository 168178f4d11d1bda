#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "utils/integers.h"

namespace tcbench {

/// How one number is stored.
enum class Element { f32, f16, bf16 };

inline constexpr std::array kElements{Element::f32, Element::f16, Element::bf16};

TCBENCH_HOST_DEVICE constexpr int size_of(Element element) {
  return element == Element::f32 ? 4 : 2;
}

/// A problem's inputs, arithmetic and output.
enum class Types { f32, f16, bf16, f16_f32, bf16_f32, f32_as_f16, f16_acc16 };

struct TypesInfo {
  Types types;
  std::string_view name;
  Element input;
  Element output;
  Element factor;  ///< What the inputs are rounded to before they are multiplied.
  Element sum = Element::f32;
};

/// In the order of `Types`.
inline constexpr std::array<TypesInfo, 7> kAllTypes{{
    {Types::f32, "f32", Element::f32, Element::f32, Element::f32},
    {Types::f16, "f16", Element::f16, Element::f16, Element::f16},
    {Types::bf16, "bf16", Element::bf16, Element::bf16, Element::bf16},
    {Types::f16_f32, "f16_f32", Element::f16, Element::f32, Element::f16},
    {Types::bf16_f32, "bf16_f32", Element::bf16, Element::f32, Element::bf16},
    {Types::f32_as_f16, "f32_as_f16", Element::f32, Element::f32, Element::f16},
    {Types::f16_acc16, "f16_acc16", Element::f16, Element::f16, Element::f16, Element::f16},
}};

inline constexpr std::array kMatmulTypes{Types::f32, Types::f16, Types::bf16, Types::f16_f32,
                                         Types::bf16_f32};
inline constexpr std::array kConvTypes{Types::f32, Types::f32_as_f16, Types::f16, Types::bf16,
                                       Types::f16_acc16};

constexpr const TypesInfo& info(Types types) { return kAllTypes[static_cast<std::size_t>(types)]; }

constexpr std::string_view name_of(Element element) {
  constexpr std::array<std::string_view, kElements.size()> kNames{"f32", "f16", "bf16"};
  return kNames[static_cast<std::size_t>(element)];
}

}  // namespace tcbench
