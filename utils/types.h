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

/// A problem's inputs, arithmetic and output. All of these sum in fp32.
enum class Types { f32, f16, bf16, f16_f32, bf16_f32 };

struct TypesInfo {
  Types types;
  std::string_view name;
  Element input;
  Element output;
};

/// In the order of `Types`.
inline constexpr std::array<TypesInfo, 5> kAllTypes{{
    {Types::f32, "f32", Element::f32, Element::f32},
    {Types::f16, "f16", Element::f16, Element::f16},
    {Types::bf16, "bf16", Element::bf16, Element::bf16},
    {Types::f16_f32, "f16_f32", Element::f16, Element::f32},
    {Types::bf16_f32, "bf16_f32", Element::bf16, Element::f32},
}};

constexpr const TypesInfo& info(Types types) { return kAllTypes[static_cast<std::size_t>(types)]; }

constexpr std::string_view name_of(Element element) {
  constexpr std::array<std::string_view, kElements.size()> kNames{"f32", "f16", "bf16"};
  return kNames[static_cast<std::size_t>(element)];
}

}  // namespace tcbench
