#include "benchmarks/testbed.h"

#include <algorithm>
#include <cmath>

#include "kernels/peak/peak.h"

namespace tcbench {
namespace {

constexpr std::size_t kScaleSpacing = 4;  // cuBLASLt wants each aligned to 16 bytes.

/// After this many bytes of other traffic, nothing is left in L2.
int64_t cold_bytes(const DeviceInfo& device) {
  return round_up(4 * device.l2_bytes, peak::Memory::kGranule);
}

int most_copies(const DeviceInfo& device, const Settings& settings) {
  if (settings.cache == Cache::warm || settings.validate_only) return 1;
  return device.is_gpu() ? Testbed::kMostCalls : 16;
}

/// The memory that one copy takes. Its padding and guard do not fill the cache.
double footprint(const MatrixShape& shape, const Settings& settings) {
  return static_cast<double>(shape.span() * size_of(shape.element) + settings.guard_bytes);
}

int count_sets(const Workload& workload, const DeviceInfo& device, const Settings& settings) {
  const auto cold = static_cast<double>(cold_bytes(device));
  const double affordable = 4 * cold /
                            (footprint(workload.a, settings) + footprint(workload.b, settings) +
                             footprint(workload.out, settings));
  const double wanted = std::min(std::ceil(cold / workload.bytes()), affordable);
  return static_cast<int>(std::clamp<double>(wanted, 1, most_copies(device, settings)));
}

/// A small operand gets further copies. A kernel that streams the large one with evict-first
/// priority would otherwise find the small one in L2 on every lap.
Arena plan_arena(const MatrixShape& shape, const Workload& workload, int sets,
                 const DeviceInfo& device, const Settings& settings) {
  const double laps = static_cast<double>(cold_bytes(device)) / (sets * footprint(shape, settings));
  const int most_laps = most_copies(device, settings) / sets;
  return {shape, settings.guard_bytes, workload.offset,
          sets * static_cast<int64_t>(std::clamp<double>(laps, 1, most_laps))};
}

}  // namespace

Testbed::Testbed(const Device& device, const Problem& problem, const Settings& settings)
    : device_(&device), problem_(problem), workload_(describe(problem)), settings_(settings) {
  sets_ = count_sets(workload_, device.info(), settings);
  a_ = plan_arena(workload_.a, workload_, sets_, device.info(), settings);
  b_ = plan_arena(workload_.b, workload_, sets_, device.info(), settings);
  out_ = plan_arena(workload_.out, workload_, sets_, device.info(), settings);
  const int64_t reference_bytes = ReferenceMemory::bytes_for(workload_);
  const bool may_evict = settings.cache == Cache::cold && !settings.validate_only;
  const int64_t eviction_bytes = may_evict ? cold_bytes(device.info()) : 0;
  device.require_free(a_.bytes() + b_.bytes() + out_.bytes() + reference_bytes + eviction_bytes);

  for (Arena* arena : {&a_, &b_, &out_}) {
    arena->base = operand_buffers_.emplace_back(device.allocate(arena->bytes())).get();
  }
  if (workload_.a.element == Element::e4m3) {
    scales_ = device.allocate(kInputScales.size() * kScaleSpacing * sizeof(float));
    for (std::size_t i = 0; i < kInputScales.size(); ++i)
      device.copy(reinterpret_cast<float*>(scales_.get()) + i * kScaleSpacing, &kInputScales[i],
                  sizeof(float));
  }
  reference_ = device.allocate(reference_bytes);
  if (may_evict) {
    eviction_ = device.allocate(eviction_bytes);
    device.set_bytes(eviction_.get(), 1, eviction_bytes);
  }
}

Operands Testbed::operands(int call) const {
  const auto* const scales = reinterpret_cast<const float*>(scales_.get());
  return {a_.data(call % a_.copies), b_.data(call % b_.copies), out_.data(call % out_.copies),
          workspace_.get() + settings_.guard_bytes,
          scales_ ? Scales{scales, scales + kScaleSpacing} : Scales{}};
}

ReferenceMemory Testbed::reference_memory() const {
  return {workload_, reinterpret_cast<double*>(reference_.get())};
}

Arena Testbed::workspace(const Plan& plan) const {
  const int64_t words = ceil_div(plan.workspace_bytes, 4);
  Arena arena({Element::f32, words, 1, words + 1}, settings_.guard_bytes, 0, 1);
  arena.base = workspace_.get();
  return arena;
}

void Testbed::reserve_workspace(const Plan& plan) {
  if (plan.workspace_bytes <= workspace_capacity_) return;
  workspace_.reset();
  workspace_capacity_ = -1;
  const int64_t bytes = std::max<int64_t>(workspace(plan).bytes(), 1);
  device_->require_free(bytes);
  workspace_ = device_->allocate(bytes);
  workspace_capacity_ = plan.workspace_bytes;
}

Burst Testbed::burst(const Plan& plan, int calls) const {
  return {*device_, calls, [this, plan](int call) { plan.run(operands(call), device_->stream()); },
          plan.capturable};
}

bool Testbed::sets_fit_in_cache() const {
  return settings_.cache == Cache::cold &&
         sets() * workload_.bytes() < static_cast<double>(cold_bytes(device_->info()));
}

void Testbed::evict() const {
  if (!eviction_) return;
  peak::reading(device_->info(), {eviction_.get(), cold_bytes(device_->info())})
      .run(device_->stream());
}

}  // namespace tcbench
