#pragma once

// Measurements of quantised products and of convolutions, as text: a line has a problem's --shape,
// the name of a way to run it, and microseconds, with tabs between.

#include <iosfwd>
#include <map>
#include <string>

#include "utils/problem/problem.h"

namespace tcbench::tuner {

/// By shape, and then by way.
using WayTimes = std::map<std::string, std::map<std::string, double>>;

void write_way_time(std::ostream& out, const Problem& problem, const std::string& way,
                    double microseconds);

/// Throws an InputError that names a bad line, or if there is none.
WayTimes read_way_times(std::istream& in);

}  // namespace tcbench::tuner
