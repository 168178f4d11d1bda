#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "utils/cuda_handles.h"
#include "utils/device_info.h"

namespace tcbench {

/// Memory of a Device, aligned to 256 bytes.
using Buffer = std::unique_ptr<std::byte, void (*)(std::byte*)>;

/// Why this machine offers no GPU, or nothing if it has one.
std::optional<std::string> why_no_gpu();

/// `index` must be the current GPU. Throws a CudaError if the build has no code for it.
DeviceInfo describe_gpu(int index);

/// A GPU with one stream, or the CPU behind the same calls.
class Device {
 public:
  static Device cpu();
  /// Throws DeviceUnusable.
  static Device gpu(int index);

  const DeviceInfo& info() const { return info_; }
  bool is_gpu() const { return info_.is_gpu(); }
  /// The thread's default stream, so that a kernel launched with no stream is in order too. Null on
  /// the CPU, where all work is done by the time that its call returns.
  cudaStream_t stream() const { return is_gpu() ? cudaStreamPerThread : nullptr; }

  int64_t free_bytes() const;
  /// Throws TooLarge, before allocating anything, unless `bytes` are free.
  void require_free(int64_t bytes) const;
  Buffer allocate(int64_t bytes) const;
  void set_bytes(void* data, int value, int64_t bytes) const;
  /// To or from the host. It returns once the copy is done.
  void copy(void* target, const void* source, int64_t bytes) const;

  /// Waits for every stream, and throws a CudaError for a launch or a kernel that failed.
  void synchronize() const;
  /// Whether a crashed kernel has made the GPU unusable for this process.
  bool is_lost() const;

  /// A small buffer for the partial results of reductions.
  static constexpr int64_t kScratchBytes = int64_t{1} << 17;
  void* scratch() const { return scratch_.get(); }

 private:
  explicit Device(DeviceInfo info);

  DeviceInfo info_;
  Buffer scratch_;
};

}  // namespace tcbench
