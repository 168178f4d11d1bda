#pragma once

#include <string>

namespace tcbench {

/// How a table's M, N and K are meant.
enum class Order {
  column,  ///< As in BLAS.
  row,     ///< Row-major C = A * B.
  linear,  ///< y = x * W', with M tokens.
};

/// Throws an InputError that names `what`.
Order parse_order(const std::string& what, const std::string& text);

}  // namespace tcbench
