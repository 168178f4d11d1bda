#pragma once

// How each of the user's kernels did, and which of its configurations won.

#include <ostream>
#include <vector>

#include "benchmarks/case.h"

namespace tcbench {

/// A kernel's figures over some timed cases.
struct Record {
  std::vector<const Case*> cases;

  /// The geometric mean, over the cases that have the counter.
  std::optional<double> mean(const std::string& counter) const;
  std::optional<double> least(const std::string& counter) const;
  /// A kernel that ran on fewer problems may have skipped the hard ones, so coverage comes first.
  std::pair<std::size_t, double> merit() const;
};

/// A user's kernel on one problem, in its fastest configuration.
struct Placing {
  const Case* subject;
  int rank, rivals;  ///< Among all kernels that were timed there, itself included.
};

struct Standing {
  std::string name;
  std::vector<const Case*> cases{};  ///< Of all its configurations.
  std::vector<Placing> placings{};
  /// Of its one configuration, or of the best overall. One that is wrong anywhere wins nothing.
  Record overall{};

  bool has_configurations() const { return !cases.front()->kernel->wrapping.configuration.empty(); }
};

std::vector<Standing> standings_of(const std::vector<Case>& cases);

void print_standings(const std::vector<Standing>& standings, std::ostream& out);

}  // namespace tcbench
