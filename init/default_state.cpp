#include "init/default_state.h"

#include <algorithm>

namespace tcbench {
namespace {

/// Not every card or driver has every setting.
bool exists(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

std::optional<std::size_t> read_limit(cudaLimit limit) {
  std::size_t value = 0;
  return exists(cudaDeviceGetLimit(&value, limit)) ? std::optional(value) : std::nullopt;
}

}  // namespace

bool DefaultState::StreamSetting::operator==(const StreamSetting& other) const {
  return name == cudaStreamAttributeAccessPolicyWindow
             ? value.accessPolicyWindow.num_bytes == other.value.accessPolicyWindow.num_bytes
             : std::ranges::equal(value.pad, other.value.pad);
}

DefaultState::State DefaultState::read() const {
  if (!is_gpu_) return {};
  State state{.set_aside_bytes = read_limit(cudaLimitPersistingL2CacheSize),
              .fetch_bytes = read_limit(cudaLimitMaxL2FetchGranularity)};
  check(cudaDeviceGetCacheConfig(&state.preference), "reading the cache preference");
  for (cudaStream_t stream : {cudaStreamPerThread, cudaStreamLegacy}) {
    for (const cudaStreamAttrID name :
         {cudaStreamAttributeAccessPolicyWindow, cudaStreamAttributePriority,
          cudaStreamAttributeMemSyncDomain, cudaStreamAttributeSynchronizationPolicy}) {
      cudaStreamAttrValue value{};
      if (exists(cudaStreamGetAttribute(stream, name, &value)))
        state.streams.push_back({stream, name, value});
    }
  }
  return state;
}

bool DefaultState::persists_in_l2() const {
  const State now = read();
  return now.set_aside_bytes != default_.set_aside_bytes ||
         std::ranges::any_of(now.streams, [](const StreamSetting& setting) {
           return setting.name == cudaStreamAttributeAccessPolicyWindow &&
                  setting.value.accessPolicyWindow.num_bytes > 0;
         });
}

void DefaultState::restore(bool may_persist) {
  const State now = read();
  if (now == default_ && !may_persist) return;
  was_disturbed_ = true;
  check(cudaDeviceSynchronize(), "execution");
  for (std::size_t i = 0; i < now.streams.size(); ++i) {
    const StreamSetting& usual = default_.streams.at(i);
    if (now.streams[i] != usual)
      check(cudaStreamSetAttribute(usual.stream, usual.name, &usual.value), "resetting a stream");
  }
  exists(cudaCtxResetPersistingL2Cache());
  if (now.set_aside_bytes != default_.set_aside_bytes)
    check(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, default_.set_aside_bytes.value_or(0)),
          "resetting L2");
  if (now.fetch_bytes != default_.fetch_bytes)
    check(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, default_.fetch_bytes.value_or(0)),
          "resetting L2");
  check(cudaDeviceSetCacheConfig(default_.preference), "resetting the cache preference");
}

}  // namespace tcbench
