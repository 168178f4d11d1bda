#include "benchmarks/timing/ceilings.h"

#include <algorithm>

#include "benchmarks/timing/burst.h"
#include "init/fill.h"
#include "kernels/peak/peak.h"

namespace tcbench {
namespace {

/// A ceiling is the best of several runs, not their middle.
double best_rate(const Device& device, const peak::Load& load) {
  constexpr int kRuns = 10;
  const std::vector<double> seconds =
      time_steps(device, std::vector<Step>(kRuns, [&] { load.run(device.stream()); }));
  return load.amount / *std::min_element(seconds.begin(), seconds.end());
}

}  // namespace

double Ceilings::floor_seconds(const Workload& workload) const {
  const double read =
      workload.a.bytes() + workload.b.bytes() + (workload.beta != 0 ? workload.out.bytes() : 0);
  const Element factor = info(workload.types).factor;
  double rate = flops.at(factor);
  if (factor == Element::f32) rate = std::max(rate, flops.at(Element::bf16) / kPieceProducts);
  return std::max(read / read_bytes + workload.out.bytes() / write_bytes, workload.flops() / rate);
}

Ceilings measure_ceilings(const Device& device) {
  // Long enough that a launch's ramp and what the cache holds are lost in it.
  const int64_t wanted = (device.is_gpu() ? 160 : 16) * device.info().l2_bytes;
  const int64_t bytes = round_up(std::min(wanted, device.free_bytes() / 2), peak::Memory::kGranule);
  const Buffer buffer = device.allocate(bytes);
  const peak::Memory memory{buffer.get(), bytes};

  Ceilings ceilings;
  ceilings.write_bytes = best_rate(device, peak::writing(device.info(), memory));
  ceilings.read_bytes = best_rate(device, peak::reading(device.info(), memory));
  for (const Element element : kElements) {
    const int64_t count = peak::Memory::kGranule / size_of(element);
    Arena operands({element, count, 1, count}, 0, 0, 1);
    operands.base = buffer.get();
    fill(device, operands, {.kind = Pattern::Kind::gaussian});
    ceilings.flops[element] = best_rate(device, peak::multiplying(device.info(), element, memory));
  }
  return ceilings;
}

}  // namespace tcbench
