#include "benchmarks/shard.h"

#include "utils/text.h"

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
  uint64_t hash = 0xCBF29CE484222325;  // FNV-1a: unlike std::hash, the same everywhere.
  for (const Case& subject : cases) {
    for (const unsigned char byte : subject.name() + "\n") hash = (hash ^ byte) * 0x100000001B3;
  }
  return concat(std::hex, hash);
}

}  // namespace tcbench
