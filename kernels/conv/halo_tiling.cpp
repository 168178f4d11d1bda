#include "kernels/conv/halo_tiling.h"

#include <algorithm>

#include "kernels/conv/implicit_tiling.h"

namespace tcbench::conv_kernels {

bool fits_halo(const Packing& packing, const DeviceInfo& device) {
  const Conv& read = packing.read;
  return read.c <= 64 && read.r * read.s <= HaloTiling::kMostTaps && !read.is_strided() &&
         tma_can_store(packing.problem) && read.k <= 64 * int64_t{device.sm_count};
}

HaloTiling halo_tiling(const Conv& problem, int most_lines) {
  HaloTiling best{};
  for (int cols = 1; cols <= std::min<int64_t>(problem.q(), 128); ++cols) {
    const int pitch = cols + static_cast<int>(problem.s) - 1;
    const int64_t rows = std::min<int64_t>({(HaloTiling::kPositions - cols) / pitch + 1,
                                            most_lines / pitch - problem.r + 1, problem.p(), 32});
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

StreamedTiling streamed_tiling(const Conv& read, const DeviceInfo& device) {
  using pipeline::SharedLayout;
  StreamedTiling result{};
  const HaloTiling& tile = result.tile = halo_tiling(read, StreamedTiling::kMostLines);
  result.filter_tiles = static_cast<int>(ceil_div(read.k, StreamedTiling::kMostFilters));
  result.filters = static_cast<int>(std::max<int64_t>(
      round_up(ceil_div(read.k, result.filter_tiles), StreamedTiling::kFiltersStep),
      StreamedTiling::kLeastFilters));
  result.count = read.n * tile.tiles_down * tile.tiles_across * result.filter_tiles;
  const int64_t last_start = (read.r - 1) * tile.pitch + read.s - 1;
  result.slot_bytes =
      static_cast<int>(round_up(last_start + HaloTiling::kPositions, 8)) * pipeline::kLineBytes;

  SharedLayout& layout = result.layout;
  layout.b_lines = result.filters;
  layout.store_buffers = 1;
  const int fixed = SharedLayout::fixed_bytes({}, layout.store_buffers) + 2 * result.slot_bytes;
  layout.stages = static_cast<int>(
      std::min<int64_t>({(device.shared_bytes_per_block - fixed) / layout.stage_bytes(),
                         read.r * read.s + 1, SharedLayout::kMostStages}));
  layout.bytes = fixed + layout.stages * layout.stage_bytes();
  return result;
}

bool can_stream_halo(const Packing& packing, const DeviceInfo& device) {
  const Conv& read = packing.read;
  if (read.is_strided() || !tma_can_store(packing.problem) || !tma_can_gather(read)) return false;
  const StreamedTiling streamed = streamed_tiling(read, device);
  return streamed.tile.rows > 0 && streamed.layout.stages >= StreamedTiling::kLeastStages &&
         streamed.count <= INT32_MAX / 2;
}

}  // namespace tcbench::conv_kernels
