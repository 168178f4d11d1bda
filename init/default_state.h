#pragma once

#include <vector>

#include "init/device.h"

namespace tcbench {

/// What a kernel can change for whoever comes after it: L2's set-aside and fetch size, the cache
/// preference, and the attributes of the default streams. On the CPU, nothing.
class DefaultState {
 public:
  /// Takes the present state for the default.
  explicit DefaultState(const Device& device) : is_gpu_(device.is_gpu()), default_(read()) {}

  /// Whether L2 now has a persisting window or set-aside that it had not.
  bool persists_in_l2() const;
  bool has_changed() const { return read() != default_; }
  /// Puts back what has changed; if anything has, or lines `may_persist`, it also resets L2.
  void restore(bool may_persist = false);
  /// Whether `restore` has had work. Such a kernel may have changed more than is known here.
  bool was_disturbed() const { return was_disturbed_; }

 private:
  struct StreamSetting {
    cudaStream_t stream;
    cudaStreamAttrID name;
    cudaStreamAttrValue value;

    bool operator==(const StreamSetting& other) const;
  };

  struct State {
    std::vector<StreamSetting> streams{};
    std::optional<std::size_t> set_aside_bytes{}, fetch_bytes{};  ///< Where the card has them.
    cudaFuncCache preference = cudaFuncCachePreferNone;

    bool operator==(const State&) const = default;
  };

  State read() const;

  bool is_gpu_;
  State default_;
  bool was_disturbed_ = false;
};

}  // namespace tcbench
