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

/// The shares of A, of B and of the products that some output needs, or less.
struct Shares {
  double a = 1, b = 1, products = 1;
};

/// Along one axis of a convolution: strides skip pixels, and padding spares taps.
Shares shares_along(int64_t side, int64_t taps, int64_t pad, int64_t stride, int64_t windows) {
  double pairs = 0, used_taps = 0;
  for (int64_t tap = 0; tap < taps; ++tap) {
    const int64_t reach = side + pad - tap;  // Windows that start before this have the tap inside.
    const int64_t inside = std::min(windows, ceil_div(std::max<int64_t>(reach, 0), stride)) -
                           ceil_div(std::max<int64_t>(pad - tap, 0), stride);
    if (inside > 0) pairs += static_cast<double>(inside), ++used_taps;
  }
  const auto share = [](double part, int64_t whole) { return part / static_cast<double>(whole); };
  return {share(pairs, side * ceil_div(taps, stride)), share(used_taps, taps),
          share(pairs, taps * windows)};
}

Shares needed_shares(const Problem& problem) {
  const auto* conv = std::get_if<Conv>(&problem);
  if (conv == nullptr) return {};
  const Shares down = shares_along(conv->h, conv->r, conv->pad_h, conv->stride_h, conv->p()),
               across = shares_along(conv->w, conv->s, conv->pad_w, conv->stride_w, conv->q());
  return {down.a * across.a, down.b * across.b, down.products * across.products};
}

double memory_seconds(const Ceilings& ceilings, const Workload& workload, const Shares& shares) {
  const double inputs = shares.a * workload.a.bytes() + shares.b * workload.b.bytes();
  const double read =
      (workload.alpha != 0 ? inputs : 0) + (workload.beta != 0 ? workload.out.bytes() : 0);
  return read / ceilings.read_bytes + workload.out.bytes() / ceilings.write_bytes;
}

/// `pieces` is how many 16-bit products one of fp32 may be split into.
double arithmetic_seconds(const Ceilings& ceilings, const Workload& workload, int pieces) {
  const Element factor = info(workload.types).factor;
  double rate = ceilings.flops.at(factor);
  if (factor == Element::f32) rate = std::max(rate, ceilings.flops.at(Element::bf16) / pieces);
  return workload.alpha != 0 ? workload.flops() / rate : 0;
}

}  // namespace

std::optional<double> Ceilings::floor_seconds(const Workload& workload) const {
  const double memory = memory_seconds(*this, workload, {}),
               arithmetic = arithmetic_seconds(*this, workload, kPieceProducts);
  if (!has_peak_flops && arithmetic > memory) return std::nullopt;
  return std::max(memory, arithmetic);
}

double Ceilings::least_seconds(const Problem& problem, bool transforms) const {
  const Workload workload = describe(problem);
  const Shares shares = needed_shares(problem);
  const double memory = memory_seconds(*this, workload, shares);
  if (transforms || !has_peak_flops) return memory;
  // Two scaled fp16 pieces take three products. Scaled fp16 also holds tf32, and some cards sum
  // twice as fast in fp16.
  const bool has_faster_way = workload.types == Types::tf32 || workload.types == Types::f16_acc16;
  return std::max(
      memory, shares.products * arithmetic_seconds(*this, workload, 3) / (has_faster_way ? 2 : 1));
}

Ceilings measure_ceilings(const Device& device) {
  // Long enough that a launch's ramp and what the cache holds are lost in it.
  const int64_t wanted = (device.is_gpu() ? 160 : 16) * device.info().l2_bytes;
  const int64_t bytes = round_up(std::min(wanted, device.free_bytes() / 2), peak::Memory::kGranule);
  const Buffer buffer = device.allocate(bytes);
  const peak::Memory memory{buffer.get(), bytes};

  Ceilings ceilings{.has_peak_flops = peak::has_fastest_instructions(device.info())};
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
