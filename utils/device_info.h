#pragma once

#include <string>

#include "utils/integers.h"

namespace tcbench {

enum class Processor { gpu, cpu };

/// Plain data, so that dispatch rules can be tested with no GPU. The defaults are an H100 SXM.
struct DeviceInfo {
  Processor processor = Processor::gpu;
  std::string name = "NVIDIA H100";
  int compute_capability = 90;
  /// The instruction set that the build uses on this card: 80 when an H100 runs sm_80 PTX.
  int arch = 90;
  int sm_count = 132;
  int64_t l2_bytes = int64_t{50} << 20;
  int64_t shared_bytes_per_block = int64_t{227} << 10;

  bool is_gpu() const { return processor == Processor::gpu; }
  bool is_hopper() const { return arch == 90 && compute_capability == 90; }
};

}  // namespace tcbench
