// Splits CSV, as people and spreadsheets save it, into named cells.

#include <algorithm>
#include <optional>

#include "utils/errors.h"
#include "utils/shapes/csv_row.h"
#include "utils/shapes/formats.h"
#include "utils/text.h"

namespace tcbench {
namespace {

using Cells = std::vector<std::string>;

constexpr std::string_view kSeparators = ",;\t|";

std::string cleaned(std::string cell) {
  for (std::size_t at = 0; (at = cell.find("\xC2\xA0", at)) != std::string::npos;) {
    cell.replace(at, 2, "  ");  // A no-break space.
  }
  return lower_case(trim(cell));
}

/// A quoted cell may go on in `more`, the following lines. From cell number `last` on, " #" starts
/// a comment; earlier, it may be part of a name.
Cells split_cells(std::string line, char separator, Lines* more = nullptr,
                  std::size_t last = SIZE_MAX) {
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

bool is_comment(const std::string& line) { return trim(line).starts_with('#'); }

Cells column_names(const std::string& line, char separator) {
  Cells names = split_cells(line, separator);
  std::ranges::transform(names, names.begin(), column_name);
  return names;
}

/// The separator with which `line` is a header.
std::optional<char> header_separator(const std::string& line) {
  for (const char separator : kSeparators) {
    const Cells names = column_names(line, separator);
    const auto has = [&](const char* name) { return std::ranges::count(names, name) > 0; };
    if (has("m") + has("n") + has("k") + has("op") + has("types") >= 2 && !is_comment(line))
      return separator;
  }
  return std::nullopt;
}

void check_unique(const Cells& header) {
  Cells names;
  std::ranges::copy_if(header, std::back_inserter(names), is_known_column);
  std::ranges::sort(names);
  if (const auto twice = std::ranges::adjacent_find(names); twice != names.end()) {
    throw InputError(concat("the header has the column ", in_quotes(*twice), " twice"));
  }
}

}  // namespace

bool is_csv_header(const std::string& line) { return header_separator(line).has_value(); }

bool looks_like_csv_row(const std::string& line) {
  const auto is_number = [](const std::string& cell) {
    return !cell.empty() && cell.find_first_not_of("0123456789") == std::string::npos;
  };
  return !is_comment(line) && std::ranges::any_of(kSeparators, [&](char separator) {
    return std::ranges::count_if(split_cells(line, separator), is_number) >= 2;
  });
}

void read_csv(const std::string& header_line, Lines& lines, ShapeList& list) {
  const char separator = header_separator(header_line).value();
  const Cells header = column_names(header_line, separator);
  check_unique(header);
  for (std::string line; lines.next(line);) {
    if (is_comment(line) || line == header_line) continue;
    Cells cells = split_cells(line, separator, &lines, header.size() - 1);
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (cells.empty() || (cells.size() == 1 && cells.front().starts_with('#'))) continue;
    if (cells.size() > header.size()) {
      throw InputError(concat("the row has ", cells.size(), " cells, the header ", header.size()));
    }
    cells.resize(header.size());
    Fields row;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (is_known_column(header[i])) row[header[i]] = cells[i];
    }
    const CountedProblem counted = parse_csv_row(row);
    list.add(counted.problem, counted.count);
  }
}

}  // namespace tcbench
