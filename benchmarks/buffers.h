#pragma once

#include <array>

#include "init/arena.h"
#include "kernels/kernel.h"

namespace tcbench {

enum class Operand { a, b, out, workspace };

inline constexpr std::array kInputs{Operand::a, Operand::b};
inline constexpr std::array kOperands{Operand::a, Operand::b, Operand::out, Operand::workspace};

/// Where a series of calls finds its operands. Each call takes the next copy of each.
struct Buffers {
  std::array<Arena, kOperands.size()> arenas;
  Scales scales{};

  Arena& operator[](Operand which) { return arenas[static_cast<std::size_t>(which)]; }
  const Arena& operator[](Operand which) const { return arenas[static_cast<std::size_t>(which)]; }

  Operands operands(int call) const {
    const auto data = [&](Operand which) {
      return (*this)[which].data(call % (*this)[which].copies);
    };
    return {data(Operand::a), data(Operand::b), data(Operand::out), data(Operand::workspace),
            scales};
  }

  /// What the first `calls` calls use.
  Buffers first(int calls) const {
    Buffers result = *this;
    for (Arena& arena : result.arenas) arena = arena.first(calls);
    return result;
  }
};

}  // namespace tcbench
