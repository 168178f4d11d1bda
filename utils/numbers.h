#pragma once

#include <string_view>

#include "utils/integers.h"

namespace tcbench {

/// Reads a whole number in [low, high], or throws an InputError that names `what` and `text`.
int64_t parse_integer(std::string_view what, std::string_view text, int64_t low, int64_t high);

/// Reads a finite number, or throws an InputError that names `what` and `text`.
float parse_real(std::string_view what, std::string_view text);

}  // namespace tcbench
