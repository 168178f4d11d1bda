#pragma once

// Splits a line of CSV or Markdown, as people and spreadsheets save it, into lower-case cells.

#include <cstdint>
#include <vector>

#include "utils/shapes/lines.h"

namespace tcbench {

using Cells = std::vector<std::string>;

/// A quoted cell may go on in `more`, the following lines. From cell number `last` on, " #" starts
/// a comment; earlier, it may be part of a name.
Cells split_cells(std::string line, char separator, Lines* more = nullptr,
                  std::size_t last = SIZE_MAX);

}  // namespace tcbench
