#include "init/monitor.h"

#include <dlfcn.h>

#include <array>

namespace tcbench {
namespace {

// From NVML's reference: not every toolkit ships nvml.h.
constexpr int kSmClock = 1;
constexpr uint64_t kPowerCap = 0x4;
constexpr uint64_t kHardwareSlowdown = 0x8 | 0x80;
constexpr uint64_t kThermalSlowdown = 0x20 | 0x40;

}  // namespace

template <class... Arguments>
bool Monitor::call(const char* name, Arguments... arguments) const {
  if (!library_) return false;
  auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_.get(), name));
  return function != nullptr && function(arguments...) == 0;
}

Monitor::Monitor(const Device& device)
    : library_(device.is_gpu() ? dlopen("libnvidia-ml.so.1", RTLD_NOW) : nullptr, dlclose),
      started_(call("nvmlInit_v2")) {
  if (!started_) return;
  // NVML numbers the cards differently from CUDA; the bus address is common to both.
  int index = 0;
  std::array<char, 32> address{};
  check(cudaGetDevice(&index), "reading the current device");
  check(cudaDeviceGetPCIBusId(address.data(), address.size(), index), "reading the bus address");
  if (!call("nvmlDeviceGetHandleByPciBusId_v2", address.data(), &card_)) card_ = nullptr;
}

Monitor::~Monitor() {
  if (started_) call("nvmlShutdown");
}

ClockSample Monitor::sample() const {
  unsigned mhz = 0;
  if (card_ == nullptr || !call("nvmlDeviceGetClockInfo", card_, kSmClock, &mhz)) return {};
  uint64_t reasons = 0;
  const bool known = call("nvmlDeviceGetCurrentClocksEventReasons", card_, &reasons) ||
                     call("nvmlDeviceGetCurrentClocksThrottleReasons", card_, &reasons);
  return {static_cast<int>(mhz),
          known && (reasons & (kPowerCap | kHardwareSlowdown | kThermalSlowdown)) != 0};
}

std::optional<double> Monitor::joules() const {
  uint64_t millijoules = 0;
  if (card_ == nullptr || !call("nvmlDeviceGetTotalEnergyConsumption", card_, &millijoules))
    return std::nullopt;
  return static_cast<double>(millijoules) * 1e-3;
}

std::string Monitor::driver_version() const {
  std::array<char, 96> version{};
  const bool known =
      started_ && call("nvmlSystemGetDriverVersion", version.data(), unsigned{version.size()});
  return known ? version.data() : "none";
}

}  // namespace tcbench
