#pragma once

#include <string>
#include <vector>

#include "utils/problem.h"

namespace tcbench {

std::vector<std::string> suite_names();

/// Throws an InputError for an unknown name.
std::vector<Problem> suite_problems(const std::string& name);

}  // namespace tcbench
