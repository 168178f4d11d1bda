#include "tuner/meter.h"

#include <cmath>

#include "benchmarks/timing/burst.h"
#include "benchmarks/timing/rest.h"
#include "init/fill.h"
#include "kernels/gemm/cost_model.h"
#include "kernels/peak/peak.h"
#include "utils/problem/tensors.h"

namespace tcbench::tuner {
namespace {

using namespace gemm_kernels;

constexpr float kBurstMicroseconds = 120;

}  // namespace

Meter::Meter(const Device& device)
    : device_(device),
      pool_bytes_(power_of_two_within(device.free_bytes() >> 23, 256, 2048) * (int64_t{1} << 20)),
      outputs_{device.allocate(pool_bytes_)},
      workspace_(device.allocate(pool_bytes_)) {}

Meter::Pool& Meter::inputs(Element element) {
  if (!inputs_.contains(element)) {
    constexpr int64_t kRows = 1 << 16;
    Arena arena({element, kRows, pool_bytes_ / size_of(element) / kRows, kRows}, 0, 0, 1);
    arena.base =
        inputs_.emplace(element, Pool{device_.allocate(pool_bytes_)}).first->second.memory.get();
    fill(device_, arena, {.kind = Pattern::Kind::gaussian, .precision = element});
  }
  return inputs_.at(element);
}

void* Meter::take(Pool& pool, const MatrixShape& shape) const {
  const int64_t bytes = round_up(shape.span() * size_of(shape.element), 256);
  if (pool.next + bytes > pool_bytes_) pool.next = 0;
  return pool.memory.get() + std::exchange(pool.next, pool.next + bytes);
}

std::vector<Timing> Meter::entrants(const Matmul& problem) {
  const DeviceInfo& card = device_.info();
  const Choice chosen = choose(problem, card);
  std::vector<Ranked> ranked = ranked_choices(problem, card, {.tiles = 150, .choices = 600});
  const float least = ranked.front().microseconds;
  const auto count = static_cast<std::size_t>(std::clamp(6000 / least, 16.F, 44.F));
  // Chance reorders all but the leaders. The estimate is surer of a long product.
  std::normal_distribution<float> noise(0, least < 100 ? 0.12F : 0.06F);
  std::vector<std::pair<float, Timing>> order;
  for (const auto& [choice, microseconds] : ranked) {
    const bool leads = choice == chosen || order.size() < count / 4;
    const float favour = choice.path == Path::wgmma ? 1 : 0.6F;
    order.push_back(
        {leads ? 0 : favour * microseconds * std::exp(noise(generator_)), {choice, microseconds}});
  }
  std::ranges::stable_sort(order, {}, [](const auto& entry) { return entry.first; });
  std::vector<Timing> timings;
  for (const auto& [key, timing] : order) {
    if (timings.size() < count && timing.microseconds < 3 * least) timings.push_back(timing);
  }
  std::ranges::shuffle(timings, generator_);  // So that drift favours no rank.
  return timings;
}

bool Meter::has_room_for(const Problem& problem) const {
  const Workload workload = describe(problem);
  const auto bytes = [](const MatrixShape& shape) { return shape.span() * size_of(shape.element); };
  return 4 * (bytes(workload.a) + bytes(workload.b) + bytes(workload.out)) <= 3 * pool_bytes_;
}

Record Meter::measure(const Matmul& problem) {
  Record record{problem, device_.info()};
  if (is_gemv(problem) || is_transposed_gemv(problem) || problem.experts > 0 ||
      !has_room_for(problem))
    return record;
  std::vector<Plan> plans;
  for (const Timing& entrant : entrants(problem)) {
    const Plan plan = plan_choice(problem, record.card, entrant.choice, Start::dependent);
    if (!has_room_for(plan)) continue;
    plans.push_back(plan);
    record.timings.push_back(entrant);
  }
  if (plans.empty()) return record;
  const std::vector<float> times = time(
      problem, plans, std::ranges::min(record.timings, {}, &Timing::microseconds).microseconds);
  for (std::size_t i = 0; i < times.size(); ++i) record.timings[i].microseconds = times[i];
  return record;
}

std::vector<float> Meter::time(const Problem& problem, const std::vector<Plan>& plans,
                               double least) {
  const DeviceInfo& card = device_.info();
  const Workload workload = describe(problem);
  Pool& pool = inputs(workload.a.element);
  const void* const bias = inputs(workload.out.element).memory.get();
  const int calls =
      std::clamp(static_cast<int>(kBurstMicroseconds / least), least < 300 ? 2 : 1, 24);

  std::vector<Step> warm_ups;
  std::vector<Burst> bursts;
  for (const Plan& plan : plans) {
    const Step call = [&] {
      plan.run({.a = take(pool, workload.a),
                .b = take(pool, workload.b),
                .out = take(outputs_, workload.out),
                .workspace = workspace_.get(),
                .bias = bias},
               device_.stream());
    };
    call();  // Lazy loading must not happen in a capture.
    warm_ups.push_back(call);
    bursts.emplace_back(device_, calls, [call](int) { call(); });
  }

  // Forwards, then backwards. A call of the same kernel precedes each burst, to fetch its code.
  const bool rests = needs_rest(device_, problem);
  const std::size_t count = bursts.size();
  const auto entrant_at = [count](std::size_t turn) {
    return turn < count ? turn : 2 * count - 1 - turn;
  };
  const int64_t cold_bytes =
      std::min(round_up(4 * card.l2_bytes, peak::Memory::kGranule), pool_bytes_);
  std::vector<Step> steps;
  begin_work(device_);
  for (std::size_t turn = 0; turn < 2 * count; ++turn) {
    steps.emplace_back([&, turn] {
      if (rests) rest(device_);
      if (turn % count == 0)
        peak::reading(card, {workspace_.get(), cold_bytes}).run(device_.stream());
      if (least < 300) warm_ups[entrant_at(turn)]();
    });
    steps.emplace_back([&, turn] { bursts[entrant_at(turn)].launch(); });
  }
  const std::vector<double> seconds = time_steps(device_, steps);
  std::vector<float> times(count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto [low, high] = std::minmax(seconds[2 * i + 1], seconds[4 * count - 1 - 2 * i]);
    // Where they differ much, the device waited for the host.
    times[i] = static_cast<float>((high > 1.05 * low ? low : (low + high) / 2) * 1e6 / calls);
  }
  return times;
}

}  // namespace tcbench::tuner
