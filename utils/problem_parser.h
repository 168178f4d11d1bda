#pragma once

#include <map>
#include <string>
#include <string_view>

#include "utils/problem.h"

namespace tcbench {

/// A problem's parameters as text, by lower-case name. Absent ones take their defaults.
using Fields = std::map<std::string, std::string, std::less<>>;

/// Checks every value and throws an InputError that names the first bad one. Ignores fields that
/// it does not know.
Problem parse_problem(const Fields& fields);

/// Reads "gemv/f16/n/4096x4096", optionally followed by parameters such as "/lda:4104".
Problem parse_shape(std::string_view text);

}  // namespace tcbench
