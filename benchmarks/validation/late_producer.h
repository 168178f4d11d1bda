#pragma once

#include "benchmarks/buffers.h"
#include "init/device.h"

namespace tcbench {

/// The worst kernel that a call can follow on its stream. It lets a dependent launch start at once,
/// but only later writes the inputs, and reads and writes the output and the workspace.
class LateProducer {
 public:
  /// It is `seconds` late.
  LateProducer(const Device& device, const Buffers& buffers, double seconds);

  /// Scrambles the buffers, and then enqueues the kernel that puts them back.
  void enqueue() const;
  /// Whether the output or the workspace changed under it.
  bool was_overtaken() const;

 private:
  const Device& device_;
  Buffers buffers_;
  uint64_t nanoseconds_;
  Buffer hash_;
};

}  // namespace tcbench
