#include "benchmarks/worker/interrupt.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

namespace tcbench {
namespace {

volatile std::sig_atomic_t received = 0;

}  // namespace

void defer_interrupts() {
  for (const int signal : {SIGINT, SIGTERM})
    std::signal(signal, [](int number) { received = number; });
}

void throw_if_interrupted() {
  if (received != 0) throw Interrupted{received};
}

void die_of(int signal) {
  std::fflush(nullptr);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  std::_Exit(128 + signal);  // A container's first process is immune.
}

}  // namespace tcbench
