#include "benchmarks/validation/probes.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace tcbench {
namespace {

using Kind = Pattern::Kind;

/// Gives every operand of every probe its own random stream.
Probe seeded(Probe probe, const Workload& workload, uint64_t seed, uint64_t number) {
  std::seed_seq sequence{seed, seed >> 32, number};
  std::mt19937_64 generator(sequence);
  for (Pattern* pattern : {&probe.a, &probe.b, &probe.out}) pattern->seed = generator();
  if (workload.beta == 0) probe.out.kind = Kind::poison;
  return probe;
}

/// The largest integers whose products always add up exactly in fp32's 24 bits.
int largest_exact_integer(int64_t depth) {
  return std::clamp(static_cast<int>(std::sqrt(0x1p24 / static_cast<double>(depth))), 1, 15);
}

}  // namespace

std::vector<Probe> exact_probes(const Workload& workload, uint64_t seed) {
  const Pattern signs{.kind = Kind::integers, .largest = 1};
  const Pattern integers{.kind = Kind::integers, .largest = largest_exact_integer(workload.depth)};
  const Pattern wide{.kind = Kind::full_mantissa};
  std::vector<Probe> probes{
      // One product dropped or doubled changes the sum, at any depth.
      {"signs probe", signs, signs, signs},
      // The sums outgrow a hidden 16-bit accumulator.
      {"integers probe", integers, integers, integers},
      // Each output is one input, copied: tf32 or bf16 posing as fp32 loses its last bits.
      {"mantissa probe of A", wide, {.kind = Kind::one_hot, .axis = workload.b_axis}, signs},
      {"mantissa probe of B", {.kind = Kind::one_hot, .axis = workload.a_axis}, wide, signs},
  };
  uint64_t number = 0;
  for (Probe& probe : probes) probe = seeded(probe, workload, seed, number++);
  return probes;
}

Probe gaussian_probe(const Workload& workload, uint64_t seed, uint64_t draw) {
  constexpr uint64_t kFirstNumber = 16;  // Past the exact probes'.
  const Pattern gaussian{.kind = Kind::gaussian};
  // Linear in the depth, because tensor cores truncate their sums. It needs zero-mean data.
  const double tolerance = (static_cast<double>(workload.depth) / 4 + 32) * 0x1p-22;
  return seeded({"gaussian probe", gaussian, gaussian, gaussian, tolerance}, workload, seed,
                kFirstNumber + draw);
}

}  // namespace tcbench
