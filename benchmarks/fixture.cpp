#include "benchmarks/fixture.h"

#include <benchmark/benchmark.h>

#include "utils/text.h"

namespace tcbench {
namespace {

/// An iteration is one call of the kernel. A case that is not timed goes through the same motions,
/// and the reporter rewrites its row: Google Benchmark crashes if only some repetitions skip.
class CaseFixture : public benchmark::Fixture {
 public:
  CaseFixture(Supervisor& supervisor, Case& subject) : supervisor_(supervisor), case_(subject) {
    SetName(subject.name().c_str());
    UseManualTime();
  }

 protected:
  void BenchmarkCase(benchmark::State& state) override {
    constexpr double kEndsTheRun = 1e6;  // Seconds: longer than any minimum time.
    std::optional<double> seconds = supervisor_.time_batch(case_);
    const int64_t calls = std::max<int64_t>(int64_t{2} * case_.rounds * case_.calls_per_burst, 1);
    for (bool first = true; state.KeepRunningBatch(calls); first = false) {
      if (!first) seconds = supervisor_.time_batch(case_);
      state.SetIterationTime(seconds ? *seconds * static_cast<double>(calls) : kEndsTheRun);
    }
    supervisor_.finish(case_);
    for (const auto& [name, value] : case_.counters) state.counters[name] = value;
    state.SetLabel(printable(case_.message));
  }

 private:
  Supervisor& supervisor_;
  Case& case_;
};

/// Google Benchmark takes ownership: of a raw pointer up to 1.9.1, of a unique_ptr since.
template <class FixtureType>
void hand_over(std::unique_ptr<FixtureType> fixture) {
  if constexpr (requires { benchmark::internal::RegisterBenchmarkInternal(fixture.get()); }) {
    benchmark::internal::RegisterBenchmarkInternal(fixture.release());
  } else {
    benchmark::internal::RegisterBenchmarkInternal(std::move(fixture));
  }
}

}  // namespace

void register_case(Supervisor& supervisor, Case& subject) {
  hand_over(std::make_unique<CaseFixture>(supervisor, subject));
}

}  // namespace tcbench
