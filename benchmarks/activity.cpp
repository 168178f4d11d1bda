#include "benchmarks/activity.h"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cstring>
#include <new>

#include "utils/text.h"

namespace tcbench {
namespace {

constexpr std::size_t kLongest = 255;

struct Shared {
  std::array<char, kLongest + 1> name;
  std::atomic<uint64_t> begun;
};

Shared& shared() {
  static Shared* const state = [] {
    void* const page =
        mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) throw std::bad_alloc();  // NOLINT(performance-no-int-to-ptr)
    return new (page) Shared{};
  }();
  return *state;
}

void set_name(std::string_view name) {
  shared().name[name.copy(shared().name.data(), kLongest)] = '\0';
}

}  // namespace

Activity::Activity(std::string_view name) : outer_(current()) {
  set_name(name);
  ++shared().begun;
}

Activity::~Activity() { set_name(outer_); }  // NOLINT(bugprone-exception-escape): mapped by now.

std::string Activity::current() {
  return printable({shared().name.data(), strnlen(shared().name.data(), kLongest)});
}

uint64_t Activity::count() { return shared().begun; }

void Activity::reset() { set_name(""); }

}  // namespace tcbench
