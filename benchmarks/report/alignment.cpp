#include "benchmarks/report/alignment.h"

#include <algorithm>
#include <set>

#include "benchmarks/report/table.h"
#include "utils/text.h"

namespace tcbench {
namespace {

constexpr int kFastAlignment = 16;
constexpr std::size_t kMostAdvised = 5;  // Each costs a tuning of the vendor's kernels.

struct Suspect {
  std::string name;
  Misalignment misalignment;
  double vendor_us;
  double excess_us;  ///< Over the floor.
};

std::vector<Suspect> find_suspects(const std::vector<Case>& cases) {
  std::vector<Suspect> suspects;
  std::set<std::string> seen;
  for (const Case& subject : cases) {
    const auto* problem = std::get_if<Matmul>(&subject.problem);
    if (problem == nullptr || !subject.counters.contains("baseline_us")) continue;
    const std::string name = describe(*problem).name();
    const auto misalignment = find_misalignment(*problem);
    if (!misalignment || !seen.insert(name).second) continue;
    const double vendor_us = subject.counters.at("baseline_us");
    const double floor_us = subject.counter("roofline").value_or(0) * subject.seconds * 1e6;
    suspects.push_back({name, *misalignment, vendor_us, vendor_us - floor_us});
  }
  std::stable_sort(suspects.begin(), suspects.end(),
                   [](const Suspect& a, const Suspect& b) { return a.excess_us > b.excess_us; });
  return suspects;
}

}  // namespace

std::optional<Misalignment> find_misalignment(const Matmul& problem) {
  Misalignment found{{}, problem};
  Matmul& padded = found.padded;
  const auto pad = [&](const char* name, int64_t& value, Element element) {
    const int64_t rounded = round_up(value, kFastAlignment / size_of(element));
    if (rounded != value) found.causes.push_back(concat(name, " = ", value));
    value = rounded;
  };

  // The sizes along which an operand is contiguous. The inputs come first: they are never wider.
  const bool is_gemm = problem.op == Op::gemm;
  if (!problem.trans_a) pad("M", padded.m, problem.input());
  if (is_gemm) pad("M", padded.m, problem.output());
  if (problem.trans_b) pad("N", padded.n, problem.input());
  if (problem.trans_a || (is_gemm && !problem.trans_b)) pad("K", padded.k, problem.input());

  const Matmul was_packed = problem.packed(), now_packed = padded.packed();
  for (const auto& [name, ld] :
       {std::pair{"lda", &Matmul::lda}, {"ldb", &Matmul::ldb}, {"ldc", &Matmul::ldc}}) {
    if (problem.*ld != was_packed.*ld)
      pad(name, padded.*ld, ld == &Matmul::ldc ? problem.output() : problem.input());
    padded.*ld = std::max(padded.*ld, now_packed.*ld);
  }
  if (problem.pointer_alignment(problem.a()) < kFastAlignment) {
    found.causes.push_back(concat("the pointers' offset = ", problem.offset));
    padded.offset = 0;
  }
  if (found.causes.empty()) return std::nullopt;
  return found;
}

void print_alignment_advice(const std::vector<Case>& cases, const VendorTimer& time_vendor,
                            std::ostream& out) {
  const std::vector<Suspect> suspects = find_suspects(cases);
  if (suspects.empty()) return;
  out << "\nAlignment: the vendor's fast kernels need multiples of 16 bytes\n";
  for (std::size_t i = 0; i < std::min(suspects.size(), kMostAdvised); ++i) {
    const Suspect& suspect = suspects[i];
    const Matmul& padded = suspect.misalignment.padded;
    const std::optional<double> seconds = time_vendor(padded);
    const std::string text = concat(
        suspect.name, " is off at ", join(suspect.misalignment.causes, ", "), ". The vendor takes ",
        with_decimals(suspect.vendor_us, 1), " us; padded to ", describe(padded).dimensions,
        seconds ? concat(", ", with_decimals(*seconds * 1e6, 1), " us.")
                : ", it could not be run.");
    const char* indent = "  ";
    for (const std::string& line : wrap(text, kConsoleWidth - 4))
      out << std::exchange(indent, "    ") << line << "\n";
  }
  if (suspects.size() > kMostAdvised) {
    out << "  ... and " << suspects.size() - kMostAdvised << " more, with less time to gain\n";
  }
}

}  // namespace tcbench
