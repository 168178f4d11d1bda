#pragma once

// The sizes that a kernel takes, found by asking it, so that any condition of its own counts.

#include <optional>
#include <vector>

#include "kernels/kernel.h"

namespace tcbench {

/// A product's m, n and k; a convolution's n, c, h, w and k.
using Sizes = std::vector<int64_t>;

Sizes sizes_of(const Problem& problem);

/// A problem for each of the kernel's types and layouts, whose sizes all of its own are multiples
/// of.
std::vector<Problem> units_of(const Kernel& kernel);

/// The problems of a kernel that differ from one another in their sizes alone. It takes each size
/// to rise from its least in equal steps, and checks that for every problem that it returns.
class Lattice {
 public:
  /// Nothing if the kernel takes no multiple of `unit` that is tried.
  static std::optional<Lattice> find(const Kernel& kernel, const DeviceInfo& device,
                                     const Problem& unit);

  /// Each size is its `counts`-th, from 1.
  std::optional<Problem> counting(const Sizes& counts) const;
  /// Each size is the least that reaches `wanted`.
  std::optional<Problem> reaching(const Sizes& wanted) const;

 private:
  Lattice(const Kernel& kernel, const DeviceInfo& device, const Problem& unit)
      : kernel_(&kernel), device_(&device), unit_(unit), least_(sizes_of(unit)) {}

  std::optional<Problem> taken(const Sizes& sizes) const;
  bool find_any(std::size_t axis);
  void find_steps();

  const Kernel* kernel_;
  const DeviceInfo* device_;
  Problem unit_;
  Sizes least_;
  Sizes steps_;  ///< 0 for a size that cannot change alone.
};

}  // namespace tcbench
