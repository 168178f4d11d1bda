#include "utils/shape_file.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "utils/errors.h"
#include "utils/problem_parser.h"
#include "utils/text.h"

namespace tcbench {
namespace {

std::vector<std::string> split_cells(std::string_view line) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (const char c : line) {
    if (c == '"') {
      quoted = !quoted;
    } else if (c == ',' && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  if (quoted) throw InputError("a quote is not closed");
  for (std::string& cell : cells) cell = lower_case(trim(cell));
  return cells;
}

void check_header(const std::vector<std::string>& header) {
  for (const char* name : {"op", "types", "layout"}) {
    if (std::find(header.begin(), header.end(), name) == header.end()) {
      throw InputError(concat("the header has no column '", name,
                              "' (expected columns such as op,types,layout,m,n,k)"));
    }
  }
  for (const std::string& name : header) {
    if (!name.empty() && std::count(header.begin(), header.end(), name) > 1) {
      throw InputError(concat("the header has the column ", in_quotes(name), " twice"));
    }
  }
}

Problem parse_row(const std::vector<std::string>& header, const std::vector<std::string>& cells) {
  if (cells.size() > header.size()) {
    throw InputError(concat("the row has ", cells.size(), " cells, the header ", header.size()));
  }
  Fields fields;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (!cells[i].empty()) fields[header[i]] = cells[i];
  }
  return parse_problem(fields);
}

}  // namespace

std::vector<Problem> read_shapes(std::istream& in, const std::string& source) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::vector<Problem> problems;
  std::vector<std::string> header;
  std::string line;
  for (int64_t number = 1; std::getline(in, line); ++number) {
    if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    const std::size_t first = line.find_first_not_of(", \t\r");
    if (first == std::string::npos || trim(line).starts_with('#')) continue;
    try {
      if (header.empty()) {
        header = split_cells(line);
        check_header(header);
      } else {
        problems.push_back(parse_row(header, split_cells(line)));
      }
    } catch (const InputError& error) {
      throw InputError(concat(source, ":", number, ": ", error.what()));
    }
  }
  if (in.bad()) throw InputError(concat("cannot read ", source, ": ", std::strerror(errno)));
  if (problems.empty()) throw InputError(source + " holds no problems");
  return problems;
}

std::vector<Problem> read_shape_file(const std::string& path) {
  std::ifstream in(path);
  if (!in) throw InputError(concat("cannot read ", in_quotes(path), ": ", std::strerror(errno)));
  return read_shapes(in, path);
}

}  // namespace tcbench
