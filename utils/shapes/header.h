#pragma once

// What a table's headings mean. Some depend on the others: C is channels beside H and W, but an
// operand beside A and B.

#include <string>
#include <vector>

namespace tcbench {

struct Header {
  struct Column {
    std::string heading;
    std::string name;  ///< The project's; empty if the column is ignored or in doubt.
    /// For a heading that could mean two things: those, and a number with which they agree.
    std::string doubt{}, harmless{};
  };

  std::vector<Column> columns;
  bool is_of_layers = false;      ///< Its sizes are named as a linear layer's.
  bool repeats_problems = false;  ///< It has a row for each kernel that was tried.

  /// `headings` are in lower case.
  explicit Header(const std::vector<std::string>& headings);

  bool has(const std::string& name) const;
  bool names_sizes() const;
  /// Throws an InputError if two columns mean the same.
  void require_distinct() const;
};

}  // namespace tcbench
