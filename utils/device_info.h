#pragma once

#include <algorithm>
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
  /// The clusters of so many blocks that fit at once, with one block an SM. A cluster lies within
  /// one group of SMs, and the groups differ in size from card to card.
  int resident_pairs = 66, resident_quads = 30;
  int resident_triples = 39, resident_sixes = 17, resident_eights = 15;

  bool is_gpu() const { return processor == Processor::gpu; }
  bool is_hopper() const { return arch == 90 && compute_capability == 90; }
  /// For up to 8 blocks.
  int resident_clusters(int blocks) const {
    const int fitting = blocks == 1   ? sm_count
                        : blocks == 2 ? resident_pairs
                        : blocks == 3 ? resident_triples
                        : blocks == 4 ? resident_quads
                        : blocks <= 6 ? resident_sixes
                                      : resident_eights;
    return std::max(std::min(fitting, sm_count / blocks), 1);
  }
};

}  // namespace tcbench
