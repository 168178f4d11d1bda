#include "utils/shapes/cells.h"

#include <algorithm>

#include "utils/errors.h"
#include "utils/text.h"

namespace tcbench {
namespace {

std::string cleaned(std::string cell) {
  for (std::size_t at = 0; (at = cell.find("\xC2\xA0", at)) != std::string::npos;) {
    cell.replace(at, 2, "  ");  // A no-break space.
  }
  std::erase(cell, '`');
  cell = trim(cell);
  const bool is_bold = cell.size() > 4 && cell.starts_with("**") && cell.ends_with("**");
  return lower_case(is_bold ? cell.substr(2, cell.size() - 4) : cell);
}

}  // namespace

Cells split_cells(std::string line, char separator, Lines* more, std::size_t last) {
  Cells cells(1);
  bool quoted = false, may_quote = true;
  for (std::size_t length = 0; length <= Lines::kLongest; length += line.size() + 1) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      const char c = line[i];
      if (c == '"' && (quoted || may_quote)) {
        quoted = !quoted;
        may_quote = true;  // So a doubled quote stays inside.
      } else if (c == separator && !quoted) {
        cells.emplace_back();
        may_quote = true;
      } else if (c == '#' && !quoted && cells.size() > last && i > 0 && line[i - 1] == ' ') {
        break;
      } else {
        cells.back() += c;
        may_quote = may_quote && c == ' ';
      }
    }
    if (!quoted || more == nullptr) {
      std::ranges::transform(cells, cells.begin(), cleaned);
      return cells;
    }
    cells.back() += ' ';
    if (!more->next(line)) break;
  }
  throw InputError("a quote is not closed");
}

}  // namespace tcbench
