#include "tuner/way_times.h"

#include <iostream>

#include "utils/errors.h"
#include "utils/numbers.h"
#include "utils/problem/problem_parser.h"
#include "utils/text.h"

namespace tcbench::tuner {

void write_way_time(std::ostream& out, const Problem& problem, const std::string& way,
                    double microseconds) {
  out << shape_text(problem) << '\t' << way << '\t' << with_decimals(microseconds, 2) << '\n';
}

WayTimes read_way_times(std::istream& in) {
  WayTimes times;
  for (std::string line; std::getline(in, line);) {
    const std::vector<std::string> cells = split(line, '\t');
    if (cells.size() != 3) throw InputError(concat(in_quotes(line), " is no measurement of a way"));
    if (const double time = parse_real("a time", cells[2]); time > 0)
      times[cells[0]][cells[1]] = time;
  }
  if (times.empty()) throw InputError("there are no measurements");
  return times;
}

}  // namespace tcbench::tuner
