#include "init/device.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "init/built_arch.h"
#include "utils/text.h"

namespace tcbench {
namespace {

/// The value after the colon of the first line of a /proc file that starts with `key`.
std::string proc_entry(const char* path, std::string_view key) {
  std::ifstream in(path);
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with(key)) return trim(line.substr(line.find(':') + 1));
  }
  return {};
}

}  // namespace

DeviceInfo describe_gpu(int index) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "reading the card's properties");
  const int capability = properties.major * 10 + properties.minor;
  const std::optional<int> arch = built_arch();
  if (!arch) {
    throw CudaError(concat("this build has no code for sm_", capability,
                           "; configure with -DTCBENCH_ARCHITECTURES=", capability));
  }
  DeviceInfo card{
      .processor = Processor::gpu,
      .name = properties.name,
      .compute_capability = capability,
      .arch = *arch,
      .sm_count = properties.multiProcessorCount,
      .l2_bytes = properties.l2CacheSize,
      .shared_bytes_per_block = static_cast<int64_t>(properties.sharedMemPerBlockOptin)};
  if (card.is_hopper()) {
    const auto shared_bytes = static_cast<int>(card.shared_bytes_per_block);
    card.resident_pairs = resident_clusters(2, shared_bytes);
    card.resident_triples = resident_clusters(3, shared_bytes);
    card.resident_quads = resident_clusters(4, shared_bytes);
    card.resident_sixes = resident_clusters(6, shared_bytes);
    card.resident_eights = resident_clusters(8, shared_bytes);
  }
  return card;
}

std::optional<std::string> why_no_gpu() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) return "no NVIDIA driver";
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) return cudaGetErrorString(status);
  if (count == 0) return "no CUDA device";
  return std::nullopt;
}

Device::Device(DeviceInfo info) : info_(std::move(info)), scratch_(allocate(kScratchBytes)) {}

Device Device::cpu() {
  return Device(
      {.processor = Processor::cpu,
       .name = trim("CPU " + proc_entry("/proc/cpuinfo", "model name")),
       .compute_capability = 0,
       .arch = 0,
       .sm_count = 1,
       .l2_bytes = std::clamp<int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), 256 << 10, 1 << 20),
       .shared_bytes_per_block = 0});
}

Device Device::gpu(int index) {
  try {
    if (const auto reason = why_no_gpu()) throw CudaError(*reason);
    int count = 0;
    check(cudaGetDeviceCount(&count), "counting devices");
    if (index >= count) throw CudaError(concat("the last GPU of this machine is ", count - 1));
    check(cudaSetDevice(index), "selecting it");
    return Device(describe_gpu(index));
  } catch (const CudaError& error) {
    throw DeviceUnusable(concat("GPU ", index, " is not usable: ", error.what()));
  }
}

int64_t Device::free_bytes() const {
  if (!is_gpu()) {
    const std::string kibibytes = proc_entry("/proc/meminfo", "MemAvailable");
    return kibibytes.empty() ? sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE)
                             : std::stoll(kibibytes) * 1024;
  }
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "reading the free memory");
  return static_cast<int64_t>(free);
}

void Device::require_free(int64_t bytes) const {
  const int64_t free = free_bytes();
  if (bytes > free) {
    throw TooLarge(concat("too large: needs ", bytes, " bytes, but ", free, " are free"));
  }
}

Buffer Device::allocate(int64_t bytes) const {
  bytes = std::max<int64_t>(bytes, 1);  // Or cudaMalloc gives null, which means no room below.
  void* data = nullptr;
  if (!is_gpu()) {
    data = std::aligned_alloc(256, round_up(bytes, 256));
  } else if (const cudaError_t status = cudaMalloc(&data, bytes);
             status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    data = nullptr;
  } else {
    check(status, "allocating memory");
  }
  if (data == nullptr) {
    throw TooLarge(
        concat("too large: cannot allocate ", bytes, " bytes of ", free_bytes(), " free"));
  }
  if (is_gpu()) return {static_cast<std::byte*>(data), [](std::byte* owned) { cudaFree(owned); }};
  return {static_cast<std::byte*>(data), [](std::byte* owned) { std::free(owned); }};
}

void Device::set_bytes(void* data, int value, int64_t bytes) const {
  if (is_gpu()) {
    check(cudaMemsetAsync(data, value, bytes, stream()), "setting memory");
  } else {
    std::memset(data, value, bytes);
  }
}

void Device::copy(void* target, const void* source, int64_t bytes) const {
  if (is_gpu()) {
    check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream()), "copying memory");
    check(cudaStreamSynchronize(stream()), "copying memory");
  } else {
    std::memcpy(target, source, bytes);
  }
}

void Device::synchronize() const {
  if (!is_gpu()) return;
  check(cudaGetLastError(), "launch");
  check(cudaDeviceSynchronize(), "execution");
}

bool Device::is_lost() const {
  if (!is_gpu()) return false;
  cudaDeviceSynchronize();  // An error that is not sticky is reported once, here.
  cudaGetLastError();
  return cudaDeviceSynchronize() != cudaSuccess;
}

}  // namespace tcbench
