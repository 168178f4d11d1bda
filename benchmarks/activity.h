#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tcbench {

/// Names what the process is doing while this object lives. The name lies in memory that is shared
/// across fork, so that the supervisor can say where a worker died.
class Activity {
 public:
  static constexpr std::string_view kCapturing = "capture in a graph";

  explicit Activity(std::string_view name);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  static std::string current();
  /// How many have begun. While it rises, the process is not hung.
  static uint64_t count();
  /// To be called before a fork.
  static void reset();

 private:
  std::string outer_;
};

}  // namespace tcbench
