#pragma once

#include <vector>

#include "init/device.h"

namespace tcbench {

/// How many elements are wrong, and the first of them.
struct Mismatches {
  int64_t count = 0;
  int64_t first = 0;  ///< An index into the arena.
  double expected = 0;
  double actual = 0;

  TCBENCH_HOST_DEVICE void merge(const Mismatches& other) {
    const int64_t total = count + other.count;
    if (other.count > 0 && (count == 0 || other.first < first)) *this = other;
    count = total;
  }
};

/// Mismatches that gather in the device's memory, so that checks can be enqueued between timed
/// bursts with no wait for the host.
class MismatchLog {
 public:
  static constexpr int kSlots = 2048;

  /// `Function` adds to a Mismatches. This also notes, in one word, whether it ever did.
  template <class Function>
  struct Noting {
    Function function;
    int64_t* any;

    TCBENCH_HOST_DEVICE void operator()(int64_t index, Mismatches& found) const {
      const int64_t before = found.count;
      function(index, found);
      if (before == 0 && found.count > 0) *any = 1;
    }
  };

  explicit MismatchLog(const Device& device) : device_(device), memory_(device.allocate(kBytes)) {
    device.set_bytes(memory_.get(), 0, kBytes);
  }

  Mismatches* slots() const { return reinterpret_cast<Mismatches*>(memory_.get()); }
  int64_t* any() const { return reinterpret_cast<int64_t*>(slots() + kSlots); }

  /// Waits for the checks so far, and empties the log.
  Mismatches take() const {
    Mismatches total;
    int64_t has_any = 0;
    device_.copy(&has_any, any(), sizeof(has_any));
    if (has_any == 0) return total;
    std::vector<Mismatches> parts(kSlots);
    device_.copy(parts.data(), slots(), kSlots * sizeof(Mismatches));
    for (const Mismatches& part : parts) total.merge(part);
    device_.set_bytes(memory_.get(), 0, kBytes);
    return total;
  }

 private:
  static constexpr int64_t kBytes = kSlots * sizeof(Mismatches) + sizeof(int64_t);

  const Device& device_;
  Buffer memory_;
};

}  // namespace tcbench
