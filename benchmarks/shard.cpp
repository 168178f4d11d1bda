#include "benchmarks/shard.h"

#include "utils/hash.h"

namespace tcbench {

std::vector<Case> cases_of_shard(const std::vector<Case>& cases, const Shard& shard) {
  std::vector<Case> kept;
  std::string problem;
  int64_t number = -1;
  for (const Case& subject : cases) {
    const std::string name = describe(subject.problem).name();
    if (std::exchange(problem, name) != name) ++number;
    if (number % shard.count == shard.index) kept.push_back(subject);
  }
  return kept;
}

std::string fingerprint(const std::vector<Case>& cases) {
  LineHash hash;
  for (const Case& subject : cases) hash.add(subject.name());
  return hash.text();
}

}  // namespace tcbench
