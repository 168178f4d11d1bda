#pragma once

#include <memory>
#include <string>

#include "init/device.h"

namespace tcbench {

struct ClockSample {
  int sm_mhz = 0;  ///< 0 where unknown.
  bool throttled = false;
};

/// Reads clocks and energy through NVML, which is loaded at run time so that `bench` starts with no
/// driver. On the CPU, or without NVML, it reports that it knows nothing.
class Monitor {
 public:
  explicit Monitor(const Device& device);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor();

  ClockSample sample() const;
  /// The energy that the card has used so far. It moves in steps, some 100 ms apart.
  std::optional<double> joules() const;
  std::string driver_version() const;

 private:
  /// Calls an NVML function by name; true if it exists and succeeds.
  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) const;

  std::unique_ptr<void, int (*)(void*)> library_;
  bool started_ = false;
  void* card_ = nullptr;
};

}  // namespace tcbench
