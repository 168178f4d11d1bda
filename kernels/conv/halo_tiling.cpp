#include "kernels/conv/halo_tiling.h"

#include <algorithm>

#include "kernels/conv/implicit_tiling.h"

namespace tcbench::conv_kernels {

bool fits_halo(const Packing& packing, const DeviceInfo& device) {
  const Conv& read = packing.read;
  return read.c <= 64 && read.r * read.s <= HaloTiling::kMostTaps && !read.is_strided() &&
         tma_can_store(packing.problem) && read.k <= 64 * int64_t{device.sm_count};
}

HaloTiling halo_tiling(const Conv& problem) {
  HaloTiling best{};
  for (int cols = 1; cols <= std::min<int64_t>(problem.q(), 128); ++cols) {
    const int pitch = cols + static_cast<int>(problem.s) - 1;
    const int64_t rows =
        std::min<int64_t>({(HaloTiling::kPositions - cols) / pitch + 1,
                           HaloTiling::kMostLines / pitch - problem.r + 1, problem.p(), 32});
    if (rows < 1) break;
    const HaloTiling tiling{static_cast<int>(rows), cols, pitch, ceil_div(problem.p(), rows),
                            ceil_div(problem.q(), cols)};
    const auto cost = [](const HaloTiling& t) {
      return std::pair(t.tiles_down * t.tiles_across, t.tiles_across);
    };
    if (cols == 1 || cost(tiling) < cost(best)) best = tiling;
  }
  return best;
}

}  // namespace tcbench::conv_kernels
