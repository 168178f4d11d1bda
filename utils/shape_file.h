#pragma once

#include <istream>
#include <string>
#include <vector>

#include "utils/problem.h"

namespace tcbench {

/// Reads CSV with a header row and one problem a row. An InputError names `source` and the line.
std::vector<Problem> read_shapes(std::istream& in, const std::string& source);

std::vector<Problem> read_shape_file(const std::string& path);

}  // namespace tcbench
