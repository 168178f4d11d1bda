#pragma once

// What a CSV file's cells mean: the usual spellings, and the defaults.

#include "utils/fields.h"
#include "utils/shapes/shape_list.h"

namespace tcbench {

/// The project's name for a lower-case heading.
std::string column_name(const std::string& heading);

bool is_known_column(const std::string& name);

/// `row` has a lower-case cell, which may be empty, for each known column of the file.
CountedProblem parse_csv_row(Fields row);

}  // namespace tcbench
