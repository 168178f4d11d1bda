// A plugin of CPU kernels that misbehave, each in its own way. They run in the order of their
// names.

#include <tcbench/plugin.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

namespace {

using Call = tcbench::MatmulCall<float, float>;

/// Column-major, but for the outputs that `spoils` picks.
void multiply(const Call& call, const std::function<bool(int64_t, int64_t)>& spoils = nullptr) {
  for (int64_t col = 0; col < call.n; ++col) {
    for (int64_t row = 0; row < call.m; ++row) {
      float sum = spoils && spoils(row, col) ? 1 : 0;
      for (int64_t i = 0; i < call.k; ++i)
        sum += call.a[i * call.m + row] * call.b[col * call.k + i];
      call.c[col * call.m + row] = sum;
    }
  }
}

void add(const char* name, const std::function<void(const Call&)>& launch, bool row_major = false) {
  tcbench::wrap_gemm<float>(
      {.name = name, .row_major = row_major, .processor = tcbench::Processor::cpu}, launch);
}

void add_spoiled(const char* name, bool (*spoils)(int64_t, int64_t)) {
  add(name, [=](const Call& call) { multiply(call, spoils); });
}

const bool kRegistered = [] {
  add("dies_by_abort", [](const Call&) { std::abort(); });
  add("dies_by_exit", [](const Call&) { std::exit(0); });
  add("dies_by_hang", [](const Call&) {
    std::this_thread::sleep_for(std::chrono::seconds(20));
    std::fputs("awake\n", stderr);
  });
  add("dies_by_segfault", [](const Call&) { std::raise(SIGSEGV); });
  add("dies_by_throwing_an_int", [](const Call&) { throw 42; });
  add("dies_later", [](const Call& call) {
    static int calls = 0;
    if (++calls > 50) std::abort();  // Past the single calls, and within the fewest timed ones.
    multiply(call);
  });
  add("prints", [](const Call& call) {
    std::puts("a kernel's chatter");
    multiply(call);
  });
  add("wrong_order", [](const Call& call) { multiply(call); }, true);
  add_spoiled("wrong_tile", [](int64_t row, int64_t col) { return row / 8 == 1 && col / 8 == 2; });
  add_spoiled("wrong_rows", [](int64_t row, int64_t) { return row >= 32; });
  add_spoiled("wrong_edges", [](int64_t row, int64_t col) { return row >= 32 || col >= 32; });
  add_spoiled("wrong_everywhere", [](int64_t, int64_t) { return true; });
  return true;
}();

}  // namespace
