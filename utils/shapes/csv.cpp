// Splits CSV and Markdown tables, as people and spreadsheets save them, into named cells.

#include <algorithm>
#include <optional>
#include <set>

#include "utils/errors.h"
#include "utils/shapes/formats.h"
#include "utils/shapes/header.h"
#include "utils/shapes/row.h"
#include "utils/text.h"

namespace tcbench {
namespace {

using Cells = std::vector<std::string>;

constexpr std::string_view kSeparators = ",;\t|";

std::string cleaned(std::string cell) {
  for (std::size_t at = 0; (at = cell.find("\xC2\xA0", at)) != std::string::npos;) {
    cell.replace(at, 2, "  ");  // A no-break space.
  }
  std::erase(cell, '`');
  cell = trim(cell);
  const bool is_bold = cell.size() > 4 && cell.starts_with("**") && cell.ends_with("**");
  return lower_case(is_bold ? cell.substr(2, cell.size() - 4) : cell);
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

/// The separator with which `line` is a header.
std::optional<char> header_separator(const std::string& line) {
  for (const char separator : kSeparators) {
    if (Header(split_cells(line, separator)).names_sizes() && !is_comment(line)) return separator;
  }
  return std::nullopt;
}

bool is_number(const std::string& cell) {
  return !cell.empty() && cell.find_first_not_of("0123456789") == std::string::npos;
}

/// Blank rows, and the rule under a Markdown header.
bool has_no_content(const Cells& cells) {
  return std::ranges::all_of(cells, [](const std::string& cell) {
    return cell.find_first_not_of("-: ") == std::string::npos;
  });
}

/// A header, and the rows under it.
class Table {
 public:
  Table(const std::string& header_line, std::optional<Order> order, ShapeList& list)
      : separator_(header_separator(header_line).value()),
        header_(split_cells(header_line, separator_)),
        order_(header_.is_of_layers ? Order::linear : order) {
    header_.require_distinct();
    Cells ignored;
    for (const Header::Column& column : header_.columns) {
      if (column.name.empty() && !column.heading.empty())
        ignored.push_back(in_quotes(column.heading));
    }
    if (!ignored.empty())
      list.note(concat("ignored the column", ignored.size() > 1 ? "s " : " ", join(ignored, ", ")));
  }

  Cells cells_of(const std::string& line, Lines& more) const {
    Cells cells = split_cells(line, separator_, &more, header_.columns.size() - 1);
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    return cells;
  }

  void add(const Cells& cells, int64_t line, ShapeList& list) {
    Row row = row_of(cells);
    try {
      const CountedProblem counted = parse_row(row);
      if (header_.repeats_problems && !seen_.insert(describe(counted.problem).name()).second)
        return;
      list.add(counted.problem, counted.count);
    } catch (const LeftOut& reason) {
      return list.remark(concat("left out: ", reason.what()), line, "row");
    }
    for (const std::string& assumption : row.assumptions) list.note("assumed " + assumption);
    for (const std::string& omission : row.omissions)
      list.remark("taken without " + omission, line, "row");
  }

 private:
  Row row_of(Cells cells) const {
    const std::size_t width = header_.columns.size();
    if (cells.size() > width)
      throw InputError(concat("the row has ", cells.size(), " cells, the header ", width));
    cells.resize(width);
    Row row{{}, order_};
    for (std::size_t i = 0; i < width; ++i) {
      const Header::Column& column = header_.columns[i];
      if (!column.name.empty()) row.cells[column.name] = cells[i];
      const bool is_numeric = !cells[i].empty() && is_number(cells[i].substr(0, 1));
      if (!column.doubt.empty() && is_numeric && cells[i] != column.harmless)
        throw InputError(concat("the column ", in_quotes(column.heading), " could mean ",
                                column.doubt, ": rename it"));
    }
    return row;
  }

  char separator_;
  Header header_;
  std::optional<Order> order_;
  std::set<std::string> seen_;
};

}  // namespace

bool is_csv_header(const std::string& line) { return header_separator(line).has_value(); }

bool looks_like_csv_row(const std::string& line) {
  return !is_comment(line) && std::ranges::any_of(kSeparators, [&](char separator) {
    return std::ranges::count_if(split_cells(line, separator), is_number) >= 2;
  });
}

void read_csv(std::string header_line, Lines& lines, std::optional<Order> order, ShapeList& list) {
  Table table(header_line, order, list);
  for (std::string line; lines.next(line);) {
    if (is_comment(line) || line == header_line) continue;
    const Cells cells = table.cells_of(line, lines);
    if (has_no_content(cells) || (cells.size() == 1 && cells.front().starts_with('#'))) continue;
    const bool is_prose = trim(header_line).starts_with('|') && line.find('|') == std::string::npos;
    if (std::ranges::none_of(cells, is_number) && is_csv_header(line) && !is_prose) {
      table = Table(header_line = line, order, list);
    } else if (is_prose ||
               (cells.size() == 1 && std::isalpha(static_cast<unsigned char>(cells[0][0])) != 0 &&
                !looks_like_csv_row(line))) {
      list.remark("left out: text between the rows", lines.number(), "line");
    } else {
      table.add(cells, lines.number(), list);
    }
  }
}

}  // namespace tcbench
