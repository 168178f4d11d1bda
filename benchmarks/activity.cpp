#include "benchmarks/activity.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

#include "utils/text.h"

namespace tcbench {
namespace {

constexpr std::size_t kLongest = 255;

char* shared_name() {
  static void* const page =
      mmap(nullptr, kLongest + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw std::bad_alloc();  // NOLINT(performance-no-int-to-ptr)
  return static_cast<char*>(page);
}

void set_name(std::string_view name) { shared_name()[name.copy(shared_name(), kLongest)] = '\0'; }

}  // namespace

Activity::Activity(std::string_view name) : outer_(current()) { set_name(name); }

Activity::~Activity() { set_name(outer_); }  // NOLINT(bugprone-exception-escape): mapped by now.

std::string Activity::current() {
  return printable({shared_name(), strnlen(shared_name(), kLongest)});
}

void Activity::reset() { set_name(""); }

}  // namespace tcbench
