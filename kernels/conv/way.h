#pragma once

// One way to run a layer: a kernel, the form in which it gets the layer, and its tile.

#include <optional>
#include <string>

#include "kernels/conv/halo_stage.h"
#include "kernels/conv/merging.h"
#include "kernels/conv/packing.h"
#include "kernels/pipeline/tiling.h"
#include "kernels/start.h"

namespace tcbench::conv_kernels {

enum class Path {
  fused_f32,
  winograd,
  simt_few_channels,
  mma_few_channels,
  mma_pointwise,
  implicit_mma,
  implicit_wgmma,
  halo_wgmma,
  halo_streamed,
  pointwise_gemm,
  halo_mma,
  direct,
};

/// That of its kernel.
std::string_view name_of(Path path);

struct Way {
  Path path;
  // For path 7's kernels. Pixels are merged first, and that layer is folded.
  std::optional<Merging> merging{};
  std::optional<Folding> folding{};
  pipeline::Tiling tiling{};  ///< For `implicit_wgmma`.
  HaloTile tile{};            ///< For `halo_mma`.
  int filters = 0;            ///< Of `mma_pointwise`'s tile.

  bool operator==(const Way&) const = default;

  bool packs() const { return path >= Path::implicit_mma && path <= Path::halo_streamed; }
  Packing packing(const Conv& problem) const {
    return Packing(merging ? merged(problem, *merging) : problem, folding);
  }
};

/// Such as "implicit_wgmma merged:2x1 folded:2x7 128x64 splits:2".
std::string name_of(const Way& way);

Plan plan_way(const Conv& problem, const DeviceInfo& device, const Way& way, Start start);

}  // namespace tcbench::conv_kernels
